//===- HintEviction.cpp - What leaves L2 first ----------------------------===//
//
// A matrix that is touched once should not push out of L2 one that is read
// again. The schedule's `evict` names it; here, `evict = b`:
//
//   tile.copy_in %b[%k, %n], %to using tma
//
//   tile.copy_in %b[%k, %n], %to using tma evict_first
//
// An operand's copies include those of what its prologue reads.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_HINTEVICTIONPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Hints the copies that fill `buffer`, which is a result of `wait`.
static void hintCopiesInto(RingWaitOp wait, OpResult buffer) {
  for (Operation *user : wait.getRing().getUsers()) {
    if (!isa<RingAcquireOp>(user))
      continue;
    for (Operation *op : user->getResult(buffer.getResultNumber()).getUsers())
      if (auto copy = dyn_cast<CopyInOp>(op);
          copy && copy.getKind() == CopyKind::Tma)
        copy.setEvictFirst(true);
  }
}

/// Hints the copies from which an operand of a product comes.
static void hintSources(Value operand) {
  SetVector<Value> sources;
  sources.insert(operand);
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (isa_and_present<ReadOp, SliceOp, MapOp, UnpackOp>(op))
      sources.insert_range(op->getOperands());
    else if (auto wait = dyn_cast_if_present<RingWaitOp>(op))
      hintCopiesInto(wait, cast<OpResult>(sources[i]));
  }
}

static void hintEviction(LaunchOp launch, EvictKind evict) {
  launch.walk([&](MmaOp mma) {
    if (evict == EvictKind::A || evict == EvictKind::Both)
      hintSources(mma.getA());
    if (evict == EvictKind::B || evict == EvictKind::Both)
      hintSources(mma.getB());
  });
  if (evict == EvictKind::Results)
    launch.walk([](CopyOutOp copy) { copy.setEvictFirst(true); });
}

namespace {
struct HintEvictionPass : tile::impl::HintEvictionPassBase<HintEvictionPass> {
  void runOnOperation() override {
    getOperation().walk([](LaunchOp launch) {
      if (ScheduleAttr schedule = launch.getScheduleAttr())
        hintEviction(launch, schedule.getEvict().value_or(EvictKind::None));
    });
  }
};
} // namespace
