//===- LowerJoins.cpp - Exchange partial sums -----------------------------===//
//
// In a cluster, each block pushes its sums to the blocks that own them, whose
// mbarrier counts the bytes. That takes one trip, and no fence.
//
//   tile.join_cluster %partial { body }
//
//   for each other owner { tile.send its columns of %partial }
//   if this is an owner { tile.mbarrier.wait; tile.receive each; add; body }
//
// Clusters need not run at the same time, so between them nobody waits:
//
//   tile.join %partial { body }
//
//   tile.stash %partial
//   if (tile.count arrive) is the last { tile.unstash each; add; body }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOWERJOINSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Moves the body of `join` to `b`, where it takes `sums`.
static void inlineBody(ImplicitLocOpBuilder &b, Operation *join,
                       ValueRange sums) {
  IRRewriter(b).inlineBlockBefore(&join->getRegion(0).front(), b.getBlock(),
                                  b.getInsertionPoint(), sums);
}

//===----------------------------------------------------------------------===//
// Within a cluster
//===----------------------------------------------------------------------===//

namespace {
class ClusterExchange {
public:
  /// Allocates the buffers and barriers.
  explicit ClusterExchange(JoinClusterOp join);

  void lower();

private:
  /// Tells the blocks that send here that the buffers are free.
  void invite();
  /// The parity of this round; 0 if there is only one.
  Value takeParity();
  /// The columns of `partial` that block `owner` finishes.
  Value getShare(Value partial, int64_t owner);
  /// Where an owner keeps one `sum` of the `other`th block that is not itself.
  Value getBuffer(Int other, size_t sum);
  void send(Int rank);
  Value addShares(Int rank, size_t sum);

  JoinClusterOp join;
  LaunchOp launch;
  ImplicitLocOpBuilder b;
  RankedTensorType share;
  int64_t depth, owners;
  Value buffers, full;
  /// Only where a block comes here more than once.
  Value empty, parity;
};
} // namespace

ClusterExchange::ClusterExchange(JoinClusterOp join)
    : join(join), launch(join->getParentOfType<LaunchOp>()),
      b(join.getLoc(), launch.getContext()),
      share(cast<RankedTensorType>(join.getBody()->getArgument(0).getType())),
      depth(launch.getClusterDepth()), owners(join.getOwners()) {
  buffers = allocateBuffers(
      join, getStagingBuffer(getTileShape(share), share.getElementType(), 1),
      (depth - 1) * std::ssize(join.getPartials()));
  b.setInsertionPointAfterValue(buffers);
  full = MBarrierAllocOp::create(b, 1, 1, nullptr);
  if (join->getParentOfType<scf::ForOp>()) {
    int64_t warps = getThreadGroup(join).count / kWarpThreads;
    empty = MBarrierAllocOp::create(b, 1, owners * warps, nullptr);
    parity = memref::AllocaOp::create(b, MemRefType::get({}, b.getI32Type()));
    memref::StoreOp::create(b, Int::i32(b, 0), parity);
  }
  SyncOp::create(b, /*cluster=*/true);
}

// This comes before the loop over K, which hides its trip. Every signal is
// awaited, so none can reach a block that has exited.
void ClusterExchange::invite() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(join->getBlock());
  int64_t layer = launch.getLayerSize();
  SmallVector<int64_t> senders(launch.getClusterSize());
  for (int64_t block : llvm::seq(owners * layer))
    for (int64_t rank : llvm::seq(depth))
      senders[block] |= int64_t{1} << (rank * layer + block % layer);
  MBarrierArriveOp::create(b, empty, Int::i32(b, 0), kWarpThreads,
                           b.getDenseI64ArrayAttr(senders));
}

Value ClusterExchange::takeParity() {
  if (!parity)
    return Int::i32(b, 0);
  Int current(b, memref::LoadOp::create(b, parity));
  memref::StoreOp::create(b, current ^ 1, parity);
  return current;
}

Value ClusterExchange::getShare(Value partial, int64_t owner) {
  if (owners == 1)
    return partial;
  return SliceOp::create(b, share, partial,
                         ArrayRef<int64_t>{0, owner * share.getDimSize(1)});
}

Value ClusterExchange::getBuffer(Int other, size_t sum) {
  return SlotOp::create(b, buffers, other * join.getPartials().size() + sum);
}

void ClusterExchange::send(Int rank) {
  for (int64_t owner : llvm::seq(owners)) {
    buildIf(b, rank.compare(arith::CmpIPredicate::ne, owner), [&] {
      Int other = (rank < owner).select(rank, rank - 1);
      for (auto [sum, partial] : llvm::enumerate(join.getPartials())) {
        Value columns = getShare(partial, owner), to = getBuffer(other, sum);
        SendOp::create(b, columns, to, Int::i32(b, owner), full);
      }
    });
  }
}

Value ClusterExchange::addShares(Int rank, size_t sum) {
  SmallVector<Value> tiles;
  for (int64_t owner : llvm::seq(owners))
    tiles.push_back(getShare(join.getPartials()[sum], owner));
  for (int64_t other : llvm::seq(depth - 1))
    tiles.push_back(
        ReceiveOp::create(b, share, getBuffer(Int::i32(b, other), sum)));

  // Registers have no index, so selects put this block's part in its place.
  return buildMap(b, tiles, [&](ValueRange elements) {
    auto select = [&](Int condition, Value yes, Value no) -> Value {
      return arith::SelectOp::create(b, condition, yes, no);
    };
    ValueRange others = elements.drop_front(owners);
    Value total = select(rank.equals(0), elements.front(), others.front());
    for (int64_t part : llvm::seq<int64_t>(1, depth)) {
      Value next = others[part - 1];
      if (part + 1 < owners)
        next = select(rank < part, next, others[part]);
      if (part < owners)
        next = select(rank.equals(part), elements[part], next);
      total = buildAdd(b, total, next);
    }
    return total;
  });
}

