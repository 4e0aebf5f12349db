//===- OverlapMma.cpp - Multiply while waiting for a slot -----------------===//
//
// Tensor cores should not idle between two slots. An asynchronous product is
// left in flight, so its slot is released an iteration later:
//
//   for { wait; mma; release }
//
//   for { wait; mma async; mma_wait pending 1; release, unless first }
//   mma_wait pending 0; release
//
// Nor should they idle between two teams, so the turn is passed while the last
// product is in flight.
//
// Where threads add up the products, as for fp8, they add one while the next
// runs. ptxas serialises that if a product is in flight from one iteration to
// the next, so an iteration does two steps:
//
//   for { wait; mma; release; add }
//
//   for { wait; mma async 0; wait; mma async 1
//         mma_wait 0; release; add 0; mma_wait 1; release; add 1 }
//   the original loop, if a step remains
//
// Where threads read the operands, they stay a step ahead of the products,
// from one slot into the next:
//
//   for { wait; read 0; mma 0; read 1; release; mma 1 }
//
//   wait; read 0
//   for { read 1; mma 0; release; wait; read 0; mma 1 }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Registers.h"
#include "Target/Resources.h"

#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_OVERLAPMMAPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// The reading end of a ring, once in each iteration of a loop.
struct Reader {
  scf::ForOp loop;
  RingWaitOp wait;
  RingReleaseOp release;
};
} // namespace

static std::optional<Reader> matchReader(scf::ForOp loop) {
  auto waits = loop.getOps<RingWaitOp>();
  auto releases = loop.getOps<RingReleaseOp>();
  if (!llvm::hasSingleElement(waits) || !llvm::hasSingleElement(releases) ||
      loop.getUnsignedCmp() || loop.getNumResults() == 0)
    return std::nullopt;
  Reader reader{loop, *waits.begin(), *releases.begin()};
  if (reader.wait.getRing() != reader.release.getRing() ||
      !reader.wait->isBeforeInBlock(reader.release) || reader.wait->use_empty())
    return std::nullopt;
  return reader;
}

static Value hasIterations(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  return Int(b, loop.getLowerBound()).isBefore(loop.getUpperBound());
}

//===----------------------------------------------------------------------===//
// Asynchronous products
//===----------------------------------------------------------------------===//

/// Takes the first step out of `loop`. Its products then start from zeros,
/// which spares the threads clearing the sums.
static void peelFirstStep(scf::ForOp loop) {
  if (!llvm::all_of(loop.getInitArgs(), isZeros))
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Value> zeros(loop.getInitArgs());
  auto buildStep = [&] {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), loop.getLowerBound());
    mapping.map(loop.getRegionIterArgs(), zeros);
    for (Operation &op : loop.getBody()->without_terminator())
      b.clone(op, mapping);
    return llvm::map_to_vector(loop.getYieldedValues(), [&](Value sum) {
      return mapping.lookupOrDefault(sum);
    });
  };
  loop.getInitArgsMutable().assign(
      buildIfElse(b, hasIterations(b, loop), buildStep, [&] { return zeros; }));
  loop.setLowerBound(Int(b, loop.getLowerBound()) + loop.getStep());
}

static void overlapAsync(Reader reader) {
  auto [loop, wait, release] = reader;
  auto ring = wait.getRing().getDefiningOp<RingAllocOp>();
  if (std::cmp_greater(ring.getLookahead() + 2, ring.getType().getSlots()))
    return;
  // Groups end in order, so the loop must hold no product but these.
  SmallVector<MmaOp> products;
  loop.walk([&](MmaOp mma) { products.push_back(mma); });
  SmallVector<Value> sums;
  for (MmaOp mma : products) {
    sums.push_back(getAccumulatedResult(mma));
    if (!sums.back() || mma->getParentOp() != loop ||
        mma.getA().getDefiningOp() != wait ||
        mma.getB().getDefiningOp() != wait)
      return;
  }

  for (MmaOp mma : products)
    mma.setAsync(true);
  ImplicitLocOpBuilder b(release.getLoc(), release);
  MmaWaitOp::create(b, TypeRange(), ValueRange(), products.size());
  buildIf(b, Int(b, loop.getLowerBound()).isBefore(loop.getInductionVar()),
          [&] { b.clone(*release); });

  Operation *next = loop->getNextNode();
  b.setInsertionPointAfter(isa_and_present<TurnPassOp>(next) ? next : loop);
  auto done = MmaWaitOp::create(b, TypeRange(ValueRange(sums)), sums, 0);
  for (auto [sum, result] : llvm::zip_equal(sums, done.getResults()))
    sum.replaceAllUsesExcept(result, done);
  buildIf(b, hasIterations(b, loop), [&] { b.clone(*release); });
  release.erase();
  if (loop->getParentOfType<RoleOp>())
    peelFirstStep(loop);
}

