//===- Multicast.cpp - Share fetches within a cluster ---------------------===//
//
// Blocks that differ only in their place along M fetch the same tile of B. Each
// then copies a share of it, into the shared memory of all.
//
//   %y = tile.fetch %b[%k, %n] using tma      %n is free of tile.block_rank 0
//
//   %y = tile.fetch %b[%k, %n] using tma multicast [0]
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Target/Target.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_MULTICASTPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The ops whose operands may differ between blocks along `dim`.
static DenseSet<Operation *> findDependents(LaunchOp launch, unsigned dim) {
  SetVector<Operation *> dependents;
  launch.walk([&](BlockRankOp rank) {
    if (rank.getDim() == dim)
      dependents.insert(rank);
  });
  for (size_t i = 0; i < dependents.size(); ++i) {
    Operation *op = dependents[i];
    // A tile decides no index and no branch, so the search can end at one.
    auto follow = [&](Value value) {
      if (value.getType().isIntOrIndexOrFloat())
        dependents.insert_range(value.getUsers());
    };
    llvm::for_each(op->getResults(), follow);
    for (Region &region : op->getRegions())
      llvm::for_each(region.getArguments(), follow);
    if (isa<scf::YieldOp>(op))
      dependents.insert(op->getParentOp());
  }
  return {dependents.begin(), dependents.end()};
}

static void multicast(LaunchOp launch) {
  TileShape cluster = launch.getClusterShape();
  std::array dependents = {findDependents(launch, 0),
                           findDependents(launch, 1)};
  // Peers fill each other's slots, so all must make the same fetches.
  auto runsInLockstep = [&](Operation *op) {
    while ((op = op->getParentOp()) != launch)
      if (dependents[0].contains(op) || dependents[1].contains(op))
        return false;
    return true;
  };

  launch.walk([&](FetchOp fetch) {
    if (fetch.getKind() != CopyKind::Tma || !runsInLockstep(fetch))
      return;
    BufferType type =
        fetch.getBeside() ? fetch.getType().getHalf() : fetch.getType();
    int64_t lines = type.getShape()[1 - type.getContiguousDim()];
    SmallVector<int64_t> dims;
    for (int dim : {0, 1}) {
      if (cluster[dim] == 1 || dependents[dim].contains(fetch) ||
          lines % (kSwizzleLines * cluster[dim]) != 0)
        continue;
      dims.push_back(dim);
      lines /= cluster[dim];
    }
    if (!dims.empty())
      fetch.setMulticast(dims);
  });
}

namespace {
struct MulticastPass : tile::impl::MulticastPassBase<MulticastPass> {
  void runOnOperation() override {
    getOperation().walk([](LaunchOp launch) {
      if (launch.getThreads() && launch.getClusterSize() > 1)
        multicast(launch);
    });
  }
};
} // namespace
