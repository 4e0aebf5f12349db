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
// `tile.map` between the load and the product, and block scales are one between
// the product and the sum. A `tile.elementwise` is the same
// program without the inner loop. With `operands = swapped`, the program is
// that of the transposed product.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Describe.h"
#include "Dialect/Tile/Transforms/MatchSizes.h"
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
// Scalar regions
//===----------------------------------------------------------------------===//

/// The batch of `indices` if `matrix` has one, and then `corner`.
static SmallVector<Value> locate(Value matrix, ValueRange indices,
                                 ValueRange corner) {
  SmallVector<Value> located(indices.take_front(getMemRefDim(matrix, 0)));
  llvm::append_range(located, corner);
  return located;
}

/// Each element fills a `block` of the tile.
static Value load(ImplicitLocOpBuilder &b, Value matrix, ValueRange indices,
                  ValueRange corner, TileShape shape,
                  TileShape block = {1, 1}) {
  auto type = RankedTensorType::get(shape, getElementTypeOrSelf(matrix));
  SmallVector<Value> located = locate(matrix, indices, corner);
  if (block == TileShape{1, 1})
    return LoadOp::create(b, type, matrix, located);
  return RepeatOp::create(b, type, matrix, located, ArrayRef<int64_t>(block));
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
  SmallVector<Value> place =
      locate(outputs.front(), indices, indices.take_back(2));
  int64_t batchDims = std::ssize(place) - 2;
  for (IndexOp index : llvm::make_early_inc_range(body.getOps<IndexOp>())) {
    Value start = place[index.getDim()];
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
    StoreOp::create(b, tile, output, place);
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
  /// What multiplies the products of that step, as a tile like theirs; null if
  /// there are no block scales.
  Value loadScales(ImplicitLocOpBuilder &b, Value k, TileShape products);

private:
  Value loadAt(ImplicitLocOpBuilder &b, size_t number, Value k);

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
    tiles.push_back(isInvariant ? loadAt(b, tiles.size(), Int::index(b, 0))
                                : Value());
  }
}

Value FactorTiles::loadAt(ImplicitLocOpBuilder &b, size_t number, Value k) {
  bool isInput = number >= factor.getOperands().size();
  int64_t packing = isInput ? 1 : factor.getPacking();
  SmallVector<Value> corner(indices.take_back(2));
  corner[factor.getKDim()] = packing == 1 ? k : Int(b, k) / packing;
  TileShape stored = shape;
  stored[factor.getKDim()] /= packing;
  return load(b, matrices[number], indices, corner, stored,
              isInput ? factor.getRepeat() : TileShape{1, 1});
}

void FactorTiles::loadStep(ImplicitLocOpBuilder &b, Value k) {
  for (auto [number, tile] : llvm::enumerate(tiles))
    if (!tile)
      tile = loadAt(b, number, k);
}

