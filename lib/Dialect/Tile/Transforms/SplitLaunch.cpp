//===- SplitLaunch.cpp - Add the parts of K in a second kernel ------------===//
//
// Where a `split` is too deep for a cluster, a `tile.join` would leave each
// tile's parts to a single block, while the other SMs idle. An elementwise
// epilogue can instead run on small tiles, in a kernel of its own.
//
//   tile.launch { for_tiles { %sum = for k {...}; the epilogue of %sum } }
//
//   tile.launch { for_tiles, and parts { store (for some k {...}), %parts } }
//   tile.launch { for small tiles { %sum = add (load %parts); the epilogue } }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/SharedSum.h"
#include "Tuning/Legality.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "tilegemm/Runtime/ABI.h"

#include <numeric>

namespace tilegemm::tile {
#define GEN_PASS_DEF_SPLITLAUNCHPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The second kernel only waits for memory. So it has many small tiles, and
/// loads many parts at once.
constexpr int64_t kTileElements = 1024, kTileLine = 128, kPartsAtOnce = 16;

static auto getEpilogue(scf::ForOp loop) {
  return llvm::make_range(std::next(loop->getIterator()),
                          loop->getBlock()->end());
}

/// The operands that place the tile of `op` in the rows and columns, and what
/// they are for the tile that `tiles` visits.
static std::pair<MutableArrayRef<OpOperand>, ValueRange>
getCorner(Operation &op, ForTilesOp tiles) {
  ValueRange own = tiles.getBody()->getArguments().take_back(2);
  if (auto iota = dyn_cast<IotaOp>(op))
    return {op.getOpOperands(), own.slice(iota.getDim(), 1)};
  size_t count = isa<LoadOp, StoreOp>(op) ? 2 : 0;
  return {op.getOpOperands().take_back(count), own.take_back(count)};
}

/// Whether what follows `loop` does the same to an element in any tile.
static bool hasElementwiseEpilogue(scf::ForOp loop, ForTilesOp tiles) {
  ValueRange batch = tiles.getBody()->getArguments().drop_back(2);
  auto isTheSameInAnyTile = [&](Value value) {
    if (auto tile = dyn_cast<RankedTensorType>(value.getType());
        tile && tile.getShape() != tiles.getSteps().take_back(2))
      return false;
    Operation *source = value.getDefiningOp();
    if (value.getParentBlock() != tiles.getBody())
      return true;
    return source ? !source->isBeforeInBlock(loop) ||
                        isa<arith::ConstantOp>(source)
                  : llvm::is_contained(batch, value);
  };
  return llvm::all_of(getEpilogue(loop), [&](Operation &op) {
    auto [corner, own] = getCorner(op, tiles);
    SetVector<Value> values;
    values.insert_range(op.getOperands().drop_back(corner.size()));
    values.insert_range(op.getResults());
    getUsedValuesDefinedAbove(op.getRegions(), values);
    return (isa<FillOp, IotaOp, LoadOp, MapOp, StoreOp>(op) ||
            isa_and_present<arith::ArithDialect>(op.getDialect())) &&
           llvm::equal(op.getOperands().take_back(corner.size()), own) &&
           llvm::all_of(values, isTheSameInAnyTile);
  });
}

namespace {
class Splitter {
public:
  /// Allocates the parts.
  Splitter(ForTilesOp tiles, SharedSum sum, const Schedule &schedule);

  void buildSecondKernel();
  void makeFirstKernel();

private:
  TileShape chooseSmallTile();
  Value addParts(Value matrix, RankedTensorType tile, ValueRange indices);

