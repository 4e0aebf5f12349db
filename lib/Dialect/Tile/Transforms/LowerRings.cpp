//===- LowerRings.cpp - Buffers, cursors and barriers ---------------------===//
//
// A ring becomes an array of each of its buffers, and a cursor for each kind of
// ring op. The cursors live as long as the thread, so phases carry from one
// output tile to the next. The kind of copy decides the protocol:
//
//              TMA                                 copies by all threads
//   acquire    mbarrier.wait on `empty`,           sync
//              mbarrier.expect on `full`
//   commit                                         copy_in_commit
//   wait       mbarrier.wait on `full`             copy_in_wait, sync
//   release    mbarrier.arrive on `empty`, in
//              every block that fills the slot
//
// A skip only moves the cursors of wait and release.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOWERRINGSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// A thread's position in a ring: a slot, and the parity of the lap.
class Cursor {
public:
  Cursor(ImplicitLocOpBuilder &b, int64_t slots, int64_t parity)
      : slots(slots), slotVariable(declare(b, 0)),
        parityVariable(declare(b, parity)) {}

  int64_t getSlots() const { return slots; }
  Int slot(ImplicitLocOpBuilder &b) const { return load(b, slotVariable); }
  Int parity(ImplicitLocOpBuilder &b) const { return load(b, parityVariable); }

  void advance(ImplicitLocOpBuilder &b) const {
    Int next = slot(b) + 1;
    Int wraps = next.equals(slots);
    memref::StoreOp::create(b, wraps.select(Int::i32(b, 0), next),
                            slotVariable);
    memref::StoreOp::create(b, parity(b) ^ wraps.toI32(), parityVariable);
  }

  /// The same, by any number of slots.
  void advance(ImplicitLocOpBuilder &b, Value count) const {
    Int next = slot(b) + count;
    memref::StoreOp::create(b, next % slots, slotVariable);
    memref::StoreOp::create(b, (parity(b) ^ (next / slots)) & 1,
                            parityVariable);
  }

private:
  static Value declare(ImplicitLocOpBuilder &b, int64_t initial) {
    Value variable =
        memref::AllocaOp::create(b, MemRefType::get({}, b.getI32Type()));
    memref::StoreOp::create(b, Int::i32(b, initial), variable);
    return variable;
  }
  static Int load(ImplicitLocOpBuilder &b, Value variable) {
    return {b, memref::LoadOp::create(b, variable)};
  }

  int64_t slots;
  Value slotVariable, parityVariable;
};

/// Who fills and who reads a ring.
struct RingUse {
  CopyKind kind = CopyKind::Plain;
  int64_t readerThreads = 0;
  /// Whether any, and whether every, reader is a wgmma.
  bool anyWgmma = false, onlyWgmma = true;
  /// For each block, those that fill its slots or whose slots it fills.
  SmallVector<int64_t> peers;

  bool hasPeers() const { return peers.front() != 1; }
  /// One thread can speak for a warpgroup whose wgmma has ended.
  int64_t getThreadsPerArrival() const {
    return onlyWgmma ? kWarpgroupThreads : kWarpThreads;
  }
};

class RingLowering {
public:
  RingLowering(ImplicitLocOpBuilder &b, RingType type, RingUse use);

  void acquire(ImplicitLocOpBuilder &b, RingAcquireOp op) const;
  void commit(ImplicitLocOpBuilder &b) const;
  void wait(ImplicitLocOpBuilder &b, RingWaitOp op) const;
  void release(ImplicitLocOpBuilder &b) const;
  void skip(ImplicitLocOpBuilder &b, Value count) const;
  /// Waits until every slot has been released.
  void drain(ImplicitLocOpBuilder &b) const;
  bool hasPeers() const { return use.hasPeers(); }

private:
  bool usesMBarriers() const { return use.kind == CopyKind::Tma; }
  void giveBuffers(ImplicitLocOpBuilder &b, Operation *op, Value slot) const;

  RingUse use;
  SmallVector<Value> buffers;
  int64_t slotBytes = 0;
  Value full, empty;
  Cursor acquired, waited, released;
};
} // namespace

/// Whether the users of `buffer` are copies that fill each half of it once.
static bool isFilledOnce(Value buffer) {
  std::array<int, 2> fills{};
  for (Operation *user : buffer.getUsers()) {
    auto copy = dyn_cast<CopyInOp>(user);
    if (!copy)
      return false;
    for (unsigned half : {0U, 1U})
      fills[half] += copy.getHalf().value_or(half) == half;
  }
  return fills == std::array{1, 1};
}

