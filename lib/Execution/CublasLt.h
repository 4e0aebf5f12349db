//===- CublasLt.h - cuBLASLt as the peer in a race --------------*- C++ -*-===//
//
// The library is loaded at run time; the build needs none of it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_CUBLASLT_H
#define TILEGEMM_EXECUTION_CUBLASLT_H

#include "Execution/MatmulForm.h"
#include "Execution/Operands.h"
#include "Execution/Race.h"

namespace tilegemm::exec {

/// Prepares cuBLASLt's first choice of algorithm to compute `form` on
/// `operands`, which must outlive the result. Its sums are as wide as ours. The
/// GPU's context must be current. An error says why there is no peer.
llvm::Expected<Contestant>
createCublasPeer(TileGemmDevice *device, const MatmulForm &form,
                 const CallPlan &plan, const Operands &operands, bool tf32);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_CUBLASLT_H
