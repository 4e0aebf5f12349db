//===- SharedSum.cpp - A loop over K that several blocks share ------------===//
//
//   %sum = scf.for %k = 0 to %K step 64 {...}
//   the epilogue of %sum
//
//   %partial = scf.for %k = %first * 64 to min(%end * 64, %K) step 64 {...}
//   tile.join %partial ... { ^bb0(%sum): the epilogue of %sum }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/SharedSum.h"

#include "mlir/IR/Matchers.h"
#include "tilegemm/Runtime/ABI.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Whether the op of `use` only adds something to it.
static bool isAddedTo(OpOperand &use) {
  if (auto mma = dyn_cast<MmaOp>(use.getOwner()))
    return &use == &mma.getAccMutable();
  auto map = dyn_cast<MapOp>(use.getOwner());
  if (!map || map.getNumResults() != 1)
    return false;
  Value element = map.getBody()->getArgument(use.getOperandNumber());
  Operation *add =
      map.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!element.hasOneUse() || *element.user_begin() != add)
    return false;
  if (auto fma = dyn_cast<math::FmaOp>(add))
    return fma.getC() == element;
  return isa<arith::AddFOp, arith::AddIOp>(add);
}

/// Whether `loop` carries a tile from zero on, and only adds to it.
static bool isSum(scf::ForOp loop, BlockArgument carried) {
  auto start = loop.getTiedLoopInit(carried)->get().getDefiningOp<FillOp>();
  if (!start || !(matchPattern(start.getValue(), m_AnyZeroFloat()) ||
                  matchPattern(start.getValue(), m_Zero())))
    return false;
  Value sum = carried;
  while (sum.hasOneUse() && isAddedTo(*sum.use_begin()))
    sum = sum.user_begin()->getResult(0);
  Type element = getElementTypeOrSelf(sum);
  return sum.hasOneUse() &&
         &*sum.use_begin() == loop.getTiedLoopYieldedValue(carried) &&
         (element.isF32() || element.isF64() || element.isInteger(32));
}

/// Whether the host can count the iterations of `loop`.
static bool hasKnownSteps(scf::ForOp loop, ForTilesOp tiles) {
  Value end = loop.getUpperBound();
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  return end.getType().isIndex() && !loop.getUnsignedCmp() &&
         isConstantIntValue(loop.getLowerBound(), 0) && step > 0 &&
         step < kPositionPitch &&
         (getConstantIntValue(end) ||
          !tiles.getRegion().isAncestor(end.getParentRegion()));
}

FailureOr<SharedSum> SharedSum::match(ForTilesOp tiles) {
  auto refuse = [](Operation *op) {
    return emitError(op->getLoc(), "illegal schedule: K can be shared only ");
  };
  auto loops = tiles.getOps<scf::ForOp>();
  if (loops.empty())
    return refuse(tiles) << "by a program with a loop over it";
  scf::ForOp loop = *loops.begin();
  if (!hasKnownSteps(loop, tiles))
    return refuse(loop) << "by a loop from 0, in constant steps, to a bound "
                           "that the host knows";
  if (loop->use_empty() || !llvm::all_equal(loop.getResultTypes()) ||
      !llvm::all_of(loop.getRegionIterArgs(),
                    [&](BlockArgument sum) { return isSum(loop, sum); }))
    return refuse(loop) << "by a loop that adds to like sums, from zero on";

  WalkResult result = tiles.getBody()->walk([&](Operation *op) -> WalkResult {
    bool isAfter =
        loop->isBeforeInBlock(tiles.getBody()->findAncestorOpInBlock(*op));
    if (isa<StoreOp>(op) && !isAfter)
      return refuse(op) << "if every store follows the loop over it";
    if (isa<MmaOp>(op) && !loop->isAncestor(op))
      return refuse(op) << "if every product is in the loop over it";
    return success();
  });
  if (result.wasInterrupted())
    return failure();
  return SharedSum(loop);
}

Int SharedSum::countSteps(ImplicitLocOpBuilder &b) {
  std::optional<int64_t> constant = getConstantIntValue(loop.getUpperBound());
  Int end = constant ? Int::index(b, *constant) : Int(b, loop.getUpperBound());
  Int one = Int::index(b, 1);
  return end.isBefore(one).select(
      one, end.ceilDiv(*getConstantIntValue(loop.getStep())));
}

JoinMemory SharedSum::allocate(ImplicitLocOpBuilder &b, Int rows,
                               Int counters) {
  auto take = [&](Value height, Value width, Type element) {
    auto matrix = memref::AllocOp::create(
        b, getAsOpFoldResult(ValueRange{height, width}), element);
    matrix.setAlignment(TILEGEMM_WORKSPACE_ALIGNMENT);
    return matrix;
  };
  auto tile = cast<RankedTensorType>(loop.getType(0));
  JoinMemory memory{
      take(rows, Int::index(b, tile.getNumElements() * loop.getNumResults()),
           tile.getElementType()),
      take(Int::index(b, 1), counters, b.getI32Type())};

  // The workspace holds anything on entry, and no block may wait for another to
  // clear it.
  constexpr TileShape kCounters = {1, 256};
  OpBuilder::InsertionGuard guard(b);
  ValueRange indices = buildTileLoop(b, memory.counters, kCounters);
  Value zeros = buildZeros(b, RankedTensorType::get(kCounters, b.getI32Type()));
  StoreOp::create(b, zeros, memory.counters, indices)
      ->getParentOfType<LaunchOp>()
      .setPrepared(true);
  return memory;
}

void SharedSum::restrict(Value first, Value end) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Int limit = Int(b, end).toIndex() * loop.getStep();
  loop.setLowerBound(Int(b, first).toIndex() * loop.getStep());
  loop.setUpperBound(
      limit.isBefore(loop.getUpperBound()).select(limit, loop.getUpperBound()));
}

void SharedSum::moveRestInto(Operation *join) {
  Block &body = join->getRegion(0).emplaceBlock();
  Block *around = join->getBlock();
  body.getOperations().splice(body.end(), around->getOperations(),
                              std::next(join->getIterator()), around->end());
  for (Value sum : loop.getResults())
    sum.replaceAllUsesExcept(body.addArgument(sum.getType(), sum.getLoc()),
                             join);
}

void SharedSum::joinCluster() {
  ImplicitLocOpBuilder b(loop.getLoc(), loop->getNextNode());
  moveRestInto(JoinClusterOp::create(b, loop.getResults()));
}

void SharedSum::join(JoinMemory memory, JoinPlace place) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop->getNextNode());
  moveRestInto(JoinOp::create(b, loop.getResults(), place.part, place.parts,
                              memory.rows, place.firstRow, memory.counters,
                              place.counter));
}
