//===- HoistLoads.cpp - Start the epilogue's loads early ------------------===//
//
// A load waits for memory only where its tile is first used. So each moves up
// as far as there are registers for it: above the loop over K, or else to where
// an earlier subtile has given up its own.
//
//   for {...}; load 0; map 0; store 0; load 1; map 1; store 1
//
//   load 0; for {...}; map 0; load 1; store 0; map 1; store 1
//
// No store is in the way, since a kernel does not load what it has stored.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Describe.h"
#include "Dialect/Tile/Transforms/Registers.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_HOISTLOADSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// For addresses, counters and what a map has in flight.
constexpr int64_t kWorkingRegisters = 56;
/// A map has more in flight if it waits for special functions.
constexpr int64_t kSlowRegisters = 16;
/// More loads of single elements than this would spill their addresses.
constexpr int64_t kMostNarrowLoads = 8;

/// The registers that are free again once `map` is done with its subtile.
static int64_t countFreedRegisters(MapOp map) {
  int64_t freed = 0;
  for (Value input : map.getInputs())
    if (isa_and_present<SliceOp, LoadOp, ReadOp>(input.getDefiningOp()) &&
        input.hasOneUse())
      freed += countRegisters(input);
  return freed;
}

/// Moves `op` above `point`, with the arithmetic for its indices, if it can.
static LogicalResult moveAbove(Operation *op, Operation *point) {
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    if (source && source->getBlock() == point->getBlock() &&
        !source->isBeforeInBlock(point) &&
        (source == point || !isPure(source) || source->getNumRegions() != 0 ||
         failed(moveAbove(source, point))))
      return failure();
  }
  op->moveBefore(point);
  return success();
}

/// Hoists the loads between `loop` and the next loop.
static void hoistLoadsAfter(scf::ForOp loop) {
  struct Point {
    Operation *op;
    /// The registers that have become available above `op`, in all.
    int64_t registers;
  };
  bool isSlow = llvm::any_of(loop->getBlock()->getOps<MapOp>(), [](MapOp map) {
    return llvm::any_of(*map.getBody(), isSpecialFunction);
  });
  int64_t spare = countSpareRegisters(loop) - kWorkingRegisters -
                  (isSlow ? kSlowRegisters : 0);
  SmallVector<Point> points = {{loop, std::max<int64_t>(spare, 0)}};
  int64_t available = points.front().registers, needed = 0;
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           std::next(loop->getIterator()), loop->getBlock()->end()))) {
    if (isa<scf::ForOp>(op))
      return;
    if (auto map = dyn_cast<MapOp>(op))
      available += countFreedRegisters(map);
    // A staged store counts from its copy, past a barrier, or ptxas would start
    // the loads before the map has freed anything.
    if (isa<StoreOp, ElectOp>(op))
      points.push_back({&op, available});
    if (auto load = dyn_cast<LoadOp>(op)) {
      if (countRegisters(load) > kMostNarrowLoads &&
          !getAlignedDim(load.getMatrix(), load.getIndices()))
        return;
      needed += countRegisters(load);
      for (Point point : points)
        if (point.registers >= needed && succeeded(moveAbove(load, point.op)))
          break;
    }
  }
}

namespace {
struct HoistLoadsPass : tile::impl::HoistLoadsPassBase<HoistLoadsPass> {
  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      auto launch = loop->getParentOfType<LaunchOp>();
      if (launch && launch.getThreads() && !launch.getSharedBytes() &&
          loop.getNumResults() != 0)
        loops.push_back(loop);
    });
    llvm::for_each(loops, hoistLoadsAfter);
  }
};
} // namespace
