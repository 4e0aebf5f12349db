//===- MatchSizes.h - The host's checks of a product's sizes ----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_MATCHSIZES_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_MATCHSIZES_H

#include "Dialect/Tile/Transforms/Builders.h"

namespace tilegemm::tile {

/// K.
Int getDepth(mlir::ImplicitLocOpBuilder &b, GemmOp gemm);

/// Makes the host compare the sizes that the types leave open.
void requireMatchingSizes(mlir::ImplicitLocOpBuilder &b, GemmOp gemm);
void requireMatchingSizes(mlir::ImplicitLocOpBuilder &b, ElementwiseOp op);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_MATCHSIZES_H
