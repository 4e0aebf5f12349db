//===- DistributeWork.cpp - Hand tiles to clusters and blocks -------------===//
//
//   tile.launch { tile.for_tiles (%m, %n) in (%M, %N) step [128, 256] {...} }
//
//   %count = the number of cluster-sized patches of tiles
//   tile.launch persistent clusters(%count) threads(256) {
//     scf.for %patch = tile.cluster_id to %count step tile.cluster_count {
//       %m, %n = the patch's corner, plus this block's place in the cluster
//       ...
//     }
//   }
//
// Patches are numbered down a band of `group` rows, then across, and then on to
// the next band. Those that run at the same time thus form a squarish region,
// whose rows of A and columns of B stay in L2. `bands = columns` exchanges the
// two directions. With `split` or `stream_k`, several blocks share the K of a
// tile; see WorkItems.cpp. Where rows are grouped, the patches of one group
// follow those of another, and each block finds for itself how many there are.
//
// TMA takes several times as long for a line outside a matrix as for one
// inside. So where tiles may overlap, the last moves back to end at the bound.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/IR/Verifiers.h"
#include "Dialect/Tile/Transforms/WorkItems.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_DISTRIBUTEWORKPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The threads of a kernel that multiplies nothing.
constexpr int64_t kPlainKernelThreads = 256;

/// Checks that the kernel holds only what the later passes can lower.
static LogicalResult verifyTileProgram(ForTilesOp tiles) {
  WalkResult result = tiles.getBody()->walk([&](Operation *op) -> WalkResult {
    if (auto store = dyn_cast<StoreOp>(op);
        store && store.getEnd() && tiles.getOffsets())
      return op->emitOpError("ends with its group, and can have no other end");
    if (isa<LoadOp, RepeatOp, StoreOp, FillOp, IotaOp, MmaOp, MapOp, YieldOp,
            UnpackOp, ReduceOp, ConvertOp, scf::ForOp, scf::IfOp, scf::YieldOp>(
            op))
      return success();
    if (isScalarArith(op))
      return verifyComputable(op);
    return op->emitOpError("cannot be part of a program on tiles");
  });
  return failure(result.wasInterrupted());
}

/// Moves what comes before the work loop, and every size query, to the host.
static FailureOr<ForTilesOp> isolateWorkLoop(LaunchOp launch) {
  Block &body = *launch.getBody();
  auto tiles = body.empty() ? nullptr : dyn_cast<ForTilesOp>(body.back());
  if (!tiles)
    return launch.emitOpError("must end with a 'tile.for_tiles'");
  for (Operation &op : llvm::make_early_inc_range(llvm::drop_end(body))) {
    if (!isa<memref::DimOp>(op) &&
        !isa_and_present<arith::ArithDialect>(op.getDialect()))
      return op.emitOpError("must be inside the 'tile.for_tiles'");
    op.moveBefore(launch);
  }
  tiles.walk([&](memref::DimOp dim) {
    ImplicitLocOpBuilder b(dim.getLoc(), launch);
    std::optional<int64_t> index = dim.getConstantIndex();
    auto type = dyn_cast<MemRefType>(dim.getSource().getType());
    if (!index || !type || *index < 0 || *index >= type.getRank() ||
        launch.getRegion().isAncestor(dim.getSource().getParentRegion()))
      return;
    dim.replaceAllUsesWith(Value(getSize(b, dim.getSource(), *index)));
    dim.erase();
  });
  if (failed(verifyTileProgram(tiles)))
    return failure();
  return tiles;
}

/// Whether `bound` is the size of `matrix` along `dim`.
static bool isSizeOf(Value bound, Value matrix, int dim) {
  if (auto aligned = matrix.getDefiningOp<RequireAlignedOp>())
    matrix = aligned.getMatrix();
  int64_t index = getMemRefDim(matrix, dim);
  if (auto size = bound.getDefiningOp<memref::DimOp>())
    return size.getSource() == matrix && size.getConstantIndex() == index;
  if (auto alloc = matrix.getDefiningOp<memref::AllocOp>())
    return isEqualConstantIntOrValue(alloc.getMixedSizes()[index], bound);
  return isConstantIntValue(
      bound, cast<MemRefType>(matrix.getType()).getDimSize(index));
}

/// A block whose tile lies past the bounds still runs, to load its share for
/// its cluster. Its stores must miss the matrix, if they would not do so
/// anyway.
static void divertOverhangingStores(ForTilesOp tiles, TileShape cluster) {
  for (int dim : {0, 1}) {
    Value index = tiles.getBody()->getArguments().take_back(2)[dim];
    Value bound = tiles.getBounds().take_back(2)[dim];
    std::optional<int64_t> size = getConstantIntValue(bound);
    int64_t step = tiles.getSteps().take_back(2)[dim];
    if (cluster[dim] == 1 ||
        (size && llvm::divideCeilSigned(*size, step) % cluster[dim] == 0))
      continue;
    tiles.walk([&](StoreOp store) {
      OpOperand &own = store->getOpOperands().take_back(2)[dim];
      if (own.get() == index && isSizeOf(bound, store.getMatrix(), dim))
        return;
      ImplicitLocOpBuilder b(store.getLoc(), store);
      own.set((Int(b, index) < bound).select(Int(b, own.get()), kMaxSize));
    });
  }
}

