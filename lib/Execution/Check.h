//===- Check.h - Judging the memory after a run -----------------*- C++ -*-===//
//
// Holds every tensor against the reference or its input, and every guard
// against its poison.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_CHECK_H
#define TILEGEMM_EXECUTION_CHECK_H

#include "Execution/Operands.h"
#include "Execution/Reference.h"

namespace tilegemm::exec {

/// One description for each fault; none if the run was right.
llvm::Expected<std::vector<std::string>>
findFaults(const CallPlan &plan, const Operands &operands,
           llvm::ArrayRef<HostTensor> inputs, const Reference &reference,
           TileSize tile);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_CHECK_H
