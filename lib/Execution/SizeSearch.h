//===- SizeSearch.h - Sizes that a function accepts -------------*- C++ -*-===//
//
// Chooses the dynamic sizes that the user left open, by trying them.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SIZESEARCH_H
#define TILEGEMM_EXECUTION_SIZESEARCH_H

#include "Execution/LoopProgram.h"

namespace tilegemm::exec {

/// Places every argument. Sizes and index scalars that `specs` lack are chosen
/// small, unequal where they may be, and so that the call passes its checks.
llvm::Expected<std::vector<Placement>>
chooseSizes(const LoopProgram &program, llvm::ArrayRef<TensorSpec> specs);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SIZESEARCH_H
