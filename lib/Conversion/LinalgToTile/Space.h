//===- Space.h - The axes that a kernel runs over ---------------*- C++ -*-===//
//
// Every index that a kernel uses is linear in its axes. A reshape keeps that
// true by splitting an axis: to see 6 x 40 as 2 x 3 x 40, the axis of 6 becomes
// `3*g + h`. Axes that no view needs apart are merged again at the end.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_SPACE_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_SPACE_H

#include "Conversion/LinalgToTile/Polynomial.h"

#include <variant>

namespace tilegemm::tile {

struct Axis {
  Variable variable = 0;
  /// Never the constant 1.
  Polynomial size;
  bool isReduction = false;
};
using Axes = llvm::SmallVector<Axis, 0>;

/// Axes that every view steps through as one, the slowest first. With none, it
/// has size 1.
struct Dimension {
  Axes axes;

  Polynomial getSize() const;
  Polynomial getStride(const Polynomial &address) const;
  /// Whether `address` steps through the axes evenly.
  bool suits(const Polynomial &address) const;
};
using Dimensions = llvm::SmallVector<Dimension, 0>;

/// As few dimensions as `addresses` allow. Sizes that are not known, and so
/// might grow too large, merge only while more than `enough` are left.
Dimensions mergeAxes(const Axes &axes, llvm::ArrayRef<Polynomial> addresses,
                     size_t enough = 1);

class Space {
public:
  /// An axis to replace with two, of which the faster has `innerSize`.
  struct Split {
    Variable variable = 0;
    Polynomial innerSize;
  };
  struct Impossible {};

  /// Adds an axis for each size, and gives the indices that they make.
  Polynomials addAxes(llvm::ArrayRef<Polynomial> sizes, bool isReduction);
  /// Gives what stands for the old axis.
  Polynomial apply(const Split &split);

  const Axes &getAxes() const { return axes; }
  Axes getAxes(bool isReduction) const;

  /// The indices of element number `position` in a row-major tensor.
  std::variant<Polynomials, Split, Impossible>
  delinearize(Polynomial position, llvm::ArrayRef<Polynomial> sizes) const;
  /// Whether `position` takes each value below `count` just once.
  bool covers(const Polynomial &position, const Polynomial &count) const;

private:
  bool isBelow(const Polynomial &index, const Polynomial &size) const;

  Axes axes;
  /// Clear of the host's variables.
  Variable nextVariable = 1U << 31;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_SPACE_H
