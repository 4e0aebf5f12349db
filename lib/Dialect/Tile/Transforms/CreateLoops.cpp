//===- CreateLoops.cpp - From a product to a program on tiles -------------===//
//
// The only pass that makes a loop over K.
//
//   tile.gemm %a, %b outputs(%d) schedule(<block = [128, 256, 64], ...>) {...}
//
//   tile.launch {
//     tile.for_tiles (%m, %n) in (%M, %N) step [128, 256] {
//       %sum = scf.for %k = 0 to %K step 64 iter_args(%acc = %zeros) {
//         yield tile.mma (tile.load %a[%m, %k]), (tile.load %b[%k, %n]), %acc
//       }
//       tile.store (tile.map %sum {...}), %d[%m, %n]
//     }
//   }
//
// Each `b` has a sum of its own, and all share the tile of `a`. A prologue is a
// `tile.map` between the load and the product. A `tile.elementwise` is the same
// program without the inner loop. With `operands = swapped`, the program is
// that of the transposed product.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Names.h"
#include "Dialect/Tile/Transforms/Prologues.h"
#include "Tuning/DefaultSchedule.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_CREATELOOPSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

//===----------------------------------------------------------------------===//
// Sizes
//===----------------------------------------------------------------------===//

/// Makes the host compare two sizes, if the types leave them open.
static void requireEqual(ImplicitLocOpBuilder &b, StringRef size, Value lhs,
                         int64_t lhsDim, Value rhs, int64_t rhsDim) {
  if (lhs == rhs && lhsDim == rhsDim)
    return;
  Value left = getSize(b, lhs, lhsDim), right = getSize(b, rhs, rhsDim);
  if (!isEqualConstantIntOrValue(left, right))
    RequireEqualOp::create(b, left, right,
                           (describeMatrix(lhs) + " and " +
                            describeMatrix(rhs) + " disagree on " + size)
                               .str());
}

static void requireSameShape(ImplicitLocOpBuilder &b, Value like,
                             ValueRange matrices, StringRef rows,
                             StringRef columns) {
  for (Value matrix : matrices) {
    requireEqual(b, rows, like, -2, matrix, -2);
    requireEqual(b, columns, like, -1, matrix, -1);
  }
}

static void requireSameBatch(ImplicitLocOpBuilder &b, ValueRange matrices,
                             Value result) {
  for (Value matrix : matrices)
    for (int64_t dim : llvm::seq(getMemRefDim(matrix, 0)))
      requireEqual(b, "the batch", matrix, dim, result, dim);
}

static void requireMatchingSizes(ImplicitLocOpBuilder &b, GemmOp gemm) {
  Value lhs = gemm.getA(), rhs = gemm.getB().front();
  requireEqual(b, "K", lhs, -1, rhs, -2);
  requireSameShape(b, rhs, gemm.getB(), "K", "N");
  requireSameShape(b, lhs, gemm.getAInputs(), "M", "K");
  requireSameShape(b, rhs, gemm.getBInputs(), "K", "N");
  for (Value matrix :
       llvm::concat<Value>(gemm.getInputs(), gemm.getOutputs())) {
    requireEqual(b, "M", lhs, -2, matrix, -2);
    requireEqual(b, "N", rhs, -1, matrix, -1);
  }
  requireSameBatch(b, gemm->getOperands(), gemm.getOutputs().front());
}

//===----------------------------------------------------------------------===//
// Scalar regions
//===----------------------------------------------------------------------===//

static Value load(ImplicitLocOpBuilder &b, Value matrix, ValueRange batch,
                  ValueRange corner, TileShape shape) {
  SmallVector<Value> indices(batch.take_front(getMemRefDim(matrix, 0)));
  llvm::append_range(indices, corner);
  return LoadOp::create(
      b, RankedTensorType::get(shape, getElementTypeOrSelf(matrix)), matrix,
      indices);
}

/// Adds a tile that counts along `dim` to `tiles`, and returns its element in
/// `body`.
static Value addIota(ImplicitLocOpBuilder &b, SmallVector<Value> &tiles,
                     Block &body, Value start, int64_t dim, TileShape shape) {
  tiles.push_back(IotaOp::create(
      b, RankedTensorType::get(shape, b.getI32Type()), start, dim));
  return body.addArgument(b.getI32Type(), b.getLoc());
}