//===----------------------------------------------------------------------===//
// Products that threads add up
//===----------------------------------------------------------------------===//

/// Whether each step multiplies its slot into sums that start afresh.
static bool hasPartialSums(Reader reader) {
  auto [loop, wait, release] = reader;
  return llvm::all_of(loop.getBody()->without_terminator(), [&](Operation &op) {
    if (auto mma = dyn_cast<MmaOp>(op))
      return mma.getA().getDefiningOp() == wait &&
             mma.getB().getDefiningOp() == wait &&
             mma.getAcc().getDefiningOp<FillOp>() && !mma.getAsync();
    if (release->isBeforeInBlock(&op))
      return isPure(&op) || isa<RepeatOp>(op);
    return isa<RingWaitOp, RingReleaseOp, FillOp, arith::ConstantOp>(op) &&
           llvm::none_of(op.getOperands(), [&](Value operand) {
             return llvm::is_contained(loop.getBody()->getArguments(), operand);
           });
  });
}

/// Whether the threads have registers for the products of two steps.
static bool hasRoomForTwoSteps(scf::ForOp loop) {
  constexpr int64_t kWorkingRegisters = 32;
  auto role = loop->getParentOfType<RoleOp>();
  if (!role)
    return false;
  auto countValues = [](Type type) -> int64_t {
    auto tile = dyn_cast<RankedTensorType>(type);
    return tile && tile.getEncoding() ? getFragment(tile).values().size() : 1;
  };
  int64_t needed = kWorkingRegisters;
  for (Type type : loop.getResultTypes())
    needed += countValues(type);
  for (MmaOp mma : loop.getOps<MmaOp>())
    needed += 2 * countValues(mma.getType());
  // A scale has an address too, and is loaded ahead.
  constexpr int64_t kPerScale = 6;
  for (RepeatOp repeat : loop.getOps<RepeatOp>())
    needed += 2 * kPerScale * countRegisters(repeat);
  return std::cmp_less_equal(needed,
                             role.getRegisters().value_or(getRegistersAtLaunch(
                                 getThreadGroup(role.getParentOp()).count)));
}

/// Builds the part of a step that starts its products, and gives them.
static SmallVector<Value> startStep(ImplicitLocOpBuilder &b, Reader reader) {
  IRMapping mapping;
  SmallVector<Value> products;
  for (Operation &op : llvm::make_range(reader.loop.getBody()->begin(),
                                        reader.release->getIterator())) {
    if (auto mma = dyn_cast<MmaOp>(b.clone(op, mapping))) {
      mma.setAsync(true);
      products.push_back(mma);
    }
  }
  return products;
}

/// Builds the rest of the step at `index`, and gives the new totals.
static SmallVector<Value> finishStep(ImplicitLocOpBuilder &b, Reader reader,
                                     Value index, ValueRange products,
                                     ValueRange totals, bool isLast) {
  scf::ForOp loop = reader.loop;
  auto done = MmaWaitOp::create(b, products.getTypes(), products,
                                isLast ? 0 : products.size());
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), index);
  mapping.map(loop.getRegionIterArgs(), totals);
  for (auto [mma, result] :
       llvm::zip_equal(loop.getOps<MmaOp>(), done.getResults()))
    mapping.map(mma.getResult(), result);
  for (Operation &op : loop.getBody()->without_terminator())
    if (!isa<RingWaitOp, MmaOp>(op))
      b.clone(op, mapping);
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
    return mapping.lookupOrDefault(value);
  });
}