static FailureOr<RingUse> analyze(RingAllocOp ring) {
  TileShape cluster = ring.getParentOp().getClusterShape();
  RingUse use;
  use.peers = getPeerMasks(cluster, {});
  std::optional<CopyKind> kind;
  for (Operation *op : ring->getUsers()) {
    if (isa<RingWaitOp>(op)) {
      use.readerThreads = getThreadGroup(op).count;
      for (Operation *reader : op->getUsers()) {
        use.anyWgmma |= isa<MmaOp>(reader);
        use.onlyWgmma &= isa<MmaOp>(reader);
      }
    }
    if (!isa<RingAcquireOp>(op))
      continue;
    auto refuse = [&] {
      return op->emitOpError("needs one 'tile.copy_in' for each buffer, all "
                             "of one kind");
    };
    if (!llvm::all_of(op->getResults(), isFilledOnce))
      return refuse();
    for (Operation *user : op->getUsers()) {
      auto copy = cast<CopyInOp>(user);
      if (copy.getKind() != kind.value_or(copy.getKind()))
        return refuse();
      kind = use.kind = copy.getKind();
      if (use.kind != CopyKind::Tma && op->getParentOfType<RoleOp>())
        return copy.emitOpError("only tma can fill a ring from a role");
      for (auto [all, these] : llvm::zip_equal(
               use.peers, getPeerMasks(cluster, copy.getMulticast().value_or(
                                                    ArrayRef<int64_t>()))))
        all |= these;
    }
  }
  use.onlyWgmma &= use.anyWgmma;
  use.readerThreads = std::max(use.readerThreads, kWarpThreads);
  return use;
}

// A new mbarrier counts its phase of parity 1 as complete, so starting there
// lets the first lap of acquires through.
RingLowering::RingLowering(ImplicitLocOpBuilder &b, RingType type, RingUse use)
    : use(std::move(use)), acquired(b, type.getSlots(), 1),
      waited(b, type.getSlots(), 0), released(b, type.getSlots(), 0) {
  for (Type buffer : type.getBuffers()) {
    buffers.push_back(AllocOp::create(b, buffer, type.getSlots(), nullptr));
    slotBytes += cast<BufferType>(buffer).getBytes();
  }
  if (!usesMBarriers())
    return;
  int64_t blocks =
      llvm::popcount(static_cast<uint64_t>(this->use.peers.front()));
  int64_t groups = this->use.readerThreads / this->use.getThreadsPerArrival();
  full = MBarrierAllocOp::create(b, type.getSlots(), 1, nullptr);
  empty = MBarrierAllocOp::create(b, type.getSlots(), blocks * groups, nullptr);
}

void RingLowering::giveBuffers(ImplicitLocOpBuilder &b, Operation *op,
                               Value slot) const {
  for (auto [result, first] : llvm::zip_equal(op->getResults(), buffers))
    result.replaceAllUsesWith(SlotOp::create(b, first, slot));
}

void RingLowering::acquire(ImplicitLocOpBuilder &b, RingAcquireOp op) const {
  Value slot = acquired.slot(b);
  SmallVector<Operation *> copies(op->getUsers());
  giveBuffers(b, op, slot);
  if (!usesMBarriers()) {
    if (!op.getAfterWait())
      SyncOp::create(b);
    return;
  }
  // The bytes are those that land here, whichever block sends them.
  buildElected(b, [&] {
    MBarrierWaitOp::create(b, empty, slot, acquired.parity(b));
    MBarrierExpectOp::create(b, full, slot, slotBytes);
  });
  for (Operation *copy : copies) {
    b.setInsertionPoint(copy);
    buildElected(b, [&] {
      auto signalling = cast<CopyInOp>(b.clone(*copy));
      signalling.getBarriersMutable().assign(full);
      signalling.getBarrierIndexMutable().assign(slot);
    });
    copy->erase();
  }
}

void RingLowering::commit(ImplicitLocOpBuilder &b) const {
  if (use.kind == CopyKind::CpAsync)
    CopyInCommitOp::create(b);
  acquired.advance(b);
}