  ForTilesOp tiles;
  LaunchOp launch;
  SharedSum sum;
  Schedule schedule;
  ImplicitLocOpBuilder b;
  /// The dimension that is contiguous in the results, and so in the parts.
  int dim = 1;
  /// For each sum, a matrix of whole tiles, with the part as its first index.
  SmallVector<Value> parts;
  SmallVector<Value> sizes;
};
} // namespace

Splitter::Splitter(ForTilesOp tiles, SharedSum sum, const Schedule &schedule)
    : tiles(tiles), launch(tiles.getParentOp()), sum(sum), schedule(schedule),
      b(launch.getLoc(), launch) {
  for (auto store : tiles.getOps<StoreOp>())
    dim = guessContiguousDim(store.getMatrix());
  for (auto [bound, step] :
       llvm::zip_equal(tiles.getBounds(), tiles.getSteps()))
    sizes.push_back(Int(b, bound).ceilDiv(step) * step);

  SmallVector<OpFoldResult> shape = getAsOpFoldResult(sizes);
  shape.insert(shape.begin(), b.getIndexAttr(schedule.split));
  if (dim == 0)
    std::swap(shape.end()[-2], shape.back());
  for (Type tile : sum.getLoop().getResultTypes()) {
    auto matrix = memref::AllocOp::create(b, shape, getElementTypeOrSelf(tile));
    matrix.setAlignment(TILEGEMM_WORKSPACE_ALIGNMENT);
    parts.push_back(RequireAlignedOp::create(
        b, dim == 1 ? matrix : buildTranspose(b, matrix), dim));
  }
}

/// It divides the large tile, so that both kernels cover the same elements.
TileShape Splitter::chooseSmallTile() {
  ArrayRef<int64_t> large = tiles.getSteps().take_back(2);
  TileShape small;
  small[dim] = std::gcd(large[dim], kTileLine);
  small[1 - dim] = std::gcd(large[1 - dim], kTileElements / small[dim]);
  return small;
}

/// Parts past the last lie outside `matrix`, and so add zeros.
Value Splitter::addParts(Value matrix, RankedTensorType tile,
                         ValueRange indices) {
  int64_t atOnce = std::min(schedule.split, kPartsAtOnce);
  auto addSome = [&](OpBuilder &, Location, Value first, ValueRange total) {
    SmallVector<Value> terms(total), at(indices);
    at.insert(at.begin(), first);
    for (int64_t part : llvm::seq(atOnce)) {
      at.front() = Int(b, first) + part;
      terms.push_back(LoadOp::create(b, tile, matrix, at));
    }
    scf::YieldOp::create(b, buildSum(b, terms));
  };
  Value zero = Int::index(b, 0), end = Int::index(b, schedule.split);
  Value step = Int::index(b, atOnce), zeros = buildZeros(b, tile);
  return scf::ForOp::create(b, zero, end, step, zeros, addSome).getResult(0);
}

void Splitter::buildSecondKernel() {
  TileShape small = chooseSmallTile();
  auto shrink = [&](Value tile) {
    return RankedTensorType::get(small, getElementTypeOrSelf(tile));
  };
  SmallVector<int64_t> steps(tiles.getSteps().drop_back(2));
  llvm::append_range(steps, small);
  b.setInsertionPointAfter(launch);
  auto second = LaunchOp::create(b, ScheduleAttr());
  second.setPrepared(true);
  b.setInsertionPointToStart(second.getBody());
  Block *body = ForTilesOp::create(b, sizes, steps).getBody();
  b.setInsertionPointToStart(body);

  IRMapping mapping;
  mapping.map(tiles.getBody()->getArguments(), body->getArguments());
  scf::ForOp loop = sum.getLoop();
  for (auto constant : tiles.getOps<arith::ConstantOp>())
    if (constant->isBeforeInBlock(loop))
      b.clone(*constant, mapping);
  for (auto [total, matrix] : llvm::zip_equal(loop.getResults(), parts))
    mapping.map(total, addParts(matrix, shrink(total), body->getArguments()));
  for (Operation &op : getEpilogue(loop))
    for (Value result : b.clone(op, mapping)->getResults())
      if (isa<RankedTensorType>(result.getType()))
        result.setType(shrink(result));
}

void Splitter::makeFirstKernel() {
  scf::ForOp loop = sum.getLoop();
  Block &body = *tiles.getBody();
  while (&body.back() != loop)
    body.back().erase();

  // The part is the slowest index, so that neighbouring blocks share operands.
  b.setInsertionPoint(launch);
  Int count = sum.countSteps(b);
  Int part(b, addOuterDim(tiles, Int::index(b, schedule.split)));

  b.setInsertionPoint(loop);
  Value first = (part * count / schedule.split).toI32();
  sum.restrict(first, ((part + 1) * count / schedule.split).toI32());
  b.setInsertionPointToEnd(&body);
  for (auto [partial, matrix] : llvm::zip_equal(loop.getResults(), parts))
    StoreOp::create(b, partial, matrix, body.getArguments());

  // Sums fill whole sectors as they lie in the registers.
  schedule.split = 1;
  schedule.store = StoreKind::Direct;
  launch.setScheduleAttr(schedule.toAttr(b.getContext()));
}

static LogicalResult split(LaunchOp launch, const Target &target) {
  // A matrix has at most three batch indices, and the part is to be one.
  constexpr size_t kMostIndices = 4;
  std::optional<Schedule> schedule =
      Schedule::fromAttr(launch.getScheduleAttr());
  auto loops = launch.getOps<ForTilesOp>();
  if (!schedule || !hasSecondKernel(*schedule, target) ||
      !launch.getPrepared() || !llvm::hasSingleElement(*launch.getBody()) ||
      loops.empty())
    return success();
  ForTilesOp tiles = *loops.begin();
  FailureOr<SharedSum> sum = SharedSum::match(tiles);
  if (failed(sum))
    return failure();
  if (tiles.getSteps().size() <= kMostIndices && !tiles.getOffsets() &&
      hasElementwiseEpilogue(sum->getLoop(), tiles)) {
    Splitter splitter(tiles, *sum, *schedule);
    splitter.buildSecondKernel();
    splitter.makeFirstKernel();
  }
  return success();
}

namespace {
struct SplitLaunchPass : tile::impl::SplitLaunchPassBase<SplitLaunchPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    SmallVector<LaunchOp> launches;
    getOperation().walk([&](LaunchOp launch) { launches.push_back(launch); });
    for (LaunchOp launch : launches)
      if (failed(split(launch, *target)))
        return signalPassFailure();
  }
};
} // namespace