Value FactorTiles::loadScales(ImplicitLocOpBuilder &b, Value k,
                              TileShape products) {
  if (!factor.getScale())
    return nullptr;
  TileShape block = factor.getScaleBlock();
  SmallVector<Value> corner(indices.take_back(2));
  corner[factor.getKDim()] =
      Int(b, k) / std::exchange(block[factor.getKDim()], 0);
  return load(b, factor.getScale(), indices, corner, products, block);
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
  Block &body = factor.getPrologue().front();
  if (Type level = factor.getLevel())
    tiles.front() = UnpackOp::create(
        b, RankedTensorType::get(shape, body.getArgument(0).getType()), level,
        tiles.front(), factor.getKDim());
  // Padding is loaded as zeros, which the prologue may turn into anything.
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

/// The products of one step. They are added to `totals`, or else start from
/// zero.
static SmallVector<Value> multiply(ImplicitLocOpBuilder &b, GemmOp gemm,
                                   Value lhs, ValueRange rhs, ValueRange totals,
                                   bool startsAtZero) {
  Type element =
      getSumType(getElementTypeOrSelf(lhs), getElementTypeOrSelf(rhs.front()));
  Value zeros;
  if (startsAtZero)
    zeros = buildZeros(
        b, cast<RankedTensorType>(totals.front().getType()).clone(element));
  SmallVector<Value> sums;
  for (auto [tile, total] : llvm::zip_equal(rhs, totals))
    sums.push_back(MmaOp::create(b, lhs, tile, zeros ? zeros : total,
                                 InstructionAttr(), /*first_row=*/nullptr,
                                 /*async=*/false, gemm.getUnsignedA(),
                                 gemm.getUnsignedB(), gemm.getTf32()));
  return sums;
}

/// `total`, plus `partial` times the product of `scales`.
static Value promote(ImplicitLocOpBuilder &b, Value total, Value partial,
                     ValueRange scales) {
  SmallVector<Value> tiles = {total, partial};
  if (scales.empty())
    return buildSum(b, tiles);
  llvm::append_range(tiles, scales);
  return buildMap(b, tiles, [&](ValueRange x) -> Value {
    Value term = x[1], scale = x[2];
    if (term.getType().isInteger())
      term = arith::SIToFPOp::create(b, b.getF32Type(), term);
    if (scales.size() > 1)
      scale = arith::MulFOp::create(b, scale, x[3]);
    return math::FmaOp::create(b, term, scale, x[0]);
  });
}

/// Makes the loop over tiles around `b` one over groups, and gives its indices.
static ValueRange visitGroups(ImplicitLocOpBuilder &b, GemmOp gemm) {
  auto tiles = cast<ForTilesOp>(b.getBlock()->getParentOp());
  ImplicitLocOpBuilder host(b.getLoc(), tiles.getParentOp());
  addOuterDim(tiles, getSize(host, gemm.getOffsets(), 0));
  tiles.getOffsetsMutable().assign(gemm.getOffsets());
  tiles.setGroupedDim(gemm.getGroupedDim());
  return tiles.getBody()->getArguments();
}

/// Lets the last of `tiles` move back where it could jut out.
static void allowOverlap(ForTilesOp tiles, const Schedule &schedule,
                         const Problem &problem) {
  SmallVector<int64_t> dims;
  for (int dim : {0, 1})
    if (int64_t size = dim == 0 ? problem.m : problem.n;
        overlaps(schedule, problem, dim) &&
        (ShapedType::isDynamic(size) ||
         (size > schedule.block[dim] && size % schedule.block[dim] != 0)))
      dims.push_back(dim);
  if (!dims.empty())
    tiles.setOverlap(dims);
}

static void createLoops(GemmOp gemm, const Schedule &schedule) {
  ImplicitLocOpBuilder b(gemm.getLoc(), gemm);
  requireMatchingSizes(b, gemm);
  if (schedule.operands == OperandsKind::Swapped)
    transposeProduct(gemm);
  Problem problem = describe(gemm);
  bool promotes = problem.hasPartialSums();
  Value depth = getDepth(b, gemm);
  ValueRange indices = buildTileLoop(b, gemm.getOutputs().front(),
                                     schedule.block, gemm.getScheduleAttr());
  if (gemm.getOffsets())
    indices = visitGroups(b, gemm);
  allowOverlap(cast<ForTilesOp>(b.getBlock()->getParentOp()), schedule,
               problem);

  FactorTiles lhs(b, {gemm, 0}, indices, schedule);
  FactorTiles rhs(b, {gemm, 1}, indices, schedule);
  auto buildStep = [&](OpBuilder &, Location, Value k, ValueRange totals) {
    // Loads that precede every use share a slot of the ring.
    lhs.loadStep(b, k);
    rhs.loadStep(b, k);
    Value rows = lhs.compute(b, k, depth).front();
    SmallVector<Value> sums =
        multiply(b, gemm, rows, rhs.compute(b, k, depth), totals, promotes);
    SmallVector<Value> scales = {lhs.loadScales(b, k, schedule.block),
                                 rhs.loadScales(b, k, schedule.block)};
    llvm::erase(scales, Value());
    if (promotes)
      for (auto [sum, total] : llvm::zip_equal(sums, totals))
        sum = promote(b, total, sum, scales);
    scf::YieldOp::create(b, sums);
  };
  auto sumType =
      RankedTensorType::get(schedule.block, gemm.getSumElementType());
  SmallVector<Value> zeros(gemm.getB().size(), buildZeros(b, sumType));
  Value zero = Int::index(b, 0), step = Int::index(b, schedule.blockK);
  auto loop = scf::ForOp::create(b, zero, depth, step, zeros, buildStep);

  buildEpilogue(b, gemm.getEpilogue(), loop.getResults(), gemm.getInputs(),
                gemm.getOutputs(), indices, schedule.block);
  gemm.erase();
}

static void createLoops(ElementwiseOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value result = op.getOutputs().front();
  requireMatchingSizes(b, op);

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
      else if (llvm::Error error = checkDepth(schedule->blockK, describe(gemm)))
        gemm.emitError("illegal schedule: ") << toString(std::move(error));
      else
        return createLoops(gemm, *schedule);
      signalPassFailure();
    });
  }
};
} // namespace
