//===- Synchronization.cpp - Barriers and the grid ------------------------===//

#include "Conversion/TileToThreads/NamedBarriers.h"
#include "Conversion/TileToThreads/ThreadBuilder.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static void buildAsyncFence(ThreadBuilder &b) {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(b.getContext(),
                                 NVVM::SharedSpace::shared_cta));
}

static void buildNamedBarrier(ThreadBuilder &b, Value id, int64_t threads) {
  NVVM::BarrierOp::create(b, TypeRange(), id, b.i32(threads),
                          /*reductionOp=*/nullptr, Value());
}

static Replacements lowerSync(ThreadBuilder &b, SyncOp op, Adaptor<SyncOp>) {
  if (op.getAsyncFence())
    buildAsyncFence(b);
  auto role = op->getParentOfType<RoleOp>();
  if (op.getCluster()) {
    NVVM::ClusterArriveOp::create(b, /*aligned=*/UnitAttr());
    NVVM::ClusterWaitOp::create(b, /*aligned=*/UnitAttr());
  } else if (role) {
    buildNamedBarrier(b, b.getTeam() + NamedBarriers(role).forSyncs(),
                      getThreadGroup(op).count);
  } else {
    NVVM::Barrier0Op::create(b);
  }
  return {};
}

// Two teams meet at the barrier of a turn: one waits, and one only arrives.
static Replacements lowerTurnWait(ThreadBuilder &b, TurnWaitOp op,
                                  Adaptor<TurnWaitOp>) {
  NamedBarriers barriers(op->getParentOfType<RoleOp>());
  buildNamedBarrier(b, b.getTeam() + barriers.forTurns(),
                    2 * getThreadGroup(op).count);
  return {};
}

static Replacements lowerTurnPass(ThreadBuilder &b, TurnPassOp op,
                                  Adaptor<TurnPassOp>) {
  NamedBarriers barriers(op->getParentOfType<RoleOp>());
  ThreadGroup group = getThreadGroup(op);
  Value id = (b.getTeam() + 1) % group.teams + barriers.forTurns();
  NVVM::BarrierArriveOp::create(b, id, b.i32(2 * group.count));
  return {};
}

static Value getBarrier(ThreadBuilder &b, ValueRange barriers, Value index) {
  return b.advance(barriers.front(), Int(b, index) * kMBarrierBytes);
}

static Replacements lowerMBarrierAlloc(ThreadBuilder &b, MBarrierAllocOp op,
                                       Adaptor<MBarrierAllocOp>) {
  Value base = SharedMemoryOp::create(b, b.getPointerType(kSharedSpace));
  Value barriers =
      b.advance(base, b.i32(static_cast<int64_t>(*op.getOffset())));
  buildIf(b, b.getThread().equals(0), [&] {
    Value arrivals = b.i32(static_cast<int64_t>(op.getArrivals()));
    for (int64_t i : llvm::seq(static_cast<int64_t>(op.getCount())))
      NVVM::MBarrierInitOp::create(b, getBarrier(b, barriers, b.i32(i)),
                                   arrivals,
                                   /*predicate=*/Value());
    NVVM::FenceMbarrierInitOp::create(b);
  });
  return {{barriers}};
}

static Replacements lowerMBarrierWait(ThreadBuilder &b, MBarrierWaitOp op,
                                      Adaptor<MBarrierWaitOp> adaptor) {
  // How long a thread may sleep before it looks again, in nanoseconds.
  constexpr int64_t kPatience = 10'000'000;
  Value barrier = getBarrier(b, adaptor.getBarriers(), op.getIndex());
  NVVM::MBarrierTryWaitParityOp::create(b, barrier, op.getParity(),
                                        b.i32(kPatience));
  return {};
}

static Replacements lowerMBarrierExpect(ThreadBuilder &b, MBarrierExpectOp op,
                                        Adaptor<MBarrierExpectOp> adaptor) {
  Value barrier = getBarrier(b, adaptor.getBarriers(), op.getIndex());
  NVVM::MBarrierArriveExpectTxOp::create(
      b, Type(), barrier, b.i32(static_cast<int64_t>(op.getBytes())),
      NVVM::MemScopeKind::CTA, /*relaxed=*/false, /*predicate=*/Value());
  return {};
}

static Replacements lowerMBarrierArrive(ThreadBuilder &b, MBarrierArriveOp op,
                                        Adaptor<MBarrierArriveOp> adaptor) {
  // A warp arrives for lanes that read with ordinary loads. Those must be done,
  // and ordered before the TMA copy that the arrival lets through.
  if (op.getPer() == kWarpThreads) {
    buildAsyncFence(b);
    NVVM::SyncWarpOp::create(b, b.i32(-1));
  }
  Value barrier = getBarrier(b, adaptor.getBarriers(), op.getIndex());
  auto arrive = [&](Value address) {
    NVVM::MBarrierArriveOp::create(b, Type(), address, /*count=*/Value());
  };
  Int thread = b.getThread() % op.getPer();
  if (!op.getPeers()) {
    buildIf(b, thread.equals(0), [&] { arrive(barrier); });
    return {};
  }
  // Thread i signals block i.
  int64_t blocks = b.getLaunch().getClusterSize();
  Int isPeer =
      (b.getOwnMask(*op.getPeers()) >> thread.min(blocks)).to(b.getI1Type());
  buildIf(b, isPeer, [&] {
    arrive(NVVM::MapaOp::create(b, b.getPointerType(kClusterSpace), barrier,
                                thread));
  });
  return {};
}

void tile::populateSyncPatterns(ThreadPatterns &patterns) {
  patterns.add<SyncOp>(lowerSync);
  patterns.add<TurnWaitOp>(lowerTurnWait);
  patterns.add<TurnPassOp>(lowerTurnPass);
  patterns.add<TeamIdOp>([](ThreadBuilder &b, auto, auto) -> Replacements {
    return {{b.getTeam()}};
  });
  patterns.add<MBarrierAllocOp>(lowerMBarrierAlloc);
  patterns.add<MBarrierWaitOp>(lowerMBarrierWait);
  patterns.add<MBarrierExpectOp>(lowerMBarrierExpect);
  patterns.add<MBarrierArriveOp>(lowerMBarrierArrive);

  // The grid has one dimension, and a cluster is consecutive blocks.
  patterns.add<ClusterIdOp>([](ThreadBuilder &b, auto, auto) -> Replacements {
    return {{Int(b, NVVM::BlockIdXOp::create(b, b.getI32Type())) /
             b.getLaunch().getClusterSize()}};
  });
  patterns.add<ClusterCountOp>(
      [](ThreadBuilder &b, auto, auto) -> Replacements {
        return {{Int(b, NVVM::GridDimXOp::create(b, b.getI32Type())) /
                 b.getLaunch().getClusterSize()}};
      });
  patterns.add<BlockRankOp>(
      [](ThreadBuilder &b, BlockRankOp op, auto) -> Replacements {
        return {{b.getBlockInCluster(static_cast<int>(op.getDim()))}};
      });
}
