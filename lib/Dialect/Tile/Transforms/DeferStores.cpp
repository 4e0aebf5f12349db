//===- DeferStores.cpp - Store a tile while multiplying the next ----------===//
//
// A tile leaves an SM slowly, and the tensor cores would wait for it. But once
// it is rounded it fits the registers that the next tile's sums leave over. So
// its subtiles are stored in the first steps of the next loop over K, while a
// product is in flight.
//
//   for tiles { for k { mma async }; map 0; store 0; map 1; store 1 }
//
//   for tiles {
//     mma async; unless this is the first tile { store 0 of the previous }
//     mma async; unless this is the first tile { store 1 of the previous }
//     for the other k { mma async }
//     map 0; map 1
//     if this is the last tile { store 0; store 1 }
//   }
//
// Stores keep their order, and so do the barriers between them.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Registers.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_DEFERSTORESPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// For addresses and counters.
constexpr int64_t kWorkingRegisters = 40;
/// Each step that stores is another copy of the loop's body.
constexpr size_t kMostSteps = 6;

namespace {
/// The ops that take one subtile from registers to its matrix.
struct Delivery {
  SmallVector<Operation *> ops;
  /// The tiles that they take, and the arithmetic for their indices, in order.
  SetVector<Value> tiles;
  SetVector<Operation *> arithmetic;
};
} // namespace

static bool isDelivering(Operation *op) {
  return isa<ElectOp, ReadOp, StoreOp, SyncOp, WriteOp>(op);
}

/// Whether `op` reads or writes a buffer that is not a ring's.
static bool usesOwnBuffer(Operation *op) {
  return !isa<SlotOp>(op) && llvm::any_of(op->getOperands(), [](Value value) {
    return isa<BufferType>(value.getType()) &&
           !value.getDefiningOp<RingWaitOp>();
  });
}

static bool endsDelivery(Operation *op) {
  auto elect = dyn_cast<ElectOp>(op);
  return elect ? !elect.getOps<CopyOutOp>().empty() : isa<StoreOp>(op);
}

/// Notes what `delivery` needs in order to have `value` a tile later.
static LogicalResult addInput(Delivery &delivery, Value value,
                              scf::ForOp tiles) {
  Operation *source = value.getDefiningOp();
  if (tiles.isDefinedOutsideOfLoop(value) || !source ||
      delivery.arithmetic.contains(source) ||
      llvm::is_contained(delivery.ops, source))
    return success();
  if (isa<RankedTensorType>(value.getType())) {
    delivery.tiles.insert(value);
    return success();
  }
  if (source->getNumRegions() != 0 || !isMemoryEffectFree(source))
    return failure();
  for (Value operand : source->getOperands())
    if (failed(addInput(delivery, operand, tiles)))
      return failure();
  delivery.arithmetic.insert(source);
  return success();
}

/// Whether `delivery` can run at another time, apart from the ops among it.
static LogicalResult analyze(Delivery &delivery, scf::ForOp tiles) {
  for (Operation *op : delivery.ops) {
    SetVector<Value> inputs(llvm::from_range, op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
    for (Value input : inputs)
      if (failed(addInput(delivery, input, tiles)))
        return failure();
    for (Operation *user : op->getUsers())
      if (!llvm::is_contained(delivery.ops, user))
        return failure();
  }
  return success();
}

/// All that `tiles` does with its buffers and results, if that is a sequence of
/// deliveries after `steps`.
static SmallVector<Delivery> findDeliveries(scf::ForOp tiles,
                                            scf::ForOp steps) {
  SmallVector<Delivery> deliveries;
  Delivery current;
  WalkResult result = tiles.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isDelivering(op))
      return WalkResult(failure(usesOwnBuffer(op)));
    if (op->getParentOp() != tiles || op->isBeforeInBlock(steps))
      return WalkResult::interrupt();
    current.ops.push_back(op);
    if (endsDelivery(op)) {
      if (failed(analyze(current, tiles)))
        return WalkResult::interrupt();
      deliveries.push_back(std::exchange(current, {}));
    }
    return WalkResult::skip();
  });
  if (result.wasInterrupted() || !current.ops.empty())
    return {};
  return deliveries;
}