/// Builds `count` steps from the one at `index`, and gives the new totals.
static SmallVector<Value> buildOverlappedSteps(ImplicitLocOpBuilder &b,
                                               Reader reader, Int index,
                                               int64_t count,
                                               SmallVector<Value> totals) {
  SmallVector<Value> current = startStep(b, reader);
  for (int64_t i : llvm::seq(count)) {
    bool isLast = i + 1 == count;
    SmallVector<Value> next;
    if (!isLast)
      next = startStep(b, reader);
    totals = finishStep(b, reader, index + Int(b, reader.loop.getStep()) * i,
                        current, totals, isLast);
    current = std::move(next);
  }
  return totals;
}

/// Loads that were started early for what follows `loop` give up their
/// registers.
static void sinkLoadsBelow(scf::ForOp loop) {
  Block *block = loop->getBlock();
  auto loads = llvm::to_vector(block->getOps<LoadOp>());
  for (LoadOp load : llvm::reverse(loads))
    if (load->isBeforeInBlock(loop) &&
        llvm::all_of(load->getUsers(), [&](Operation *user) {
          return loop->isBeforeInBlock(block->findAncestorOpInBlock(*user));
        }))
      load->moveAfter(loop);
}

static void overlapPartialSums(Reader reader) {
  scf::ForOp loop = reader.loop;
  // A loop that starts from another's totals is what remains of that one.
  bool isRemainder = llvm::any_of(loop.getInitArgs(), [](Value total) {
    return total.getDefiningOp<scf::ForOp>();
  });
  if (isRemainder || reader.wait.getRing().getType().getSlots() < 2 ||
      !hasRoomForTwoSteps(loop))
    return;
  sinkLoadsBelow(loop);

  // With more, ptxas starts a third product before the first is added, and
  // spills.
  constexpr int64_t kStepsTogether = 2;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int first(b, loop.getLowerBound()), step(b, loop.getStep());
  Int stride = step * kStepsTogether;
  // The last step need only start before the bound.
  Int span = Int(b, loop.getUpperBound()) - first + step - 1;
  Int rest = Int(b, hasIterations(b, loop))
                 .select(first + span / stride * stride, first);
  auto groups = scf::ForOp::create(
      b, first, rest, stride, loop.getInitArgs(),
      [&](OpBuilder &, Location, Value index, ValueRange totals) {
        scf::YieldOp::create(b, buildOverlappedSteps(b, reader, Int(b, index),
                                                     kStepsTogether, totals));
      });
  loop.setLowerBound(rest);
  loop.getInitArgsMutable().assign(groups.getResults());
}

//===----------------------------------------------------------------------===//
// Products on registers
//===----------------------------------------------------------------------===//

/// The wait, and the reads before the first product.
static SmallVector<Operation *> getHead(RingWaitOp wait) {
  SmallVector<Operation *> head = {wait};
  for (Operation *op = wait; op && !isa<MmaOp>(op); op = op->getNextNode())
    if (isa<ReadOp>(op) && op->getOperand(0).getDefiningOp() == wait)
      head.push_back(op);
  return head;
}

static SmallVector<Value> cloneHead(ImplicitLocOpBuilder &b,
                                    ArrayRef<Operation *> head) {
  IRMapping mapping;
  SmallVector<Value> results;
  for (Operation *op : head)
    llvm::append_range(results, b.clone(*op, mapping)->getResults());
  return results;
}

/// Puts `loop` under an `scf.if` that it has an iteration.
static void guardLoop(scf::ForOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto guard =
      scf::IfOp::create(b, loop.getResultTypes(), hasIterations(b, loop), true);
  loop.replaceAllUsesWith(guard.getResults());
  b.setInsertionPointToEnd(guard.elseBlock());
  scf::YieldOp::create(b, loop.getInitArgs());
  b.setInsertionPointToEnd(guard.thenBlock());
  loop->moveBefore(scf::YieldOp::create(b, loop.getResults()));
}