/// Moves `region` into a map of `tiles`.
static ValueRange mapRegion(ImplicitLocOpBuilder &b, ValueRange tiles,
                            Region &region) {
  auto like = cast<RankedTensorType>(tiles.front().getType());
  SmallVector<Type> types;
  for (Type element : region.front().getTerminator()->getOperandTypes())
    types.push_back(like.clone(element));
  auto map = MapOp::create(b, types, tiles);
  map.getRegion().takeBody(region);
  return map.getResults();
}

/// Applies `region` to `tiles` and to those of `inputs`, and stores the
/// results.
static void buildEpilogue(ImplicitLocOpBuilder &b, Region &region,
                          SmallVector<Value> tiles, ValueRange inputs,
                          ValueRange outputs, ValueRange indices,
                          TileShape shape) {
  for (Value input : inputs)
    tiles.push_back(load(b, input, indices, indices.take_back(2), shape));

  Block &body = region.front();
  int64_t batchDims = std::ssize(indices) - 2;
  for (IndexOp index : llvm::make_early_inc_range(body.getOps<IndexOp>())) {
    Value start = indices[index.getDim()];
    int64_t dim = index.getDim() - batchDims;
    index.replaceAllUsesWith(dim < 0
                                 ? Value(Int(b, start).toI32())
                                 : addIota(b, tiles, body, start, dim, shape));
    index.erase();
  }
  // A map takes its shape from an input, so it needs one even to ignore it.
  if (tiles.empty())
    addIota(b, tiles, body, indices.back(), 1, shape);

  for (auto [tile, output] :
       llvm::zip_equal(mapRegion(b, tiles, region), outputs))
    StoreOp::create(b, tile, output, indices);
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

namespace {
/// Builds the tiles of A, or of each B, for one tile of the result.
class FactorTiles {
public:
  /// Loads what does not change along K.
  FactorTiles(ImplicitLocOpBuilder &b, Factor factor, ValueRange indices,
              const Schedule &schedule);

  /// Loads the rest, for the step at `k`.
  void loadStep(ImplicitLocOpBuilder &b, Value k);
  /// What that step multiplies. `depth` is K.
  SmallVector<Value> compute(ImplicitLocOpBuilder &b, Value k, Value depth);

private:
  Value loadAt(ImplicitLocOpBuilder &b, Value matrix, Value k) const;

  Factor factor;
  ValueRange indices;
  TileShape shape;
  SmallVector<Value> matrices, tiles;
};
} // namespace

FactorTiles::FactorTiles(ImplicitLocOpBuilder &b, Factor factor,
                         ValueRange indices, const Schedule &schedule)
    : factor(factor), indices(indices), shape(schedule.block) {
  shape[factor.getKDim()] = schedule.blockK;
  for (OpOperand &operand : factor.getOperands())
    matrices.push_back(operand.get());
  tiles.resize(matrices.size());
  for (Value input : OperandRange(factor.getInputs())) {
    bool isInvariant =
        llvm::is_contained(getBroadcastDims(input), factor.getKDim());
    matrices.push_back(input);
    tiles.push_back(isInvariant ? loadAt(b, input, Int::index(b, 0)) : Value());
  }
}

Value FactorTiles::loadAt(ImplicitLocOpBuilder &b, Value matrix,
                          Value k) const {
  SmallVector<Value> corner(indices.take_back(2));
  corner[factor.getKDim()] = k;
  return load(b, matrix, indices, corner, shape);
}

void FactorTiles::loadStep(ImplicitLocOpBuilder &b, Value k) {
  for (auto [matrix, tile] : llvm::zip_equal(matrices, tiles))
    if (!tile)
      tile = loadAt(b, matrix, k);
}

/// Whether `value` is a chain of casts, each of which keeps a zero, of an
/// argument of `body`.
static bool isCastOfArgument(Value value, Block &body) {
  while (isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp,
                         arith::ExtUIOp, arith::TruncIOp, arith::SIToFPOp,
                         arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp>(
      value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value == body.getArgument(0);
}

SmallVector<Value> FactorTiles::compute(ImplicitLocOpBuilder &b, Value k,
                                        Value depth) {
  if (!factor.hasPrologue())
    return tiles;
  // Padding is loaded as zeros, which the prologue may turn into anything.
  Block &body = factor.getPrologue().front();
  OpOperand &result = body.getTerminator()->getOpOperand(0);
  std::optional<int64_t> size = getConstantIntValue(depth);
  if (!(size && *size % shape[factor.getKDim()] == 0) &&
      !isCastOfArgument(result.get(), body)) {
    Int end = Int(b, depth).toI32();
    Int position(b, addIota(b, tiles, body, k, factor.getKDim(), shape));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(body.getTerminator());
    Value isInside = position < end;
    Value zero =
        arith::ConstantOp::create(b, b.getZeroAttr(result.get().getType()));
    result.set(arith::SelectOp::create(b, isInside, result.get(), zero));
  }
  return mapRegion(b, tiles, factor.getPrologue());
}

static SmallVector<Value> accumulate(ImplicitLocOpBuilder &b, GemmOp gemm,
                                     Value lhs, ValueRange rhs,
                                     ValueRange totals) {
  // See kFp8PromotionDepth.
  bool promotes = getElementTypeOrSelf(lhs).isFloat(8);
  Value zeros = promotes ? buildZeros(b, totals.front().getType()) : Value();
  SmallVector<Value> sums;
  for (auto [tile, total] : llvm::zip_equal(rhs, totals))
    sums.push_back(MmaOp::create(b, lhs, tile, promotes ? zeros : total,
                                 InstructionAttr(),
                                 /*async=*/false, gemm.getUnsignedA(),
                                 gemm.getUnsignedB(), gemm.getTf32()));
  if (!promotes)
    return sums;
  for (auto [sum, total] : llvm::zip_equal(sums, totals))
    sum = buildSum(b, {total, sum});
  return sums;
}

static void createLoops(GemmOp gemm, const Schedule &schedule) {
  ImplicitLocOpBuilder b(gemm.getLoc(), gemm);
  requireMatchingSizes(b, gemm);
  if (schedule.operands == OperandsKind::Swapped)
    transposeProduct(gemm);
  Value depth = getSize(b, gemm.getA(), -1);
  ValueRange indices = buildTileLoop(b, gemm.getOutputs().front(),
                                     schedule.block, gemm.getScheduleAttr());

  FactorTiles lhs(b, {gemm, 0}, indices, schedule);
  FactorTiles rhs(b, {gemm, 1}, indices, schedule);
  auto sumType = RankedTensorType::get(
      schedule.block, gemm.getEpilogue().getArgument(0).getType());
  SmallVector<Value> zeros(gemm.getB().size(), buildZeros(b, sumType));
  Value zero = Int::index(b, 0), step = Int::index(b, schedule.blockK);
  auto loop = scf::ForOp::create(
      b, zero, depth, step, zeros,
      [&](OpBuilder &, Location, Value k, ValueRange totals) {
        // Loads that precede every use share a slot of the ring.
        lhs.loadStep(b, k);
        rhs.loadStep(b, k);
        Value rows = lhs.compute(b, k, depth).front();
        scf::YieldOp::create(
            b, accumulate(b, gemm, rows, rhs.compute(b, k, depth), totals));
      });

  buildEpilogue(b, gemm.getEpilogue(), loop.getResults(), gemm.getInputs(),
                gemm.getOutputs(), indices, schedule.block);
  gemm.erase();
}

static void createLoops(ElementwiseOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value result = op.getOutputs().front();
  requireSameShape(b, result, op->getOperands(), "the rows", "the columns");
  requireSameBatch(b, op->getOperands(), result);

  int dim = guessContiguousDim(result);
  bool transposes = llvm::any_of(op->getOperands(), [&](Value matrix) {
    return !isBroadcast(matrix) && guessContiguousDim(matrix) != dim;
  });
  ArrayRef<int64_t> sizes = cast<MemRefType>(result.getType()).getShape();
  TileShape shape =
      chooseElementwiseTile({sizes.end()[-2], sizes.back()}, dim, transposes);
  ValueRange indices = buildTileLoop(b, result, shape);
  buildEpilogue(b, op.getRegion(), {}, op.getInputs(), op.getOutputs(), indices,
                shape);
  op.erase();
}

namespace {
struct CreateLoopsPass : tile::impl::CreateLoopsPassBase<CreateLoopsPass> {
  void runOnOperation() override {
    getOperation().walk([](ElementwiseOp op) { createLoops(op); });
    getOperation().walk([&](GemmOp gemm) {
      auto schedule = Schedule::fromAttr(gemm.getScheduleAttr());
      if (!schedule)
        gemm.emitError("the schedule is incomplete; run -tile-select-schedule");
      else if (schedule->operands == OperandsKind::Swapped &&
               gemm.getB().size() != 1)
        gemm.emitError("illegal schedule: operands = swapped needs a single B");
      else
        return createLoops(gemm, *schedule);
      signalPassFailure();
    });
  }
};
} // namespace
