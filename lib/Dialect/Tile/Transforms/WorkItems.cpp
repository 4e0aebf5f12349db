//===- WorkItems.cpp - What each cluster works on -------------------------===//
//
// Five patches on three clusters; each digit is a step along K:
//
//   whole      0000 1111 2222 0000 1111
//   split = 2  0011 2200 1122 0011 2200
//   stream_k   0000 0001 1111 1122 2222
//
// With a depth, the parts of a split go to the layers of one cluster instead.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/WorkItems.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static Int max(Int lhs, Int rhs) { return (lhs < rhs).select(rhs, lhs); }

namespace {
/// Consecutive shares of some steps. The first few have one step more.
class Shares {
public:
  Shares(Int steps, Int::Operand count)
      : least(steps / count), longer(steps % count) {}

  Int getStart(Int share) const { return share * least + share.min(longer); }
  /// The share that has `step`.
  Int find(Int step) const {
    Int divisor = least | least.equals(0).toI32();
    return (step < getStart(longer))
        .select(step / (least + 1), (step - longer) / divisor);
  }

private:
  Int least, longer;
};
} // namespace

/// Makes the host check that the kernel can count to `count`.
static void requireCountable(ImplicitLocOpBuilder &b, Int count,
                             StringRef what) {
  if (Value fits = count < kMaxWorkItems; !matchPattern(fits, m_One()))
    cf::AssertOp::create(
        b, fits,
        ("the problem has too many " + what + " for one launch").str());
}

/// The number of this block in a cluster that has no depth.
static Int getBlockInCluster(ImplicitLocOpBuilder &b, LaunchOp launch) {
  TileShape sizes = launch.getClusterShape();
  Int block = Int::i32(b, 0);
  for (int dim : {1, 0})
    if (sizes[dim] > 1)
      block = block * sizes[dim] + BlockRankOp::create(b, dim).getResult();
  return block;
}

Int tile::visitWholePatches(ImplicitLocOpBuilder &b, LaunchOp launch,
                            Int patches) {
  requireCountable(b, patches, "tiles");
  Value end = patches.toI32();
  launch.getClustersMutable().assign(patches);

  b.setInsertionPointToStart(launch.getBody());
  Value first = ClusterIdOp::create(b);
  if (!launch.getPersistent())
    return {b, first};
  auto loop = scf::ForOp::create(b, first, end, ClusterCountOp::create(b));
  b.setInsertionPointToStart(loop.getBody());
  return {b, loop.getInductionVar()};
}

static Shares divideSteps(ImplicitLocOpBuilder &b, SharedSum sum,
                          int64_t parts) {
  Int steps = sum.countSteps(b);
  requireCountable(b, steps, "steps along K");
  return {steps.toI32(), parts};
}

static void restrictToPart(SharedSum sum, const Shares &shares, Int part) {
  Int first = shares.getStart(part);
  sum.restrict(first, shares.getStart(part + 1));
}

static void shareInCluster(ImplicitLocOpBuilder &b, SharedSum sum,
                           const Shares &shares) {
  restrictToPart(sum, shares, Int(b, BlockRankOp::create(b, 2)));
  sum.joinCluster();
}

Int tile::visitSplitPatches(ImplicitLocOpBuilder &b, LaunchOp launch,
                            Int patches, SharedSum sum,
                            const Schedule &schedule, const Target &target) {
  int64_t parts = schedule.split;
  Shares shares = divideSteps(b, sum, parts);
  if (getClusterDepth(schedule, target) == parts) {
    launch.setDepth(parts);
    Int patch = visitWholePatches(b, launch, patches);
    shareInCluster(b, sum, shares);
    return patch;
  }

  int64_t blocks = launch.getClusterSize();
  JoinMemory memory =
      sum.allocate(b, patches * blocks * parts, patches * blocks);
  Int item = visitWholePatches(b, launch, patches * parts);
  Int patch = item / parts, part = item % parts;
  restrictToPart(sum, shares, part);
  Int tile = getBlockInCluster(b, launch) + Value(patch * blocks);
  sum.join(memory, {part, Int::i32(b, parts), tile * parts, tile});
  return patch;
}