/// What the `index` of a tile must stay a multiple of, for its aligned
/// accesses.
static int64_t getAlignment(Value index) {
  int64_t unit = 1;
  for (Operation *user : index.getUsers())
    TypeSwitch<Operation *>(user)
        .Case<LoadOp, StoreOp>([&](auto access) {
          Value matrix = access.getMatrix();
          if (std::optional<int> dim = getAlignedDim(matrix);
              dim && access.getIndices().take_back(2)[*dim] == index)
            unit = std::max(unit, getChunkElements(matrix.getType()));
        })
        .Case([&](arith::SelectOp diverted) {
          unit = std::max(unit, getAlignment(diverted));
        });
  return unit;
}

/// Moves back those `indices` whose tile may overlap the one before. A tile
/// that only fills a cluster stays outside.
static void overlapLastTiles(ImplicitLocOpBuilder &b, ForTilesOp tiles,
                             MutableArrayRef<Value> indices) {
  ImplicitLocOpBuilder host(b.getLoc(), tiles.getParentOp());
  ValueRange bounds = tiles.getBounds().take_back(2);
  for (int64_t dim : tiles.getOverlap().value_or(ArrayRef<int64_t>())) {
    int64_t step = tiles.getSteps().take_back(2)[dim];
    int64_t unit =
        getAlignment(tiles.getBody()->getArguments().take_back(2)[dim]);
    if (step % unit != 0)
      continue;
    Int bound(host, bounds[dim]);
    Int last = (bound - bound.min(1)) / step * step;
    Int back = (bound - bound.min(step)).ceilDiv(unit) * unit;
    // In a single line, an input that repeats it may be the output.
    Int units = Int(host, bounds[1 - dim]).equals(1).select(last, back) / unit;
    Value from = last.toI32(), to = units.toI32();

    Value &index = indices.take_back(2)[dim];
    Int own = Int(b, index).toI32();
    index = (own.equals(from).select(Int(b, to), own / unit) * unit).toIndex();
  }
}

/// The row and column of patch `id`, among `rows` by `columns`.
static std::pair<Int, Int> locatePatch(Int id, Int rows, Int columns,
                                       int64_t group, BandsKind bands) {
  if (bands == BandsKind::Columns) {
    auto [column, row] = locatePatch(id, columns, rows, group, BandsKind::Rows);
    return {row, column};
  }
  Int bandSize = columns * group;
  Int firstRow = id / bandSize * group;
  Int height = (rows - firstRow).min(group);
  Int inBand = id % bandSize;
  return {firstRow + inBand % height, inBand / height};
}

/// The first indices of this block's tile in patch `id`.
static SmallVector<Value> locateTile(ImplicitLocOpBuilder &b, Int id,
                                     ArrayRef<Int> counts,
                                     ArrayRef<int64_t> steps, TileShape cluster,
                                     const Schedule &schedule) {
  size_t rank = counts.size();
  SmallVector<Value> indices(rank);
  Int rows = counts[rank - 2], columns = counts[rank - 1];
  Int perBatch = rows * columns;
  Int batch = id / perBatch;
  for (size_t dim : llvm::reverse(llvm::seq(rank - 2))) {
    indices[dim] = (batch % counts[dim] * steps[dim]).toIndex();
    batch = batch / counts[dim];
  }
  auto [row, column] = locatePatch(rank > 2 ? id % perBatch : id, rows, columns,
                                   schedule.group, schedule.bands);
  for (auto [dim, patch] : llvm::enumerate(std::array{row, column})) {
    Int tile = patch * cluster[dim];
    if (cluster[dim] > 1)
      tile = tile + BlockRankOp::create(b, dim).getResult();
    indices[rank - 2 + dim] = (tile * steps[rank - 2 + dim]).toIndex();
  }
  return indices;
}

/// Moves `b` to where a cluster works on a patch, and gives its number.
static FailureOr<Value> visitPatches(ImplicitLocOpBuilder &b, ForTilesOp tiles,
                                     Int patches,
                                     const std::optional<Schedule> &schedule) {
  LaunchOp launch = tiles.getParentOp();
  bool streams = schedule && schedule->work == WorkKind::StreamK;
  if (!streams && (!schedule || schedule->split == 1))
    return Value(visitWholePatches(b, launch, patches));
  const Target *target = getTarget(launch);
  FailureOr<SharedSum> sum = SharedSum::match(tiles);
  if (!target || failed(sum))
    return failure();
  auto visit = streams ? visitStreamedPatches : visitSplitPatches;
  return Value(visit(b, launch, patches, *sum, *schedule, *target));
}

