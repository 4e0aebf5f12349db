//===- HostWalk.h - The products that a call would launch -------*- C++ -*-===//

#ifndef TILEGEMM_AUTOTUNER_HOSTWALK_H
#define TILEGEMM_AUTOTUNER_HOSTWALK_H

#include "Execution/HostTensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"

namespace tilegemm::autotune {

/// Takes a product, and where each of its operands lies.
using ProductFn =
    llvm::function_ref<void(tile::GemmOp, llvm::ArrayRef<exec::Placement>)>;

/// Follows the host code of `function` on these arguments, and launches
/// nothing. It rewrites the function's views.
mlir::LogicalResult walkProducts(mlir::func::FuncOp function,
                                 llvm::ArrayRef<exec::Placement> arguments,
                                 ProductFn visit);

/// What `tile.is_aligned` gives for such a matrix.
bool isAligned(const exec::Placement &matrix, int dim);

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_HOSTWALK_H