/// The last of `deliveries`, as many as can wait in registers during `steps`.
static ArrayRef<Delivery> takeThoseThatFit(ArrayRef<Delivery> deliveries,
                                           scf::ForOp steps) {
  int64_t spare = countSpareRegisters(steps) - kWorkingRegisters;
  // The epilogue's loads come first, since memory's latency costs more.
  for (auto load : steps->getBlock()->getOps<LoadOp>())
    spare -= countRegisters(load);
  size_t count = 0;
  for (const Delivery &delivery : llvm::reverse(deliveries)) {
    for (Value tile : delivery.tiles)
      spare -= countRegisters(tile);
    // What changes threads on its way needs registers on both sides.
    int64_t passing = 0;
    for (Operation *op : delivery.ops)
      if (auto read = dyn_cast<ReadOp>(op))
        passing += countRegisters(read);
    if (spare < passing)
      break;
    ++count;
  }
  return deliveries.take_back(count);
}

/// Makes `tiles` carry what `deliveries` take into its next iteration, and maps
/// each of those to its previous value.
static scf::ForOp carry(scf::ForOp tiles, ArrayRef<Delivery> deliveries,
                        IRMapping &previous) {
  SetVector<Value> carried;
  for (const Delivery &delivery : deliveries)
    carried.set_union(delivery.tiles);
  ImplicitLocOpBuilder b(tiles.getLoc(), tiles);
  auto unused = llvm::map_to_vector(
      carried, [&](Value tile) { return buildZeros(b, tile.getType()); });
  IRRewriter rewriter(b);
  return cast<scf::ForOp>(*tiles.replaceWithAdditionalYields(
      rewriter, unused, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> arguments) {
        previous.map(carried, arguments);
        return llvm::to_vector(carried);
      }));
}

/// Moves the first iteration of `loop`, if it has any, to a loop before it.
static void splitOffStep(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  Value second = b.createOrFold<arith::MinSIOp>(
      Int(b, loop.getLowerBound()) + loop.getStep(), loop.getUpperBound());
  auto step = cast<scf::ForOp>(b.clone(*loop));
  step.setUpperBound(second);
  loop.setLowerBound(second);
  loop.getInitArgsMutable().assign(step.getResults());
}

static void defer(scf::ForOp tiles, scf::ForOp steps,
                  ArrayRef<Delivery> deliveries) {
  IRMapping previous;
  tiles = carry(tiles, deliveries, previous);
  ImplicitLocOpBuilder b(steps.getLoc(), steps);
  Int tile(b, tiles.getInductionVar());
  Int hasPrevious = Int(b, tiles.getLowerBound()).isBefore(tile);
  previous.map(tiles.getInductionVar(),
               Value(hasPrevious.select(tile - tiles.getStep(), tile)));
  size_t together = llvm::divideCeil(deliveries.size(), kMostSteps);
  for (auto [index, delivery] : llvm::enumerate(deliveries)) {
    if (index % together == 0)
      splitOffStep(b, steps);
    for (Operation *op : delivery.arithmetic)
      b.clone(*op, previous);
    buildIf(b, hasPrevious, [&] {
      for (Operation *op : delivery.ops)
        b.clone(*op, previous);
    });
  }

  b.setInsertionPoint(tiles.getBody()->getTerminator());
  Int hasNext = (tile + tiles.getStep()).isBefore(tiles.getUpperBound());
  auto ifLast = scf::IfOp::create(b, hasNext.equals(0));
  for (const Delivery &delivery : deliveries)
    for (Operation *op : delivery.ops)
      op->moveBefore(ifLast.thenYield());
}

/// The only loop in `tiles`, if it leaves a product in flight.
static scf::ForOp findSteps(scf::ForOp tiles) {
  auto loops = tiles.getOps<scf::ForOp>();
  if (!llvm::hasSingleElement(loops))
    return nullptr;
  scf::ForOp steps = *loops.begin();
  bool isInFlight = llvm::any_of(steps.getYieldedValues(), [](Value sum) {
    auto mma = sum.getDefiningOp<MmaOp>();
    return mma && mma.getAsync();
  });
  return isInFlight && !steps.getUnsignedCmp() ? steps : nullptr;
}

namespace {
struct DeferStoresPass : tile::impl::DeferStoresPassBase<DeferStoresPass> {
  void runOnOperation() override {
    getOperation().walk([](RoleOp role) {
      for (scf::ForOp tiles : llvm::to_vector(role.getOps<scf::ForOp>())) {
        scf::ForOp steps = findSteps(tiles);
        if (!steps || tiles.getNumResults() != 0 || tiles.getUnsignedCmp() ||
            !tiles.getStep().getDefiningOp<ClusterCountOp>())
          continue;
        // A single subtile waits for no other, and costs little where it is.
        SmallVector<Delivery> all = findDeliveries(tiles, steps);
        ArrayRef<Delivery> deferred = takeThoseThatFit(all, steps);
        if (all.size() > 1 && !deferred.empty())
          defer(tiles, steps, deferred);
      }
    });
  }
};
} // namespace