void RingLowering::wait(ImplicitLocOpBuilder &b, RingWaitOp op) const {
  Value slot = waited.slot(b);
  if (use.kind == CopyKind::CpAsync)
    CopyInWaitOp::create(b, op.getPending());
  if (usesMBarriers())
    MBarrierWaitOp::create(b, full, slot, waited.parity(b));
  else
    SyncOp::create(b, /*cluster=*/false, /*async_fence=*/use.anyWgmma);
  giveBuffers(b, op, slot);
  waited.advance(b);
}

void RingLowering::release(ImplicitLocOpBuilder &b) const {
  if (!usesMBarriers())
    return;
  MBarrierArriveOp::create(
      b, empty, released.slot(b), use.getThreadsPerArrival(),
      use.hasPeers() ? b.getDenseI64ArrayAttr(use.peers) : nullptr);
  released.advance(b);
}

void RingLowering::skip(ImplicitLocOpBuilder &b, Value count) const {
  waited.advance(b, count);
  released.advance(b, count);
}

void RingLowering::drain(ImplicitLocOpBuilder &b) const {
  for (int64_t left = acquired.getSlots(); left > 0; --left) {
    Value slot = acquired.slot(b);
    MBarrierWaitOp::create(b, empty, slot, acquired.parity(b));
    acquired.advance(b);
  }
}

/// The thread of a role that makes all acquires of `ring`; or null.
static ElectOp findProducer(RingAllocOp ring) {
  SetVector<ElectOp> producers;
  for (Operation *op : ring->getUsers())
    if (isa<RingAcquireOp>(op))
      producers.insert(op->getParentOfType<ElectOp>());
  ElectOp only = producers.size() == 1 ? producers.front() : nullptr;
  return only && isa<RoleOp>(only->getParentOp()) ? only : nullptr;
}

/// No block may exit while a peer can still signal its barriers. A producer can
/// wait for the last signals, which spares the cluster a barrier and its fence.
static void outlivePeers(LaunchOp launch, ArrayRef<RingAllocOp> rings,
                         ArrayRef<RingLowering> lowerings) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(launch.getLoc(), launch.getBody());
  for (auto [ring, lowering] : llvm::zip_equal(rings, lowerings)) {
    if (!lowering.hasPeers())
      continue;
    ElectOp producer = findProducer(ring);
    b.setInsertionPointToEnd(producer ? producer.getBody() : launch.getBody());
    if (!producer) {
      SyncOp::create(b, /*cluster=*/true);
      return;
    }
    lowering.drain(b);
  }
}

static void lower(RingAllocOp ring, const RingLowering &lowering) {
  for (Operation *op : llvm::to_vector(ring->getUsers())) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    TypeSwitch<Operation *>(op)
        .Case([&](RingAcquireOp acquire) { lowering.acquire(b, acquire); })
        .Case([&](RingCommitOp) { lowering.commit(b); })
        .Case([&](RingWaitOp wait) { lowering.wait(b, wait); })
        .Case([&](RingReleaseOp) { lowering.release(b); })
        .Case([&](RingSkipOp skip) { lowering.skip(b, skip.getCount()); });
    op->erase();
  }
}

static LogicalResult lowerRings(LaunchOp launch) {
  auto rings = llvm::to_vector(launch.getOps<RingAllocOp>());
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(launch.getLoc(), launch.getBody());
  bool hasMBarriers = false, hasPeers = false;
  SmallVector<RingLowering> lowerings;
  for (RingAllocOp ring : rings) {
    if (!llvm::all_of(ring->getUsers(),
                      llvm::IsaPred<RingAcquireOp, RingCommitOp, RingWaitOp,
                                    RingReleaseOp, RingSkipOp>))
      return ring.emitOpError("can only be used by ring ops");
    FailureOr<RingUse> use = analyze(ring);
    if (failed(use))
      return failure();
    hasMBarriers |= use->kind == CopyKind::Tma;
    hasPeers |= use->hasPeers();
    lowerings.emplace_back(b, ring.getType(), *use);
  }
  if (hasMBarriers)
    SyncOp::create(b, /*cluster=*/hasPeers);
  outlivePeers(launch, rings, lowerings);
  for (auto [ring, lowering] : llvm::zip_equal(rings, lowerings)) {
    lower(ring, lowering);
    ring.erase();
  }
  return success();
}

namespace {
struct LowerRingsPass : tile::impl::LowerRingsPassBase<LowerRingsPass> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk([&](LaunchOp launch) {
      return WalkResult(failure(failed(lowerRings(launch))));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
