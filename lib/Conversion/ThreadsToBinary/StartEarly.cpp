//===- StartEarly.cpp - Prepare while the previous kernel ends ------------===//
//
// With `start = dependent`, all that needs no global memory can happen while
// the kernel ahead in the stream still runs:
//
//   tile.launch { initialise mbarriers; copy and multiply }
//
//   tile.launch {
//     nvvm.prefetch tensormap, for each map         also with start = prefetch
//     initialise mbarriers
//     nvvm.griddepcontrol wait
//     nvvm.griddepcontrol launch_dependents         not with start = exclusive
//     copy and multiply
//   }
//
// Every thread waits, and for writes too, so nothing need be known of the
// earlier kernel. The next one is let in only after that wait: it may then take
// all but this kernel to have ended, as after an ordinary launch. A producer
// waits inside its branch, once it has worked out what to load first.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/TileToThreads/ThreadBuilder.h"

#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringMap.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_STARTEARLYPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool mayPointToGlobalMemory(Value value) {
  if (auto pointer = dyn_cast<LLVM::LLVMPointerType>(value.getType()))
    return !llvm::is_contained({kSharedSpace, kClusterSpace},
                               pointer.getAddressSpace());
  return isa<BaseMemRefType>(value.getType()) &&
         !value.getDefiningOp<memref::AllocaOp>();
}

static bool mayTouchGlobalMemory(Operation &root) {
  WalkResult result = root.walk([](Operation *op) {
    return WalkResult(
        failure(llvm::any_of(op->getOperands(), mayPointToGlobalMemory) &&
                !isMemoryEffectFree(op)));
  });
  return result.wasInterrupted();
}

/// The loop in which the first loads by TMA are issued; or null.
static scf::ForOp findLoads(LaunchOp launch) {
  scf::ForOp loop;
  launch.walk([&](NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp load) {
    loop = dyn_cast<scf::ForOp>(load->getParentOp());
    return WalkResult::interrupt();
  });
  return loop;
}

/// Waits before the first access in `block`. On the way to `loads`, whose
/// latency all threads feel, that is as late as can be.
static void waitBeforeAccesses(Block &block, scf::ForOp loads,
                               StartKind start) {
  auto accesses = llvm::make_filter_range(block, mayTouchGlobalMemory);
  if (accesses.empty())
    return;
  Operation &first = *accesses.begin();
  if (loads && first.isProperAncestor(loads) &&
      llvm::hasSingleElement(accesses)) {
    for (Region &region : first.getRegions())
      for (Block &inner : region)
        waitBeforeAccesses(inner, loads, start);
    return;
  }
  ImplicitLocOpBuilder b(first.getLoc(), &first);
  NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::wait);
  if (start == StartKind::Dependent)
    NVVM::GriddepcontrolOp::create(b,
                                   NVVM::GridDepActionKind::launch_dependents);
}

static void waitForEarlierKernel(LaunchOp launch, StartKind start) {
  Block &body = *launch.getBody();
  scf::ForOp loads = findLoads(launch);
  waitBeforeAccesses(body, loads, start);
  if (!body.getOps<NVVM::GriddepcontrolOp>().empty())
    return;
  // A kernel that finds nothing to do must not end before the earlier one. If
  // it waited at its end, ptxas would take uniform registers from the producer.
  auto b = ImplicitLocOpBuilder::atBlockBegin(launch.getLoc(), &body);
  if (loads)
    b.setInsertionPoint(body.findAncestorOpInBlock(*loads));
  Int thread(b, NVVM::ThreadIdXOp::create(b, b.getI32Type()));
  buildIf(b, thread < kWarpThreads, [&] {
    NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::wait);
  });
}

/// The maps are parameters of the kernel, which no earlier one can write.
static void prefetchTensorMaps(LaunchOp launch) {
  SetVector<Value> maps;
  getUsedValuesDefinedAbove(launch.getRegion(), maps);
  maps.remove_if(
      [](Value value) { return !value.getDefiningOp<TensorMapOp>(); });
  if (maps.empty())
    return;
  // The first thread is busy with the mbarriers.
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(launch.getLoc(), launch.getBody());
  Int thread(b, NVVM::ThreadIdXOp::create(b, b.getI32Type()));
  buildIf(b, thread.equals(getThreadGroup(launch).count - 1), [&] {
    for (Value map : maps)
      NVVM::PrefetchOp::create(b, /*cacheLevel=*/nullptr,
                               /*evictPriority=*/nullptr, map,
                               /*predicate=*/Value(), /*tensormap=*/true);
  });
}

/// Whether `launch` is code for threads that this pass has not seen.
static bool canStartEarly(LaunchOp launch) {
  WalkResult result = launch.getBody()->walk([](Operation *op) {
    return WalkResult(failure(
        isa<NVVM::PrefetchOp, NVVM::GriddepcontrolOp, RoleOp, ElectOp>(op)));
  });
  return launch.getSharedBytes() && !result.wasInterrupted();
}

static StartKind getStart(ScheduleAttr schedule) {
  return schedule.getStart().value_or(StartKind::Plain);
}

static StringRef getFunctionName(LaunchOp launch) {
  auto function = launch->getParentOfType<func::FuncOp>();
  return function ? getOriginalName(function) : "";
}

namespace {
struct StartEarlyPass : tile::impl::StartEarlyPassBase<StartEarlyPass> {
  void runOnOperation() override {
    // A kernel with no schedule starts as the products of its function do.
    llvm::StringMap<StartKind> earliest;
    getOperation().walk([&](LaunchOp launch) {
      if (ScheduleAttr schedule = launch.getScheduleAttr()) {
        StartKind &start = earliest[getFunctionName(launch)];
        start = std::max(start, getStart(schedule));
      }
    });
    getOperation().walk([&](LaunchOp launch) {
      ScheduleAttr schedule = launch.getScheduleAttr();
      StartKind start = schedule ? getStart(schedule)
                                 : earliest.lookup(getFunctionName(launch));
      if (start == StartKind::Plain || !canStartEarly(launch))
        return;
      if (start != StartKind::Prefetch)
        waitForEarlierKernel(launch, start);
      prefetchTensorMaps(launch);
    });
  }
};
} // namespace
