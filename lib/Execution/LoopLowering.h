//===- LoopLowering.h - Upstream's way down to the CPU ----------*- C++ -*-===//
//
// Upstream's bufferisation and lowering, with none of our compiler's passes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_LOOPLOWERING_H
#define TILEGEMM_EXECUTION_LOOPLOWERING_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::exec {

/// Makes tensors compact memrefs, and all work on them linalg.generic ops whose
/// inputs are indexed by loops and constants.
mlir::LogicalResult bufferizeToGenerics(mlir::ModuleOp module);

/// Puts a cf.assert before each load, store and view that could be invalid.
void insertBoundsChecks(mlir::ModuleOp module);

/// Lowers what is left once the linalg ops are loops. Memory comes from MLIR's
/// generic allocation functions.
mlir::LogicalResult lowerToLLVM(mlir::ModuleOp module);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_LOOPLOWERING_H
