//===- Verifiers.h - Checks that ops of several levels share ----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_VERIFIERS_H
#define TILEGEMM_DIALECT_TILE_IR_VERIFIERS_H

#include "Dialect/Tile/IR/Utils.h"

namespace tilegemm::tile {

/// Checks that `a` times `b` can be summed, as the flags ask, and gives the
/// type of the sums.
mlir::FailureOr<mlir::Type> verifyProduct(mlir::Operation *op, mlir::Type a,
                                          mlir::Type b, bool anyUnsigned,
                                          bool tf32);

/// Whether `op` is an `arith` or `math` op on scalars.
bool isScalarArith(mlir::Operation *op);
/// Checks that a GPU can compute such an op.
mlir::LogicalResult verifyComputable(mlir::Operation *op);

/// Checks that `region` computes `results` from `arguments` with such ops.
mlir::LogicalResult verifyScalarRegion(mlir::Region &region,
                                       mlir::TypeRange arguments,
                                       mlir::TypeRange results);

/// Checks an access to a tile or buffer of type `tile` in `matrix`.
mlir::LogicalResult verifyAccess(mlir::Operation *op, mlir::Value matrix,
                                 mlir::ValueRange indices, mlir::Type tile);

/// The same for a copy between `matrix` and a buffer.
mlir::LogicalResult verifyCopy(mlir::Operation *op, mlir::Value matrix,
                               mlir::ValueRange indices, BufferType buffer,
                               CopyKind kind,
                               std::optional<llvm::ArrayRef<int64_t>> multicast,
                               bool tf32);

/// Checks that `window`, placed at `offsets`, is an aligned part of `whole`.
mlir::LogicalResult verifyWindow(mlir::Operation *op, mlir::Type whole,
                                 mlir::Type window,
                                 llvm::ArrayRef<int64_t> offsets);

/// Checks that two tiles or buffers have one shape and element type.
mlir::LogicalResult verifySameTile(mlir::Operation *op, mlir::Type lhs,
                                   mlir::Type rhs);

/// Checks that a kernel's memref is the host's.
mlir::LogicalResult verifyFromHost(mlir::Operation *op, mlir::Value matrix);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_IR_VERIFIERS_H
