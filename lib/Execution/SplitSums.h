//===- SplitSums.h - Sums of products, taken apart --------------*- C++ -*-===//
//
// The one rule in which TileGemm departs from linalg: a sum is kept wide, and
// rounded once.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SPLITSUMS_H
#define TILEGEMM_EXECUTION_SPLITSUMS_H

#include "Execution/LoopProgram.h"
#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::exec {

using SumOps = llvm::DenseMap<mlir::Operation *, Nest::Sum>;

/// Rewrites each linalg.generic on memrefs that only sums, and returns the ops
/// that are left with the sums.
SumOps splitSums(mlir::ModuleOp module);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SPLITSUMS_H