Int tile::visitStreamedPatches(ImplicitLocOpBuilder &b, LaunchOp launch,
                               Int patches, SharedSum sum,
                               const Schedule &schedule, const Target &target) {
  // A share of fewer steps saves less than its partial sum costs.
  constexpr int64_t kFewestSteps = 4;
  // The workspace is sized before the device is asked, so the grid has a limit.
  int64_t blocks = launch.getClusterSize();
  int64_t mostClusters =
      target.multiprocessors * (schedule.hasProducer() ? 1 : 2) / blocks;
  Int hostSteps = sum.countSteps(b).min(kMaxWorkItems);
  Int mostShared = patches.min(2 * mostClusters);
  requireCountable(b, patches, "tiles");
  requireCountable(b, mostShared * hostSteps, "steps along K");
  Int mostUsed =
      max(patches, mostShared * hostSteps / kFewestSteps).min(mostClusters);
  launch.getClustersMutable().assign(mostUsed);
  // Each part moves on to the next patch or the next cluster, so the sum of the
  // two numbers names its row.
  Int rowsEach = mostShared + mostUsed;
  JoinMemory memory = sum.allocate(b, rowsEach * blocks, mostShared * blocks);
  Int total = patches.toI32(), steps = hostSteps.toI32();
  Int rows = rowsEach.toI32(), counters = mostShared.toI32();

  // A last wave that is not full is shared along with the one before.
  b.setInsertionPointToStart(launch.getBody());
  Int zero = Int::i32(b, 0), one = Int::i32(b, 1);
  Int cluster(b, ClusterIdOp::create(b));
  Int clusters(b, ClusterCountOp::create(b));
  Int left = total % clusters;
  Int shared = left.equals(0).select(zero, total.min(left + clusters));
  Shares shares(shared * steps, clusters);
  Int begin = shares.getStart(cluster), end = shares.getStart(cluster + 1);
  Int endPatch = (end + steps - 1) / steps;
  Int pieces = endPatch - begin / steps;
  auto loop =
      scf::ForOp::create(b, zero, pieces + (total - shared) / clusters, one);

  // Pieces are taken from the last to the first. Clusters then move along K
  // together, and a patch's final part tends to find the others done.
  b.setInsertionPointToStart(loop.getBody());
  Int item(b, loop.getInductionVar());
  Int isPiece = item < pieces;
  Int piece = endPatch - 1 - item, start = piece * steps;
  Int whole = (item - pieces) * clusters + shared + cluster;
  Int first = isPiece.select(max(begin, start) - start, 0);
  sum.restrict(first, isPiece.select(steps.min(end - start), steps));

  Int firstCluster = shares.find(start);
  Int parts = shares.find(start + steps - 1) - firstCluster + 1;
  Int block = getBlockInCluster(b, launch);
  sum.join(memory,
           {isPiece.select(cluster - firstCluster, 0), isPiece.select(parts, 1),
            block * rows + piece + firstCluster, block * counters + piece});
  return isPiece.select(piece, whole);
}

GroupPatch tile::visitGroupedPatches(ImplicitLocOpBuilder &b, ForTilesOp tiles,
                                     ArrayRef<int64_t> spans,
                                     std::optional<SharedSum> sum,
                                     int64_t parts) {
  LaunchOp launch = tiles.getParentOp();
  uint32_t dim = *tiles.getGroupedDim();
  Int groups =
      Int(b, tiles.getBounds().front()).min(getSize(b, tiles.getOffsets(), 0));
  Int size(b, tiles.getBounds()[1 + dim]);
  Int across = Int(b, tiles.getBounds()[2 - dim]).ceilDiv(spans[2 - dim]);
  requireCountable(b, max(max(groups, size), across),
                   "groups, rows or columns");
  // Each group that is not empty may end in a patch that it does not fill.
  Int most = (size / spans[1 + dim] + groups.min(size)) * across;
  requireCountable(b, most, "tiles");
  launch.getClustersMutable().assign(most);
  std::optional<Shares> shares;
  if (sum) {
    launch.setDepth(parts);
    shares = divideSteps(b, *sum, parts);
  }
  Int count = groups.toI32(), limit = size.toI32(), width = across.toI32();

  // A group hands the next its end, and this cluster's first patch there.
  b.setInsertionPointToStart(launch.getBody());
  Value zero = Int::i32(b, 0), one = Int::i32(b, 1);
  Value cluster = ClusterIdOp::create(b), clusters = ClusterCountOp::create(b);
  auto outer =
      scf::ForOp::create(b, zero, count, one, ValueRange{zero, cluster});
  b.setInsertionPointToStart(outer.getBody());
  Int group(b, outer.getInductionVar()), start(b, outer.getRegionIterArg(0));
  Int offset(b, OffsetOp::create(b, tiles.getOffsets(), group.toIndex()));
  Int end = offset.isBefore(start).select(start, offset.min(limit));
  std::array counts = {width, width};
  counts[dim] = (end - start).ceilDiv(spans[1 + dim]);
  Int patches = counts[0] * counts[1];
  Value first = outer.getRegionIterArg(1);
  auto inner = scf::ForOp::create(b, first, patches, clusters, first);
  scf::YieldOp::create(b,
                       ValueRange{end, Int(b, inner.getResult(0)) - patches});

  b.setInsertionPointToStart(inner.getBody());
  Int patch(b, inner.getInductionVar());
  b.setInsertionPoint(scf::YieldOp::create(b, Value(patch + clusters)));
  if (sum && shares)
    shareInCluster(b, *sum, *shares);
  return {group, start, end, counts, patch};
}
