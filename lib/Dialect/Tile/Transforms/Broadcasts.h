//===- Broadcasts.h - Matrices that repeat a row or a column ----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_BROADCASTS_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_BROADCASTS_H

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace tilegemm::tile {

/// 0 if the type says that all rows of `matrix` are the same elements, and 1 if
/// it says so of the columns.
inline llvm::SmallVector<int> getBroadcastDims(mlir::Value matrix) {
  auto strides = llvm::cast<mlir::MemRefType>(matrix.getType())
                     .getStridesAndOffset()
                     .first;
  llvm::SmallVector<int> dims;
  for (int dim : {0, 1})
    if (strides[getMemRefDim(matrix, dim)] == 0)
      dims.push_back(dim);
  return dims;
}

/// Whether constants say that the tile ends within the matrix along `dim`.
inline bool isKnownInside(LoadOp op, int dim) {
  int64_t index = getMemRefDim(op.getMatrix(), dim);
  int64_t size = op.getMatrix().getType().getDimSize(index);
  std::optional<int64_t> start =
      mlir::getConstantIntValue(op.getIndices()[index]);
  return start && mlir::ShapedType::isStatic(size) && *start >= 0 &&
         *start + op.getType().getDimSize(dim) <= size;
}

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_BROADCASTS_H
