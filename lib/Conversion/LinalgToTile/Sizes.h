//===- Sizes.h - What is known of the host's numbers ------------*- C++ -*-===//
//
// Translates between the host's integers and polynomials. Two sizes that the
// host has been made to compare are one variable from there on, which is sound
// because a call runs every check before its first kernel.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_SIZES_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_SIZES_H

#include "Conversion/LinalgToTile/Polynomial.h"
#include "Dialect/Tile/Transforms/Builders.h"

namespace tilegemm::tile {

/// Where the elements of a memref lie.
struct Strided {
  Polynomial offset;
  Polynomials sizes, strides;

  Polynomial getAddress(llvm::ArrayRef<Polynomial> indices) const;
  /// Row-major with no gaps.
  static Strided contiguous(llvm::ArrayRef<Polynomial> sizes);
};

class Sizes {
public:
  explicit Sizes(mlir::ImplicitLocOpBuilder &b) : b(b) {}

  /// Looks through `op`, if it multiplies, divides or casts sizes.
  void study(mlir::Operation *op);
  /// A single term for an integer, which is signed.
  Polynomial get(mlir::OpFoldResult number);
  Polynomials get(llvm::ArrayRef<mlir::OpFoldResult> numbers);
  Strided describe(mlir::Value memref);
  /// Applies the equalities that have been found since `formula` was made.
  Polynomial update(const Polynomial &formula) const;
  Polynomials update(llvm::ArrayRef<Polynomial> formulas) const;

  /// Computes `formula` as an index, at the insertion point.
  Int materialize(const Polynomial &formula);
  mlir::OpFoldResult fold(const Polynomial &formula);
  /// Allocates a contiguous memref in the workspace.
  mlir::Value allocate(llvm::ArrayRef<Polynomial> shape, mlir::Type element);
  /// The memref that has `size` as a dimension; null if there is none.
  mlir::Value getOrigin(const Polynomial &size) const;

  void requireEqual(const Polynomial &lhs, const Polynomial &rhs,
                    const llvm::Twine &message);

  /// What holds only until the end of a region.
  struct Facts {
    llvm::DenseMap<Variable, Polynomial> equalities;
    llvm::DenseMap<mlir::Value, Strided> memrefs;
  } facts;

private:
  mlir::ImplicitLocOpBuilder &b;
  /// By variable.
  llvm::SmallVector<mlir::Value> values;
  llvm::DenseMap<mlir::Value, Polynomial> formulas;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_SIZES_H
