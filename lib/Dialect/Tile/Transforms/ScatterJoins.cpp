//===- ScatterJoins.cpp - Each block finishes some columns ----------------===//
//
// If one block took the partial sums of a whole cluster, it would need room for
// all of them, and would run the epilogue while the others idle.
//
//   tile.join_cluster %partial { ^bb0(%sum: tensor<128x64xf32>):
//     tile.store (tile.map %sum), %d[%m, %n]
//   }
//
//   tile.join_cluster %partial { ^bb0(%sum: tensor<128x16xf32>):
//     tile.store (tile.map %sum), %d[%m, %n + 16 * (tile.block_rank 2)]
//   }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SCATTERJOINSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool isTile(Value value) {
  return isa<RankedTensorType>(value.getType());
}

/// The tiles in the body of `join`; nothing unless it works element by element,
/// on tiles of its own that are spread like the sums.
static std::optional<SmallVector<Value>> findTiles(JoinClusterOp join) {
  SmallVector<Value> tiles(join.getBody()->getArguments());
  WalkResult result = join.getBody()->walk([&](Operation *op) {
    auto used = llvm::make_filter_range(op->getOperands(), isTile);
    auto made = llvm::make_filter_range(op->getResults(), isTile);
    llvm::append_range(tiles, made);
    if (auto inner = dyn_cast<JoinOp>(op))
      llvm::append_range(tiles, inner.getBody()->getArguments());
    bool isElementwise =
        (used.empty() && made.empty() && !isa<scf::ForOp>(op)) ||
        isa<MapOp, LoadOp, StoreOp, IotaOp, FillOp, JoinOp>(op);
    return WalkResult(
        success(isElementwise && llvm::all_of(used, [&](Value tile) {
                  return join.getRegion().isAncestor(tile.getParentRegion());
                })));
  });
  auto encodings = llvm::map_range(tiles, [](Value tile) {
    return cast<RankedTensorType>(tile.getType()).getEncoding();
  });
  if (result.wasInterrupted() || !*encodings.begin() ||
      !llvm::all_equal(encodings))
    return std::nullopt;
  return tiles;
}

static void scatter(JoinClusterOp join) {
  auto launch = join->getParentOfType<LaunchOp>();
  std::optional<Schedule> schedule =
      Schedule::fromAttr(launch.getScheduleAttr());
  std::optional<SmallVector<Value>> tiles = findTiles(join);
  if (!schedule || !tiles || join.getOwners() != 1)
    return;
  Fragment whole = getFragment(tiles->front().getType());
  Fragment share =
      getClusterShare(whole, launch.getClusterDepth(), schedule->epilogue);
  if (share == whole)
    return;

  for (Value tile : *tiles)
    tile.setType(getTileType(share, getElementTypeOrSelf(tile)));
  auto b = ImplicitLocOpBuilder::atBlockBegin(join.getLoc(), join.getBody());
  Value offset =
      (Int(b, BlockRankOp::create(b, 2)) * share.shape()[1]).toIndex();
  join.walk([&](Operation *op) { shiftTile(op, 1, offset); });
}

namespace {
struct ScatterJoinsPass : tile::impl::ScatterJoinsPassBase<ScatterJoinsPass> {
  void runOnOperation() override { getOperation().walk(scatter); }
};
} // namespace
