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
#include "Target/Resources.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SPECIALIZEWARPSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }

static bool isProducing(Operation *op) {
  return isa<RingAcquireOp, CopyInOp, RingCommitOp>(op);
}

static SmallVector<Value> scalarsOf(ValueRange values) {
  return llvm::filter_to_vector(
      values, [](Value value) { return isScalar(value.getType()); });
}

/// Clones the producing ops of `block`, with all control flow and scalar
/// arithmetic; no scalar depends on a tile. What is not needed dies later.
static void cloneProducer(ImplicitLocOpBuilder &b, Block &block,
                          IRMapping &mapping) {
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(scalarsOf(values), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  };
  auto cloneBody = [&](Block &body) {
    cloneProducer(b, body, mapping);
    return lookUp(body.getTerminator()->getOperands());
  };

  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      SmallVector<Value> operands = lookUp(loop.getOperands());
      auto clone = scf::ForOp::create(
          b, loop.getLoc(), operands[0], operands[1], operands[2],
          ValueRange(operands).drop_front(3),
          [&](OpBuilder &, Location, Value index, ValueRange carried) {
            mapping.map(loop.getInductionVar(), index);
            mapping.map(scalarsOf(loop.getRegionIterArgs()), carried);
            scf::YieldOp::create(b, cloneBody(*loop.getBody()));
          },
          loop.getUnsignedCmp());
      mapping.map(scalarsOf(loop.getResults()), clone.getResults());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      ValueRange results = buildIfElse(
          b, mapping.lookupOrDefault(branch.getCondition()),
          [&] { return cloneBody(*branch.thenBlock()); },
          [&] {
            return branch.elseBlock() ? cloneBody(*branch.elseBlock())
                                      : SmallVector<Value>();
          });
      mapping.map(scalarsOf(branch.getResults()), results);
    } else if (isProducing(&op) ||
               (op.getNumResults() != 0 &&
                llvm::all_of(op.getResultTypes(), isScalar))) {
      b.clone(op, mapping);
    }
  }
}

static bool canSpecialize(LaunchOp launch) {
  ScheduleAttr schedule = launch.getScheduleAttr();
  auto rings = launch.getOps<RingAllocOp>();
  if (!schedule || schedule.getRoles() != RolesKind::Specialized ||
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
  buildElected(b, [&] { cloneProducer(b, *consumer.getBody(), mapping); });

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
