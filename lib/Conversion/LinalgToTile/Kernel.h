//===- Kernel.h - A kernel as a formula for one element ---------*- C++ -*-===//
//
// Fusion produces this, and BuildKernel turns it into the tile dialect. It has
// no rows, columns or batches yet, only axes. Its scalar ops live in a block of
// their own, whose arguments stand for loads and for sums.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_KERNEL_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_KERNEL_H

#include "Conversion/LinalgToTile/Space.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/MapVector.h"

namespace tilegemm::tile {

/// An element of a memref. With no memref, the address is itself the element.
struct View {
  mlir::Value memref;
  Polynomial address;

  bool operator==(const View &other) const = default;
};

struct Factor {
  mlir::Value element;
  bool isUnsigned = false;
  /// If not null, stands for the sum of `element` alone over the reductions.
  mlir::Value total = nullptr;
};

/// `result` stands for the sum of `a * b` over the reduction axes.
struct Sum {
  mlir::Value result;
  Factor a, b;
};

struct Output {
  mlir::Value element;
  View view;
};

class Kernel {
public:
  explicit Kernel(mlir::Location loc) : b(loc, loc.getContext()) {
    b.setInsertionPointToEnd(&scalars);
  }

  /// The element that `view` holds, of the memref's type or else an index.
  mlir::Value load(const View &view);
  /// An element that the caller will give a meaning.
  mlir::Value addPlaceholder(mlir::Type type) {
    return scalars.addArgument(type, b.getLoc());
  }

  /// The loads that `elements` are computed from, not counting those in sums.
  llvm::SmallVector<mlir::Value> getLoads(mlir::ValueRange elements) const;
  Polynomials getAddresses(mlir::ValueRange elements) const;
  /// Whether `element` varies along `axis`.
  bool uses(mlir::Value element, const Axis &axis) const;
  /// Clones the ops that compute `elements` from the values in `mapping`.
  llvm::SmallVector<mlir::Value> clone(mlir::OpBuilder &builder,
                                       mlir::ValueRange elements,
                                       mlir::IRMapping &mapping);

private:
  llvm::DenseSet<mlir::Value> getSlice(mlir::ValueRange elements) const;

  mlir::Block scalars;

public:
  /// Appends to the scalar ops.
  mlir::ImplicitLocOpBuilder b;
  llvm::MapVector<mlir::Value, View> loads;
  /// All have the same `a`.
  llvm::SmallVector<Sum> sums;
  llvm::SmallVector<Output, 1> outputs;
  /// The fields that the user gave the product; may be null.
  ScheduleAttr schedule;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_KERNEL_H
