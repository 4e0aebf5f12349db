//===- Barrier.cpp - Hardware barriers and fences -------------------------===//
//
// The named barriers of a block, the barrier of a cluster, and the fences that
// go with them.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

static Barrier &getNamedBarrier(Thread &thread, uint32_t id,
                                std::optional<uint32_t> count) {
  Block &block = *thread.block;
  if (id >= block.barriers.size())
    thread.fail(Fault::IllegalInstruction, "names barrier {0}, of {1}", id,
                block.barriers.size());
  if (count && (!*count || *count % kWarpSize))
    thread.fail(Fault::IllegalInstruction,
                "counts {0} threads, which is no number of warps", *count);
  Barrier &barrier = block.barriers[id];
  uint32_t all = block.threads.size();
  if (barrier.arrived && barrier.count.value_or(all) != count.value_or(all))
    thread.fail(Fault::IllegalInstruction,
                "counts {0} threads at barrier {1}, where others count {2}",
                count.value_or(all), id, barrier.count.value_or(all));
  barrier.count = count;
  return barrier;
}

Semantics namedBarrier(bool hasCount, bool waits) {
  return [=](Thread &thread) {
    Block &block = *thread.block;
    uint32_t id = thread.get(0);
    Barrier &barrier = getNamedBarrier(
        thread, id, hasCount ? std::optional(thread.get(1)) : std::nullopt);
    thread.release(barrier.arrivals);
    ++barrier.arrived;
    if (waits)
      barrier.acquirers.push_back(&thread);
    uint32_t phase = barrier.phase.number;
    barrier.completeIfFull(block.liveThreads);
    if (!waits)
      return;
    if (barrier.phase.number != phase)
      return thread.yield();
    barrier.phase.wait(thread, [&] {
      return format("barrier {0}, which has {1} of {2} threads", id,
                    barrier.arrived, barrier.count.value_or(block.liveThreads));
    });
  };
}

Semantics clusterArrive(bool relaxed) {
  return [=](Thread &thread) {
    Cluster &cluster = thread.block->cluster;
    if (thread.clusterArrivals++ != thread.clusterWaits)
      thread.fail(Fault::IllegalInstruction, "arrives twice without a wait");
    // A relaxed arrival publishes only what fence.mbarrier_init has released.
    if (relaxed)
      cluster.barrier.arrivals.add(
          Stamp{thread.now.actor, thread.barrierInitFence});
    else
      thread.release(cluster.barrier.arrivals);
    ++cluster.barrier.arrived;
    cluster.barrier.completeIfFull(cluster.liveThreads);
  };
}

Semantics clusterWait() {
  return [](Thread &thread) {
    Cluster &cluster = thread.block->cluster;
    Barrier &barrier = cluster.barrier;
    if (barrier.phase.number > thread.clusterWaits)
      thread.yield();
    else
      barrier.phase.wait(thread, [&] {
        return format("the cluster barrier, which has {0} of {1} threads",
                      barrier.arrived, cluster.liveThreads);
      });
    ++thread.clusterWaits;
    thread.acquire(barrier.released);
  };
}

Semantics fenceBarrierInit() {
  return [](Thread &thread) { thread.barrierInitFence = thread.now.epoch++; };
}

Semantics fenceAsyncProxy() {
  return [](Thread &thread) {
    thread.proxyFences.push_back(thread.now.epoch++);
    thread.seenAtProxyFence = thread.seen;
  };
}

} // namespace tilegemm::sim
