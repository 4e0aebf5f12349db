//===- PipelineLoops.cpp - Copy ahead of the reader -----------------------===//
//
// Where the same threads fill and read a ring, the loop is skewed:
//
//   for k { produce(k); wait; mma; release }
//
//   produce(0); produce(1)
//   for k { wait pending 1; produce(k + 2); mma; release }
//
// A copy past the loop's end becomes a `tile.ring.skip`.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_PIPELINELOOPSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// The two ends of a ring in one loop body.
struct RingLoop {
  scf::ForOp loop;
  RingAllocOp ring;
  RingWaitOp wait;
  /// From the acquire to the commit.
  SmallVector<Operation *> producer;
  /// The arithmetic in the loop that the producer needs, in program order.
  SetVector<Operation *> indices;
};
} // namespace

/// Collects what computes `value`; fails if it depends on a carried value.
static LogicalResult collectIndices(Value value, RingLoop &match) {
  if (value == match.loop.getInductionVar() ||
      match.loop.isDefinedOutsideOfLoop(value))
    return success();
  Operation *op = value.getDefiningOp();
  if (match.indices.contains(op))
    return success();
  if (!op || !isPure(op) || op->getNumRegions() != 0)
    return failure();
  for (Value operand : op->getOperands())
    if (failed(collectIndices(operand, match)))
      return failure();
  match.indices.insert(op);
  return success();
}

static std::optional<RingLoop> matchRingLoop(RingAcquireOp acquire) {
  RingLoop match;
  match.loop = dyn_cast<scf::ForOp>(acquire->getParentOp());
  match.ring = acquire.getRing().getDefiningOp<RingAllocOp>();
  if (!match.loop || match.loop.getUnsignedCmp() || match.ring.getLookahead())
    return std::nullopt;

  match.producer = {acquire};
  Operation *op = acquire->getNextNode();
  for (; isa<CopyInOp>(op); op = op->getNextNode()) {
    match.producer.push_back(op);
    for (Value index : cast<CopyInOp>(op).getIndices())
      if (failed(collectIndices(index, match)))
        return std::nullopt;
  }
  if (!isa<RingCommitOp>(op))
    return std::nullopt;
  match.producer.push_back(op);
  match.wait = dyn_cast<RingWaitOp>(op->getNextNode());
  if (!match.wait || match.wait.getRing() != acquire.getRing())
    return std::nullopt;
  return match;
}

/// How many slots the reader holds: two, if its products may be overlapped.
static int64_t getHeldSlots(RingWaitOp wait) {
  bool async = llvm::any_of(wait->getUsers(), llvm::IsaPred<MmaOp>);
  return async ? 2 : 1;
}

/// Fills a slot for iteration `index`, if the loop has one.
static void produce(ImplicitLocOpBuilder &b, RingLoop &match, Int index,
                    bool afterWait) {
  buildIfElse(
      b, index.isBefore(match.loop.getUpperBound()),
      [&] {
        IRMapping mapping;
        mapping.map(match.loop.getInductionVar(), Value(index));
        for (Operation *op : llvm::concat<Operation *const>(
                 match.indices.getArrayRef(), ArrayRef(match.producer)))
          if (auto acquire = dyn_cast<RingAcquireOp>(b.clone(*op, mapping)))
            acquire.setAfterWait(afterWait);
        return SmallVector<Value>();
      },
      [&] {
        RingSkipOp::create(b, match.ring);
        return SmallVector<Value>();
      });
}

static void skew(RingLoop &match) {
  int64_t lookahead =
      match.ring.getType().getSlots() - getHeldSlots(match.wait);
  if (lookahead < 1)
    return;
  match.ring.setLookahead(lookahead);

  scf::ForOp loop = match.loop;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int step(b, loop.getStep());
  for (int64_t ahead : llvm::seq(lookahead))
    produce(b, match, step * ahead + loop.getLowerBound(), ahead != 0);

  match.wait.setPending(lookahead - 1);
  b.setInsertionPointAfter(match.wait);
  produce(b, match, step * lookahead + loop.getInductionVar(), true);
  for (Operation *op : llvm::reverse(match.producer))
    op->erase();
}

namespace {
struct PipelineLoopsPass
    : tile::impl::PipelineLoopsPassBase<PipelineLoopsPass> {
  void runOnOperation() override {
    SmallVector<RingLoop> matches;
    getOperation().walk([&](RingAcquireOp acquire) {
      if (std::optional<RingLoop> match = matchRingLoop(acquire))
        matches.push_back(*match);
    });
    llvm::for_each(matches, skew);
  }
};
} // namespace
