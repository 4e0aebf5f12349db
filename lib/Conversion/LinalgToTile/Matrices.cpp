//===- Matrices.cpp - Views as strided memrefs ----------------------------===//

#include "Conversion/LinalgToTile/Matrices.h"

using namespace mlir;
using namespace tilegemm::tile;

/// A tensor map has five dimensions.
constexpr size_t kMaxBatchDims = 3;

Matrices::Matrices(ImplicitLocOpBuilder &b, Sizes &sizes, Axes axes,
                   Dimensions batch)
    : b(b), guard(b), sizes(sizes), axes(std::move(axes)),
      batch(std::move(batch)) {
  while (this->batch.size() > kMaxBatchDims) {
    Dimension outermost = this->batch.front();
    this->batch.erase(this->batch.begin());
    Value first = Int::index(b, 0), step = Int::index(b, 1);
    auto loop = scf::ForOp::create(
        b, first, sizes.materialize(outermost.getSize()), step);
    b.setInsertionPointToStart(loop.getBody());
    loops.emplace_back(outermost, sizes.get(loop.getInductionVar()));
  }
}

bool Matrices::isShared(const Polynomial &address) const {
  return llvm::all_of(
      batch, [&](const Dimension &dim) { return dim.getStride(address) == 0; });
}

Polynomial Matrices::getOffset(const Polynomial &address) const {
  Polynomial offset = address;
  for (const Axis &axis : axes)
    offset = offset.substitute(axis.variable, 0);
  for (const auto &[dim, index] : loops)
    offset = offset + dim.getStride(address) * index;
  return offset;
}

/// The order of `own`'s dimensions that gives `wanted`, if there is one.
static std::optional<SmallVector<unsigned>>
findPermutation(const Strided &own, const Strided &wanted) {
  if (own.offset != wanted.offset || own.sizes.size() != wanted.sizes.size())
    return std::nullopt;
  SmallVector<unsigned> order;
  auto dims = llvm::seq<unsigned>(own.sizes.size());
  for (unsigned dim : dims) {
    auto match = llvm::find_if(dims, [&](unsigned other) {
      return !llvm::is_contained(order, other) &&
             own.sizes[other] == wanted.sizes[dim] &&
             (own.sizes[other] == 1 ||
              own.strides[other] == wanted.strides[dim]);
    });
    if (match == dims.end())
      return std::nullopt;
    order.push_back(*match);
  }
  return order;
}

Value Matrices::build(const View &view, const Dimension &rows,
                      const Dimension &columns, bool isShared) {
  Dimensions dims = isShared ? Dimensions() : batch;
  dims.append({rows, columns});
  Strided layout{getOffset(view.address), {}, {}};
  for (const Dimension &dim : dims) {
    layout.sizes.push_back(dim.getSize());
    layout.strides.push_back(dim.getStride(view.address));
  }
  // A single row or column gets the stride that it would have among others.
  if (rows.axes.empty() && columns.axes.empty())
    layout.strides.back() = layout.strides.end()[-2] = 1;
  else if (rows.axes.empty())
    layout.strides.end()[-2] = layout.strides.back() * columns.getSize();
  else if (columns.axes.empty())
    layout.strides.back() = layout.strides.end()[-2] * rows.getSize();

  if (auto order = findPermutation(sizes.describe(view.memref), layout)) {
    AffineMap map = AffineMap::getPermutationMap(*order, b.getContext());
    return map.isIdentity() ? view.memref
                            : memref::TransposeOp::create(
                                  b, view.memref, AffineMapAttr::get(map));
  }
  auto fold = [&](const Polynomial &formula) { return sizes.fold(formula); };
  OpFoldResult offset = fold(layout.offset);
  auto shape = llvm::map_to_vector(layout.sizes, fold);
  auto strides = llvm::map_to_vector(layout.strides, fold);
  return memref::ReinterpretCastOp::create(b, view.memref, offset, shape,
                                           strides);
}

Value Matrices::buildIndex(const Polynomial &address, const Dimension &rows,
                           const Dimension &columns) {
  Dimensions dims = batch;
  dims.append({rows, columns});
  Int index = sizes.materialize(getOffset(address));
  for (auto [number, dim] : llvm::enumerate(dims))
    if (Polynomial stride = dim.getStride(address); stride != 0) {
      Int position = Int(b, IndexOp::create(b, number)).toIndex();
      index = position * sizes.materialize(stride) + index;
    }
  return index;
}
