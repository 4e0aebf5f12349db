//===- Matrices.h - Views as strided memrefs --------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_MATRICES_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_MATRICES_H

#include "Conversion/LinalgToTile/Kernel.h"
#include "Conversion/LinalgToTile/Sizes.h"

namespace tilegemm::tile {

/// Gives views the dimensions of one kernel. While it lives, the builder is
/// inside a host loop for each batch dimension that a matrix has no room for.
class Matrices {
public:
  Matrices(mlir::ImplicitLocOpBuilder &b, Sizes &sizes, Axes axes,
           Dimensions batch);

  bool hasHostLoops() const { return !loops.empty(); }
  /// Whether `address` is the same in all batches of one launch.
  bool isShared(const Polynomial &address) const;

  /// A memref of batch... x `rows` x `columns`, or with `isShared` of the last
  /// two alone.
  mlir::Value build(const View &view, const Dimension &rows,
                    const Dimension &columns, bool isShared = false);
  /// The value of `address` in an epilogue, from `tile.index`.
  mlir::Value buildIndex(const Polynomial &address, const Dimension &rows,
                         const Dimension &columns);

private:
  Polynomial getOffset(const Polynomial &address) const;

  mlir::ImplicitLocOpBuilder &b;
  mlir::OpBuilder::InsertionGuard guard;
  Sizes &sizes;
  Axes axes;
  Dimensions batch;
  /// With their induction variables.
  llvm::SmallVector<std::pair<Dimension, Polynomial>, 0> loops;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_MATRICES_H