/// What a patch covers in each dimension.
static SmallVector<int64_t> getSpans(ForTilesOp tiles) {
  SmallVector<int64_t> spans(tiles.getSteps());
  for (auto [dim, blocks] :
       llvm::enumerate(tiles.getParentOp().getClusterShape()))
    spans[spans.size() - 2 + dim] *= blocks;
  return spans;
}

/// Moves `b` to where a block works on a tile, and gives its indices.
static FailureOr<SmallVector<Value>>
visitTiles(ImplicitLocOpBuilder &b, ForTilesOp tiles,
           const std::optional<Schedule> &schedule) {
  // The host counts the patches. A count of 0 launches nothing, but must not
  // reach a division that folds.
  SmallVector<Int> counts;
  Int total = Int::index(b, 1);
  for (auto [bound, span] :
       llvm::zip_equal(tiles.getBounds(), getSpans(tiles))) {
    Int count = Int(b, bound).ceilDiv(span).min(kMaxWorkItems);
    total = (total * count).min(kMaxWorkItems);
    counts.push_back(count.equals(0).select(Int::i32(b, 1), count.toI32()));
  }
  FailureOr<Value> patch = visitPatches(b, tiles, total, schedule);
  if (failed(patch))
    return failure();
  SmallVector<Value> indices =
      locateTile(b, Int(b, *patch), counts, tiles.getSteps(),
                 tiles.getParentOp().getClusterShape(),
                 schedule.value_or(Schedule{.group = 1}));
  if (!schedule || schedule->work != WorkKind::StreamK)
    overlapLastTiles(b, tiles, indices);
  return indices;
}

/// The same for the tiles of groups.
static FailureOr<SmallVector<Value>>
visitGroupedTiles(ImplicitLocOpBuilder &b, ForTilesOp tiles,
                  const std::optional<Schedule> &schedule) {
  const Target *target = getTarget(tiles);
  if (!target)
    return failure();
  std::optional<SharedSum> sum;
  if (schedule) {
    if (llvm::Error error = checkGrouped(*schedule, *target))
      return tiles.emitError("illegal schedule: ")
             << toString(std::move(error));
    if (schedule->split > 1) {
      sum = SharedSum::match(tiles);
      if (!sum)
        return failure();
    }
  }
  GroupPatch at = visitGroupedPatches(b, tiles, getSpans(tiles), sum,
                                      schedule ? schedule->split : 1);
  SmallVector<Value> indices =
      locateTile(b, at.patch, at.counts, tiles.getSteps().drop_front(),
                 tiles.getParentOp().getClusterShape(),
                 schedule.value_or(Schedule{.group = 1}));
  uint32_t dim = *tiles.getGroupedDim();
  indices[dim] = at.start.toIndex() + indices[dim];
  indices.insert(indices.begin(), at.group.toIndex());
  tiles.walk([&](StoreOp store) {
    store.getEndMutable().assign(at.end);
    store.setEndDim(dim);
  });
  return indices;
}

static LogicalResult distribute(LaunchOp launch) {
  FailureOr<ForTilesOp> tiles = isolateWorkLoop(launch);
  if (failed(tiles))
    return failure();
  std::optional<Schedule> schedule =
      Schedule::fromAttr(launch.getScheduleAttr());
  if (!schedule && launch.getScheduleAttr())
    return launch.emitError("the schedule is incomplete; only a kernel with a "
                            "product takes one, from -tile-select-schedule");

  ImplicitLocOpBuilder b(tiles->getLoc(), launch);
  divertOverhangingStores(*tiles, launch.getClusterShape());
  launch.setThreads(schedule ? schedule->getMmaThreads() : kPlainKernelThreads);
  launch.setPersistent(schedule && schedule->work != WorkKind::Grid);
  FailureOr<SmallVector<Value>> indices =
      (tiles->getOffsets() ? visitGroupedTiles : visitTiles)(b, *tiles,
                                                             schedule);
  if (failed(indices))
    return failure();
  IRRewriter rewriter(b);
  rewriter.inlineBlockBefore(tiles->getBody(), b.getBlock(),
                             b.getInsertionPoint(), *indices);
  tiles->erase();
  return success();
}

namespace {
struct DistributeWorkPass
    : tile::impl::DistributeWorkPassBase<DistributeWorkPass> {
  void runOnOperation() override {
    auto distributeAll = [&] {
      WalkResult result = getOperation().walk([&](LaunchOp launch) {
        return WalkResult(
            failure(!launch.getThreads() && failed(distribute(launch))));
      });
      return failure(result.wasInterrupted());
    };
    // The second round takes the launches that the first adds for counters.
    for ([[maybe_unused]] int round : {1, 2})
      if (failed(distributeAll()))
        return signalPassFailure();
  }
};
} // namespace
