//===- AllocateShared.cpp - Place things in shared memory -----------------===//
//
//   tile.launch { tile.alloc 4 : !a; tile.mbarrier.alloc 4 ... }
//
//   tile.launch shared_bytes(65568) {
//     tile.alloc 4 at 0 : !a; tile.mbarrier.alloc 4 ... at 65536
//   }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Target/Resources.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static LogicalResult allocate(LaunchOp launch, const Target &target) {
  SmallVector<Operation *> ops;
  SmallVector<SharedAllocation> allocations;
  for (Operation &op : launch.getOps()) {
    if (auto buffers = dyn_cast<AllocOp>(op))
      allocations.push_back(SharedAllocation::buffers(
          buffers.getType(), static_cast<int64_t>(buffers.getCount())));
    else if (auto barriers = dyn_cast<MBarrierAllocOp>(op))
      allocations.push_back(SharedAllocation::mbarriers(
          static_cast<int64_t>(barriers.getCount())));
    else
      continue;
    ops.push_back(&op);
  }
  // At the thread level, the offsets are already part of the code.
  if (ops.empty() && launch.getSharedBytes())
    return success();

  int64_t bytes = placeInSharedMemory(allocations);
  if (bytes > target.sharedBytes)
    return emitError(launch.getLoc(), "the kernel needs ")
           << bytes << " bytes of shared memory; " << target.name << " has "
           << target.sharedBytes << "; try fewer stages or smaller tiles";
  launch.setSharedBytes(bytes);
  for (auto [op, allocation] : llvm::zip_equal(ops, allocations))
    TypeSwitch<Operation *>(op).Case<AllocOp, MBarrierAllocOp>(
        [&](auto alloc) { alloc.setOffset(allocation.offset); });
  return success();
}

namespace {
struct AllocateSharedPass
    : tile::impl::AllocateSharedPassBase<AllocateSharedPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    WalkResult result = getOperation().walk([&](LaunchOp launch) {
      return WalkResult(
          failure(launch.getThreads() && failed(allocate(launch, *target))));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
