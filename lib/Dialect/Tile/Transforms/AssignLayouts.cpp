//===- AssignLayouts.cpp - Spread each tile over the threads --------------===//
//
//   %sum = tile.mma ... -> tensor<128x256xf32>
//
//   %sum = tile.mma ... -> tensor<128x256xf32, #fragment>
//
// There is no search. Tiles that meet in a map, loop or join form a class with
// one fragment. A class takes the fragment of the first product or reduction
// that it touches, or else one that suits its memory accesses. Where a later op
// wants another, a `tile.convert` stays.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Prologues.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <numeric>

namespace tilegemm::tile {
#define GEN_PASS_DEF_ASSIGNLAYOUTSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool lacksFragment(Value value) {
  auto tile = dyn_cast<RankedTensorType>(value.getType());
  return tile && !tile.getEncoding();
}

namespace {
class Assignment {
public:
  explicit Assignment(LaunchOp launch)
      : launch(launch), threads(getThreadGroup(launch).count) {}

  LogicalResult run();

private:
  void formClasses();
  /// The fragment of `tile`'s class, which is `preferred` if it had none.
  Fragment settle(Value tile, const Fragment &preferred);
  /// The same, with a default that suits the accesses in the class.
  Fragment settle(Value tile);
  /// Gives an operand or result `fragment`, converting it if its class differs.
  void require(OpOperand &operand, const Fragment &fragment);
  void provide(Value result, const Fragment &fragment);

  LaunchOp launch;
  int64_t threads;
  llvm::EquivalenceClasses<Value> classes;
  DenseMap<Value, Fragment> fragments;
};
} // namespace

void Assignment::formClasses() {
  auto unite = [&](ValueRange values) {
    for (Value value : values)
      if (isa<RankedTensorType>(value.getType()))
        classes.unionSets(values.front(), value);
  };
  launch.walk([&](Operation *op) {
    if (isa<MapOp>(op))
      unite(llvm::to_vector(llvm::concat<Value>(ValueRange(op->getOperands()),
                                                ValueRange(op->getResults()))));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      for (auto [init, carried, result] : llvm::zip_equal(
               loop.getInitArgs(), loop.getRegionIterArgs(), loop.getResults()))
        unite({init, carried, result});
    if (isa<JoinOp, JoinClusterOp>(op))
      for (BlockArgument sum : op->getRegion(0).getArguments())
        unite({op->getOperand(0), op->getOperand(sum.getArgNumber()), sum});
    if (isa<scf::YieldOp>(op))
      for (auto [yielded, result] :
           llvm::zip_equal(op->getOperands(), op->getParentOp()->getResults()))
        unite({yielded, result});
  });
}

Fragment Assignment::settle(Value tile, const Fragment &preferred) {
  if (!lacksFragment(tile))
    return getFragment(tile.getType());
  return fragments.try_emplace(classes.getOrInsertLeaderValue(tile), preferred)
      .first->second;
}

Fragment Assignment::settle(Value tile) {
  // Loads decide the direction, since stores can be staged. The widest access
  // in that direction decides the length of a thread's runs.
  SmallVector<std::pair<Value, ValueRange>> accesses;
  auto members = classes.members(classes.getOrInsertLeaderValue(tile));
  for (Value member : members)
    if (auto load = member.getDefiningOp<LoadOp>();
        load && !isBroadcast(load.getMatrix()))
      accesses.emplace_back(load.getMatrix(), load.getIndices());
  for (Value member : members)
    for (Operation *user : member.getUsers())
      if (auto store = dyn_cast<StoreOp>(user))
        accesses.emplace_back(store.getMatrix(), store.getIndices());

  int dim = accesses.empty() ? 1 : guessContiguousDim(accesses.front().first);
  int64_t run = 1;
  TileShape shape = getTileShape(tile.getType());
  int64_t inLine = threads;
  for (auto [matrix, indices] : accesses) {
    if (getAlignedDim(matrix, indices) == dim)
      run = std::max(run, getChunkElements(matrix.getType()));
    // A tile that will be transposed in shared memory takes few threads along a
    // line, since they would all write to one bank. Two still fill a sector.
    if (guessContiguousDim(matrix) != dim)
      inLine =
          std::max<int64_t>(threads / std::gcd(threads, shape[1 - dim]), 2);
  }
  return settle(tile, Fragment::blocked(shape, dim, run, threads, inLine));
}

