//===- SpecializeWarps.cpp - A warpgroup for the copies -------------------===//
//
// One thread of a new warpgroup runs the kernel's control flow with only the
// producing ends of the rings. It runs ahead as far as the rings allow, into
// the next output tile too, and gives its registers to the warps that multiply.
//
//   loops { acquire; copy_in; commit; wait; mma; release }
//
//   tile.role warps 8 registers 232 { loops { wait; mma; release } }
//   tile.role warps 4 registers 40 {
//     tile.elect { loops { acquire; copy_in; commit } }
//   }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/ControlFlow.h"
#include "Target/Resources.h"

#include "mlir/IR/Iterators.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool isProducing(Operation *op) {
  return isa<RingAcquireOp, CopyInOp, RingCommitOp>(op);
}

static bool canSpecialize(LaunchOp launch) {
  ScheduleAttr schedule = launch.getScheduleAttr();
  auto rings = launch.getOps<RingAllocOp>();
  if (!schedule ||
      schedule.getRoles().value_or(RolesKind::Uniform) == RolesKind::Uniform ||
      rings.empty() || !launch.getOps<RoleOp>().empty() ||
      llvm::any_of(rings, [](RingAllocOp ring) { return ring.getLookahead(); }))
    return false;
  // Only TMA lets a single thread copy a tile.
  return !launch
              .walk([](CopyInOp copy) {
                return WalkResult(success(copy.getKind() == CopyKind::Tma));
              })
              .wasInterrupted();
}

static void specialize(LaunchOp launch, const Target &target) {
  int64_t threads = getThreadGroup(launch).count;
  std::optional<int64_t> consumerRegisters, producerRegisters;
  if (std::optional<RegisterSplit> split = splitRegisters(target, threads)) {
    consumerRegisters = split->consumer;
    producerRegisters = split->producer;
  }
  launch.setThreads(threads + kWarpgroupThreads);

  auto b = ImplicitLocOpBuilder::atBlockEnd(launch.getLoc(), launch.getBody());
  auto consumer = RoleOp::create(b, threads / kWarpThreads, consumerRegisters);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::drop_end(*launch.getBody())))
    if (!isa<AllocOp, RingAllocOp, MBarrierAllocOp>(op))
      op.moveBefore(consumer.getBody(), consumer.getBody()->end());

  auto producer =
      RoleOp::create(b, kWarpgroupThreads / kWarpThreads, producerRegisters);
  b.setInsertionPointToStart(producer.getBody());
  IRMapping mapping;
  buildElected(b, [&] {
    cloneControlFlow(b, *consumer.getBody(), mapping, [&](Operation &op) {
      if (isProducing(&op))
        b.clone(op, mapping);
    });
  });

  consumer.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isProducing(op))
      op->erase();
  });
}

namespace {
struct SpecializeWarpsPass
    : tile::impl::SpecializeWarpsPassBase<SpecializeWarpsPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    getOperation().walk([&](LaunchOp launch) {
      if (canSpecialize(launch))
        specialize(launch, *target);
    });
  }
};
} // namespace
