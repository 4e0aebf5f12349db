//===- Prefetch.cpp - Load scales some iterations ahead -------------------===//
//
// A trip to memory takes longer than a step along K, and scales are too few to
// be worth a place in the ring. But four lanes need each, so these can load it
// for four steps at once, and four steps ahead.
//
//   for k { %s = load(k); use %s }
//
//   for k, %now = load(first + lane), %next = load(first + 4 + lane) {
//     use shuffle(%now, k % 4)
//     if k % 4 == 3 { %now = %next; %next = load(k + 5 + lane) }
//   }
//
// This is done for threads, not tiles, so that the loop carries each scale once
// and as it was loaded. Any instruction that touched it would wait for it.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Prefetch.h"

#include "Conversion/TileToThreads/ThreadBuilder.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr StringLiteral kMark = "tile.prefetch";
/// Each takes two registers.
constexpr size_t kMostLoads = 16;

namespace {
struct Load {
  Operation *op;
  int64_t spacing;
  /// `op`, after the arithmetic that it needs.
  SetVector<Operation *> slice;

  Value getResult() const { return op->getResult(0); }
};
} // namespace

void tilegemm::tile::markForPrefetch(Operation *load, int64_t spacing) {
  load->setDiscardableAttr(kMark, Builder(load).getI64IntegerAttr(spacing));
}

/// Empty if `load` needs more than arithmetic.
static SetVector<Operation *> findSlice(scf::ForOp loop, Operation *load) {
  SetVector<Operation *> slice;
  slice.insert(load);
  for (size_t i = 0; i < slice.size(); ++i) {
    SetVector<Value> inputs(llvm::from_range, slice[i]->getOperands());
    getUsedValuesDefinedAbove(slice[i]->getRegions(), inputs);
    for (Value input : inputs) {
      if (loop.isDefinedOutsideOfLoop(input) || input == loop.getInductionVar())
        continue;
      if (!input.getDefiningOp() || !isMemoryEffectFree(input.getDefiningOp()))
        return {};
      slice.insert(input.getDefiningOp());
    }
  }
  return topologicalSort(slice);
}

/// Where the loop can best afford the arithmetic of addresses: while its first
/// product runs, unless that needs what is loaded.
static Operation *findIdleTime(scf::ForOp loop, ArrayRef<Load> loads) {
  auto waits = loop.getOps<NVVM::WgmmaWaitGroupSyncOp>();
  Block *body = loop.getBody();
  if (waits.empty())
    return &body->front();
  Operation *wait = *waits.begin();
  for (const Load &load : loads)
    for (Operation *user : load.op->getUsers())
      if (body->findAncestorOpInBlock(*user)->isBeforeInBlock(wait))
        return &body->front();
  return wait;
}

/// Each lane loads for its own step, of those that begin at `index`.
static SmallVector<Value> buildLoads(ThreadBuilder &b, scf::ForOp loop,
                                     ArrayRef<Load> loads, Int index) {
  return llvm::map_to_vector(loads, [&](const Load &load) {
    Int turn = b.getThreadInBlock() / load.spacing % kSharingLanes;
    IRMapping mapping;
    mapping.map(loop.getInductionVar(),
                index + turn.toIndex() * loop.getStep());
    for (Operation *op : load.slice)
      b.clone(*op, mapping);
    return mapping.lookup(load.getResult());
  });
}

/// The bits of an element, in an i32.
static Value toWord(ThreadBuilder &b, Value element) {
  Type bits = b.getIntegerType(element.getType().getIntOrFloatBitWidth());
  return Int(b, b.bitcast(element, bits)).toI32();
}

/// The element in the `word` of the lane whose `turn` it is.
static Value buildShare(ThreadBuilder &b, const Load &load, Value word,
                        Int turn) {
  int64_t others = kWarpThreads - 1 - (kSharingLanes - 1) * load.spacing;
  Int shared = b.readLane(word, turn * load.spacing, others);
  Type type = load.getResult().getType();
  Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
  return b.bitcast(shared.to(bits), type);
}

static void prefetch(scf::ForOp loop, ArrayRef<Load> loads) {
  ThreadBuilder b(loop, OpBuilder(loop));
  auto loadAhead = [&](Value index, int64_t steps) {
    return buildLoads(b, loop, loads, Int(b, loop.getStep()) * steps + index);
  };
  SmallVector<Value> first = loadAhead(loop.getLowerBound(), 0);
  first.append(loadAhead(loop.getLowerBound(), kSharingLanes));
  size_t count = loads.size();
  for (Value &now : MutableArrayRef(first).take_front(count))
    now = toWord(b, now);
  first.push_back(b.i32(0));

  Operation *idle = findIdleTime(loop, loads);
  IRRewriter rewriter(b);
  auto advance = [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
    b.setInsertionPoint(idle);
    Int turn(b, carried.back());
    // ptxas would sink these past the product's wait, but not past a branch.
    for (auto [load, now] : llvm::zip_first(loads, carried))
      load.getResult().replaceAllUsesWith(buildShare(b, load, now, turn));

    auto keep = [&] { return SmallVector<Value>(carried.drop_back()); };
    auto refill = [&] {
      // The copies free the registers that the loads go to.
      auto values = llvm::map_to_vector(
          carried.slice(count, count), [&](Value loaded) -> Value {
            return PinOp::create(b, toWord(b, loaded));
          });
      values.append(loadAhead(loop.getInductionVar(), kSharingLanes + 1));
      return values;
    };
    SmallVector<Value> next =
        buildIfElse(b, turn.equals(kSharingLanes - 1), refill, keep);
    next.push_back((turn + 1) % kSharingLanes);
    return next;
  };
  (void)loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false, advance);
  for (const Load &load : loads)
    load.op->erase();
}

void tilegemm::tile::prefetchMarkedLoads(LaunchOp launch) {
  llvm::MapVector<Operation *, SmallVector<Load, 0>> marked;
  launch.walk([&](Operation *op) {
    Attribute spacing = op->removeDiscardableAttr(kMark);
    auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
    // Kernels count K, but not their tiles, in indices.
    if (!spacing || !loop || !loop.getInductionVar().getType().isIndex() ||
        getElementBytes(op->getResult(0).getType()) > 4)
      return;
    if (SetVector<Operation *> slice = findSlice(loop, op); !slice.empty())
      marked[loop].push_back({op, cast<IntegerAttr>(spacing).getInt(), slice});
  });
  for (auto &[loop, loads] : marked)
    if (loads.size() <= kMostLoads)
      prefetch(cast<scf::ForOp>(loop), loads);
}