void Assignment::require(OpOperand &operand, const Fragment &fragment) {
  Value tile = operand.get();
  if (settle(tile, fragment) == fragment)
    return;
  OpBuilder b(operand.getOwner());
  operand.set(ConvertOp::create(
      b, operand.getOwner()->getLoc(),
      getTileType(fragment, getElementTypeOrSelf(tile)), tile));
}

void Assignment::provide(Value result, const Fragment &fragment) {
  Type element = getElementTypeOrSelf(result);
  Fragment wanted = settle(result, fragment);
  result.setType(getTileType(fragment, element));
  if (wanted == fragment)
    return;
  OpBuilder b(launch.getContext());
  b.setInsertionPointAfterValue(result);
  auto convert = ConvertOp::create(b, result.getLoc(),
                                   getTileType(wanted, element), result);
  result.replaceAllUsesExcept(convert, convert);
}

LogicalResult Assignment::run() {
  formClasses();
  std::optional<Schedule> schedule =
      Schedule::fromAttr(launch.getScheduleAttr());
  WalkResult products = launch.walk([&](MmaOp mma) -> WalkResult {
    if (!lacksFragment(mma))
      return success();
    if (!mma.getInstruction() || !schedule)
      return mma.emitError("no instruction is chosen; run "
                           "-tile-promote-to-shared");
    Instruction instruction(*mma.getInstruction(),
                            getTileElementType(mma.getA().getType()));
    TileShape shape = getTileShape(mma.getType());
    TileShape grid = schedule->getWarpGrid();
    int64_t depth = getTileShape(mma.getA().getType())[1];
    for (int side : {0, 1})
      if (lacksFragment(mma.getOperand(side)))
        require(mma->getOpOperand(side),
                instruction.operand(side, shape, grid, depth));
    Fragment sums = instruction.c(shape, grid);
    require(mma.getAccMutable(), sums);
    provide(mma, sums);
    return success();
  });
  if (products.wasInterrupted())
    return failure();

  launch.walk([&](ReduceOp reduce) {
    if (!lacksFragment(reduce))
      return;
    auto dim = static_cast<int>(reduce.getDim());
    Fragment source = settle(reduce.getSource());
    if (!source.isWithinWarp(dim))
      source = Fragment::blocked(source.shape(), dim, 1, threads, kWarpThreads);
    require(reduce.getSourceMutable(), source);
    provide(reduce, source.reduce(dim));
  });

  launch.walk([&](UnpackOp unpack) {
    if (!lacksFragment(unpack))
      return;
    auto dim = static_cast<int>(unpack.getDim());
    int64_t perWord = getLevelsPerWord(unpack.getLevel());
    Fragment inPairs = Fragment::blocked(getTileShape(unpack.getType()), dim,
                                         /*runLength=*/2, threads, kChunkWords);
    Fragment levels = settle(unpack, inPairs);
    if (!packFragment(levels, dim, perWord))
      levels = inPairs;
    require(unpack.getWordsMutable(), *packFragment(levels, dim, perWord));
    provide(unpack, levels);
  });

  auto assign = [&](Value value) {
    if (lacksFragment(value))
      value.setType(getTileType(settle(value), getElementTypeOrSelf(value)));
  };
  launch.walk([&](Block *block) {
    llvm::for_each(block->getArguments(), assign);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), assign);
  });
  return success();
}

namespace {
struct AssignLayoutsPass
    : tile::impl::AssignLayoutsPassBase<AssignLayoutsPass> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk([&](LaunchOp launch) {
      return WalkResult(
          failure(launch.getThreads() && failed(Assignment(launch).run())));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
