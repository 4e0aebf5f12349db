//===- Space.cpp - The axes that a kernel runs over -----------------------===//

#include "Conversion/LinalgToTile/Space.h"

#include "Dialect/Tile/IR/Utils.h"

using namespace mlir;
using namespace tilegemm::tile;

Polynomial Dimension::getSize() const {
  Polynomial size = 1;
  for (const Axis &axis : axes)
    size = size * axis.size;
  return size;
}

Polynomial Dimension::getStride(const Polynomial &address) const {
  return axes.empty() ? 0 : address.getCoefficient(axes.back().variable);
}

bool Dimension::suits(const Polynomial &address) const {
  Polynomial stride = getStride(address);
  for (const Axis &axis : llvm::reverse(axes)) {
    if (address.getCoefficient(axis.variable) != stride)
      return false;
    stride = stride * axis.size;
  }
  return true;
}

static bool mergeTwo(Dimensions &dims, ArrayRef<Polynomial> addresses,
                     size_t enough) {
  for (Dimension &outer : dims) {
    for (Dimension &inner : dims) {
      if (&outer == &inner)
        continue;
      Dimension both = outer;
      both.axes.append(inner.axes);
      std::optional<int64_t> size = both.getSize().getConstant();
      if ((size ? *size < kMaxSize : dims.size() > enough) &&
          llvm::all_of(addresses, [&](const Polynomial &address) {
            return both.suits(address);
          })) {
        inner = both;
        dims.erase(&outer);
        return true;
      }
    }
  }
  return false;
}

Dimensions tilegemm::tile::mergeAxes(const Axes &axes,
                                     ArrayRef<Polynomial> addresses,
                                     size_t enough) {
  Dimensions dims;
  for (const Axis &axis : axes)
    dims.push_back({{axis}});
  while (mergeTwo(dims, addresses, enough)) {
  }
  return dims;
}

Polynomials Space::addAxes(ArrayRef<Polynomial> sizes, bool isReduction) {
  Polynomials indices;
  for (const Polynomial &size : sizes) {
    if (size != 1)
      axes.push_back({nextVariable++, size, isReduction});
    indices.push_back(size == 1 ? 0 : Polynomial::of(axes.back().variable));
  }
  return indices;
}

Polynomial Space::apply(const Split &split) {
  Axis *axis = llvm::find_if(
      axes, [&](const Axis &each) { return each.variable == split.variable; });
  Axis outer{nextVariable++, axis->size.divide(split.innerSize).first,
             axis->isReduction};
  Axis inner{nextVariable++, split.innerSize, axis->isReduction};
  *axis = inner;
  axes.insert(axis, outer);
  return Polynomial::of(outer.variable) * split.innerSize +
         Polynomial::of(inner.variable);
}

Axes Space::getAxes(bool isReduction) const {
  return llvm::filter_to_vector<0>(
      axes, [&](const Axis &axis) { return axis.isReduction == isReduction; });
}

bool Space::isBelow(const Polynomial &index, const Polynomial &size) const {
  Polynomial first = index, last = index;
  for (const Axis &axis : axes) {
    first = first.substitute(axis.variable, 0);
    last = last.substitute(axis.variable, axis.size - 1);
  }
  return first.getConstant() && !index.hasNegativeFactor() &&
         !(size - 1 - last).hasNegativeFactor();
}

std::variant<Polynomials, Space::Split, Space::Impossible>
Space::delinearize(Polynomial position, ArrayRef<Polynomial> sizes) const {
  Polynomials indices(sizes.size());
  for (size_t dim : llvm::reverse(llvm::seq(sizes.size()))) {
    if (dim == 0) {
      indices[0] = position;
      break;
    }
    const Polynomial &size = sizes[dim];
    auto [quotient, index] = position.divide(size);
    auto constant = index.getTerms().find({});
    if (int64_t length = size.getConstant().value_or(0);
        length > 0 && constant != index.getTerms().end()) {
      int64_t lines = constant->second / length;
      quotient = quotient + lines;
      index = index - lines * length;
    }
    if (isBelow(index, size)) {
      indices[dim] = index;
      position = quotient;
      continue;
    }

    // Is there an axis that runs through whole lines of this dimension?
    for (const Axis &axis : axes) {
      std::optional<Polynomial> inner =
          size.divideExactly(index.getCoefficient(axis.variable));
      if (inner && inner != 1 && inner != axis.size && axis.size != 0 &&
          axis.size.divideExactly(*inner))
        return Split{axis.variable, *inner};
    }
    return Impossible();
  }
  return indices;
}

bool Space::covers(const Polynomial &position, const Polynomial &count) const {
  Axes left = getAxes(/*isReduction=*/false);
  if (count == 0)
    return Dimension{left}.getSize() == 0;
  Polynomial stride = 1, expected = 0;
  while (!left.empty()) {
    const Axis *next = llvm::find_if(left, [&](const Axis &axis) {
      return position.getCoefficient(axis.variable) == stride;
    });
    if (next == left.end())
      return false;
    expected = expected + Polynomial::of(next->variable) * stride;
    stride = stride * next->size;
    left.erase(next);
  }
  return position == expected && stride == count;
}