/// The wait that drains a slot right after `loop`, if its producer overruns.
static RingWaitOp findDrain(scf::ForOp loop, Value ring) {
  auto drain = dyn_cast_if_present<RingWaitOp>(loop->getNextNode());
  return drain && drain.getRing() == ring && drain->use_empty() ? drain
                                                                : nullptr;
}

/// The head for the next iteration, if there is one.
static SmallVector<Value> cloneHeadUnlessLast(ImplicitLocOpBuilder &b,
                                              scf::ForOp loop,
                                              ArrayRef<Operation *> head,
                                              ValueRange current) {
  Int following = Int(b, loop.getInductionVar()) + loop.getStep();
  return buildIfElse(
      b, following.isBefore(loop.getUpperBound()),
      [&] { return cloneHead(b, head); },
      // Nothing uses these; zeros at least keep no registers alive.
      [&] {
        return llvm::map_to_vector(current, [&](Value value) {
          return isa<BufferType>(value.getType())
                     ? value
                     : buildZeros(b, value.getType());
        });
      });
}

/// Starts each step's reads before the previous step's product, and spreads the
/// loop's copies between the steps. ptxas cannot do either by itself: it takes
/// any copy for a write to what the reads want.
static void interleave(Reader reader) {
  SmallVector<Operation *> products, copies;
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           reader.wait->getIterator(), reader.release->getIterator()))) {
    if (isa<MmaOp>(op))
      products.push_back(&op);
    else if (isa<CopyInOp, RingCommitOp>(op))
      copies.push_back(&op);
    else if (isa<ReadOp>(op) && !products.empty() &&
             op.getOperand(0).getDefiningOp() == reader.wait)
      op.moveBefore(products.back());
  }
  for (auto [index, copy] : llvm::enumerate(copies))
    if (!products.empty() && copy->isBeforeInBlock(products.front()))
      copy->moveBefore(products[std::min(index, products.size() - 1)]);
}

static void readAhead(Reader reader) {
  auto [loop, wait, release] = reader;
  SmallVector<Operation *> head = getHead(wait);
  // The next slot must be on its way before this one is released.
  auto ring = wait.getRing().getDefiningOp<RingAllocOp>();
  bool isFilledAhead =
      ring.getLookahead() != 0 ||
      (wait->getParentOfType<RoleOp>() && loop.getOps<RingAcquireOp>().empty());
  if (head.size() == 1 || !isFilledAhead)
    return;
  SmallVector<Value> current;
  for (Operation *op : head)
    llvm::append_range(current, op->getResults());

  interleave(reader);

  // With a drain there is always a next slot, and the loop takes over its wait.
  RingWaitOp drain = findDrain(loop, ring);
  if (!drain)
    guardLoop(loop);
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<Value> first = cloneHead(b, head);
  b.setInsertionPointAfter(release);
  SmallVector<Value> next =
      drain ? cloneHead(b, head) : cloneHeadUnlessLast(b, loop, head, current);
  if (drain)
    drain.erase();

  IRRewriter rewriter(b);
  (void)loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
        for (auto [value, argument] : llvm::zip_equal(current, carried))
          value.replaceAllUsesWith(argument);
        return next;
      });
  for (Operation *op : head)
    op->erase();
}

namespace {
struct OverlapMmaPass : tile::impl::OverlapMmaPassBase<OverlapMmaPass> {
  void runOnOperation() override {
    SmallVector<Reader> readers;
    getOperation().walk([&](scf::ForOp loop) {
      if (std::optional<Reader> reader = matchReader(loop))
        readers.push_back(*reader);
    });
    for (Reader reader : readers) {
      auto users = reader.wait->getUsers();
      if (hasPartialSums(reader))
        overlapPartialSums(reader);
      else if (llvm::all_of(users, llvm::IsaPred<MmaOp>))
        overlapAsync(reader);
      else if (llvm::all_of(users, llvm::IsaPred<ReadOp>))
        readAhead(reader);
    }
  }
};
} // namespace
