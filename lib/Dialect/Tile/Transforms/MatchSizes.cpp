//===- MatchSizes.cpp - The host's checks of a product's sizes ------------===//

#include "Dialect/Tile/Transforms/MatchSizes.h"

#include "Dialect/Tile/IR/Factor.h"
#include "Dialect/Tile/Transforms/Names.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// A dimension of a memref; a negative one counts from the end.
struct Size {
  Value matrix;
  int64_t dim;

  bool operator==(const Size &) const = default;
};
using Sizes = std::array<Size, 2>;
using Names = std::array<StringRef, 2>;
} // namespace

static Sizes getSizes(Value matrix) { return {{{matrix, -2}, {matrix, -1}}}; }

static Size getDepthSize(GemmOp gemm) {
  auto [matrix, dim] = gemm.getDepthSource();
  return {matrix, dim - 2};
}

Int tile::getDepth(ImplicitLocOpBuilder &b, GemmOp gemm) {
  auto [matrix, dim] = getDepthSize(gemm);
  return getSize(b, matrix, dim);
}

/// `rhs` must have `each` elements for every `block` of `lhs`.
static void requireEqual(ImplicitLocOpBuilder &b, StringRef name, Size lhs,
                         Size rhs, int64_t block = 1, int64_t each = 1) {
  if (lhs == rhs && block == 1)
    return;
  Value left = getSize(b, lhs.matrix, lhs.dim).ceilDiv(block) * each;
  Value right = getSize(b, rhs.matrix, rhs.dim);
  if (isEqualConstantIntOrValue(left, right))
    return;
  std::string message =
      llvm::formatv("{0} and {1} disagree on {2}", describeMatrix(lhs.matrix),
                    describeMatrix(rhs.matrix), name);
  if (block != 1)
    message +=
        llvm::formatv(", where the second needs {0} for each {1}", each, block);
  RequireEqualOp::create(b, left, right, message);
}

static void requireShape(ImplicitLocOpBuilder &b, Sizes like,
                         ValueRange matrices, Names names,
                         TileShape block = {1, 1}) {
  for (Value matrix : matrices)
    for (int dim : {0, 1})
      requireEqual(b, names[dim], like[dim], {matrix, dim - 2}, block[dim]);
}

static void requireSameBatch(ImplicitLocOpBuilder &b, ValueRange matrices,
                             Value like, StringRef name = "the batch") {
  for (Value matrix : matrices)
    for (int64_t dim = 0; dim < getMemRefDim(matrix, 0); ++dim)
      requireEqual(b, name, {matrix, dim}, {like, dim});
}

void tile::requireMatchingSizes(ImplicitLocOpBuilder &b, GemmOp gemm) {
  std::array sizes = {getSizes(gemm.getA()), getSizes(gemm.getB().front())};
  constexpr std::array<Names, 2> kNames = {{{"M", "K"}, {"K", "N"}}};
  if (!gemm.getPackedA() && !gemm.getPackedB())
    requireEqual(b, "K", sizes[0][1], sizes[1][0]);
  requireShape(b, sizes[1], gemm.getB(), kNames[1]);
  for (int side : {0, 1}) {
    Factor factor(gemm, side);
    if (Size &depth = sizes[side][factor.getKDim()]; factor.getLevel()) {
      requireEqual(b, "K", getDepthSize(gemm), depth,
                   kChunkWords * factor.getPacking(), kChunkWords);
      depth = getDepthSize(gemm);
    }
    requireShape(b, sizes[side], OperandRange(factor.getInputs()), kNames[side],
                 factor.getRepeat());
    if (Value scale = factor.getScale())
      requireShape(b, sizes[side], scale, kNames[side], factor.getScaleBlock());
  }
  for (ValueRange matrices : {gemm.getInputs(), gemm.getOutputs()})
    requireShape(b, {sizes[0][0], sizes[1][1]}, matrices, {"M", "N"});
  if (gemm.getOffsets())
    requireSameBatch(b, gemm.getOperands(), gemm.getOffsets(), "the groups");
  else
    requireSameBatch(b, gemm.getOperands(), gemm.getOutputs().front());
}

void tile::requireMatchingSizes(ImplicitLocOpBuilder &b, ElementwiseOp op) {
  Value result = op.getOutputs().front();
  requireShape(b, getSizes(result), op.getOperands(),
               {"the rows", "the columns"});
  requireSameBatch(b, op.getOperands(), result);
}