void ClusterExchange::lower() {
  b.setInsertionPoint(join);
  Int rank(b, BlockRankOp::create(b, 2));
  Value phase = takeParity(), only = Int::i32(b, 0);
  if (empty) {
    invite();
    MBarrierWaitOp::create(b, empty, only, phase);
  }
  send(rank);
  buildIf(b, rank < owners, [&] {
    size_t count = join.getPartials().size();
    int64_t bytes = cast<BufferType>(buffers.getType()).getBytes();
    buildElected(b, [&] {
      MBarrierExpectOp::create(b, full, only, (depth - 1) * count * bytes);
    });
    MBarrierWaitOp::create(b, full, only, phase);
    inlineBody(b, join, llvm::map_to_vector(llvm::seq(count), [&](size_t sum) {
                 return addShares(rank, sum);
               }));
  });
  join.erase();
}

//===----------------------------------------------------------------------===//
// Through device memory
//===----------------------------------------------------------------------===//

/// `condition || otherwise()`.
static Value orElse(ImplicitLocOpBuilder &b, Value condition,
                    function_ref<Value()> otherwise) {
  return buildIfElse(
             b, condition, [&] { return SmallVector<Value>{condition}; },
             [&] { return SmallVector<Value>{otherwise()}; })
      .front();
}

/// Whether this block is the last to bring its part. If it may not be, it
/// leaves that part for the one that is.
static Value arrive(ImplicitLocOpBuilder &b, JoinOp join, Int others) {
  Value word = allocateBuffers(join, getCountBuffer(b.getContext()), 1);
  auto areOthersDone = [&](bool arrives) -> Value {
    return others.equals(CountOp::create(b, b.getI32Type(), join.getCounters(),
                                         join.getCounter(), word, arrives)
                             .getResult());
  };
  return orElse(b, others.equals(0), [&] {
    // The sum starts with the final part, which thus can stay in its registers.
    Value no = Int(b, b.getI1Type(), 0);
    ValueRange staysHere = buildIfElse(
        b, others.equals(join.getPart()),
        [&] { return SmallVector<Value>{areOthersDone(/*arrives=*/false)}; },
        [&] { return SmallVector<Value>{no}; });
    return orElse(b, staysHere.front(), [&] {
      Value row = Int(b, join.getFirst()) + join.getPart();
      for (auto [index, partial] : llvm::enumerate(join.getPartials()))
        StashOp::create(
            b, partial, join.getRows(), row,
            index * cast<ShapedType>(partial.getType()).getNumElements());
      return areOthersDone(/*arrives=*/true);
    });
  });
}

/// Adds the parts, from the final one to the first.
static ValueRange addParts(ImplicitLocOpBuilder &b, JoinOp join, Int others) {
  auto tile = cast<RankedTensorType>(join.getPartials().front().getType());
  auto unstash = [&](Int part) {
    Value row = part + join.getFirst();
    return llvm::map_to_vector(
        llvm::seq(join.getPartials().size()), [&](size_t index) -> Value {
          return UnstashOp::create(b, tile, join.getRows(), row,
                                   index * tile.getNumElements());
        });
  };
  ValueRange finalPart = buildIfElse(
      b, others.equals(join.getPart()),
      [&] { return SmallVector<Value>(join.getPartials()); },
      [&] { return unstash(others); });
  Value zero = Int::i32(b, 0), one = Int::i32(b, 1);
  auto addNext = [&](OpBuilder &, Location, Value added, ValueRange totals) {
    SmallVector<Value> sums = unstash(others - 1 - added);
    for (auto [sum, total] : llvm::zip_equal(sums, totals))
      sum = buildSum(b, {total, sum});
    scf::YieldOp::create(b, sums);
  };
  return scf::ForOp::create(b, zero, others, one, finalPart, addNext)
      .getResults();
}

static void lower(JoinOp join) {
  ImplicitLocOpBuilder b(join.getLoc(), join);
  Int others = Int(b, join.getParts()) - 1;
  buildIf(b, arrive(b, join, others),
          [&] { inlineBody(b, join, addParts(b, join, others)); });
  join.erase();
}

static LogicalResult lowerJoin(Operation *op) {
  auto sum = cast<RankedTensorType>(op->getRegion(0).getArgument(0).getType());
  if (!sum.getEncoding())
    return op->emitError("a tile has no fragment; run -tile-assign-layouts");
  if (auto join = dyn_cast<JoinOp>(op))
    lower(join);
  else if (getStagingBuffer(getTileShape(sum), sum.getElementType(), 1))
    ClusterExchange(cast<JoinClusterOp>(op)).lower();
  else
    return op->emitOpError("needs rows that are a multiple of ")
           << kChunkBytes << " bytes";
  return success();
}

namespace {
struct LowerJoinsPass : tile::impl::LowerJoinsPassBase<LowerJoinsPass> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (isa<JoinOp, JoinClusterOp>(op) && failed(lowerJoin(op)))
        signalPassFailure();
    });
  }
};
} // namespace
