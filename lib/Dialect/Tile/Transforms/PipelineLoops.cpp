//===- PipelineLoops.cpp - Copy ahead of the reader -----------------------===//
//
// Where the same threads fill and read a ring, the loop is skewed:
//
//   for k { produce(k); wait; mma; release }
//
//   produce(0); produce(1)
//   for k { wait pending 1; produce(k + 2); mma; release }
//
// TMA copies past the loop's end are left out. Copies by threads run on, and
// their slots are drained after the loop: they are harmless, since they check
// their bounds, and without a branch ptxas spreads them among the products.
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
  if (!isa<RingCommitOp>(op) || match.producer.size() == 1)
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

/// Whether slots are also filled for iterations past the loop's end.
static bool overruns(const RingLoop &match) {
  return cast<CopyInOp>(match.producer[1]).getKind() != CopyKind::Tma;
}

/// Fills a slot for iteration `index`.
static void produce(ImplicitLocOpBuilder &b, RingLoop &match, Int index,
                    bool afterWait) {
  auto fill = [&] {
    IRMapping mapping;
    mapping.map(match.loop.getInductionVar(), Value(index));
    for (Operation *op : llvm::concat<Operation *const>(
             match.indices.getArrayRef(), ArrayRef(match.producer)))
      if (auto acquire = dyn_cast<RingAcquireOp>(b.clone(*op, mapping)))
        acquire.setAfterWait(afterWait);
  };
  if (overruns(match))
    fill();
  else
    buildIf(b, index.isBefore(match.loop.getUpperBound()), fill);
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

  b.setInsertionPointAfter(loop);
  for (int64_t slot = 0; overruns(match) && slot < lookahead; ++slot) {
    RingWaitOp::create(b, match.wait.getResultTypes(), match.ring);
    RingReleaseOp::create(b, match.ring);
  }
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
