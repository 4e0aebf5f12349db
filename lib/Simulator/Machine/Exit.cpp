//===- Exit.cpp - The end of a thread -------------------------------------===//
//
// A block's shared memory goes away with its last thread, so by then the block
// must know that nothing will touch that memory again.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Machine.h"

using namespace tilegemm::sim;

static void checkBlockExit(Machine &machine, const Block &block) {
  auto report = [&](Origin origin, const char *verb) {
    machine.report(origin, Fault::EarlyExit,
                   format("{0} may still {1} the shared memory of block {2} "
                          "when that block exits",
                          origin.instruction->name, verb, block.index));
  };
  for (const Thread &thread : block.threads)
    if (thread.bulkReads.retired < thread.bulkReads.issued)
      report(thread.lastBulkStore, "read");
  for (const auto &[address, barrier] : block.mbarriers)
    if (barrier.copiesInFlight || !block.exits.covers(barrier.lastLanding))
      report(barrier.lastCopy, "write");
  // A relaxed cluster barrier orders no data, but does keep the block alive.
  for (const auto &[actor, visit] : block.visits)
    if (!block.exits.covers(visit.stamp) &&
        block.clusterWaits <= visit.clusterArrivals)
      report(visit.origin, "reach");
}

void tilegemm::sim::exitThread(Thread &thread) {
  Warp &warp = *thread.warp;
  warp.live &= ~(1u << thread.getLane());
  thread.machine->makeReady(warp, warp.meeting);

  Block &block = *thread.block;
  --block.liveThreads;
  for (Barrier &barrier : block.barriers)
    barrier.completeIfFull(block.liveThreads);

  Cluster &cluster = block.cluster;
  --cluster.liveThreads;
  // Its arrival stays in the barrier's clock, but only live threads count.
  if (thread.clusterArrivals > cluster.barrier.phase.number)
    --cluster.barrier.arrived;
  cluster.barrier.completeIfFull(cluster.liveThreads);

  thread.release(block.exits);
  block.clusterWaits = std::max(block.clusterWaits, thread.clusterWaits);
  if (!block.liveThreads)
    checkBlockExit(*thread.machine, block);
}
