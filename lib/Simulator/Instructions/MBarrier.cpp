//===- MBarrier.cpp - Barriers in shared memory ---------------------------===//
//
// A phase of an mbarrier is over when all arrivals have come and copies have
// delivered the bytes that those arrivals announced.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

/// The largest count of arrivals, and of bytes, that an mbarrier holds.
static constexpr uint32_t kMaxCount = (1 << 20) - 1;

MBarrier &getMBarrier(Thread &thread, SharedPointer pointer) {
  pointer.block.shared.checkBarrier(thread, pointer.address);
  return pointer.block.mbarriers.at(pointer.address);
}

static void completeIfDone(Machine &machine, MBarrier &barrier) {
  if (barrier.pending || barrier.landedBytes < barrier.expectedBytes)
    return;
  if (barrier.landedBytes > barrier.expectedBytes || barrier.copiesInFlight)
    return machine.report(
        barrier.lastArrival, Fault::WrongByteCount,
        format("the mbarrier at shared offset {0} expects {1} bytes, but more "
               "come from {2}",
               barrier.offset, barrier.expectedBytes, barrier.lastCopy.str()));
  barrier.arrivals.add(barrier.getStamp());
  barrier.released = barrier.arrivals.share();
  barrier.pending = barrier.count;
  barrier.expectedBytes = barrier.landedBytes = 0;
  barrier.phase.advance();
}

void startTrackedCopy(Thread &thread, SharedPointer to, uint32_t bytes,
                      MBarrier &barrier) {
  // Unless the thread knows that the previous phase is over, these bytes might
  // as well count towards that one, which has ended without them.
  if (!thread.knows({barrier.actor, barrier.phase.number}))
    thread.fail(Fault::WrongByteCount,
                "brings {0} bytes more than phase {1} of the mbarrier at "
                "shared offset {2} expected",
                bytes, barrier.phase.number - 1, barrier.offset);
  ++barrier.copiesInFlight;
  barrier.lastCopy = thread.getOrigin();
  Machine &machine = *thread.machine;
  machine.schedule([&machine, &barrier, to, bytes] {
    barrier.lastLanding = barrier.getStamp();
    to.block.shared.land(to.address, bytes, barrier.lastLanding);
    --barrier.copiesInFlight;
    barrier.landedBytes += bytes;
    completeIfDone(machine, barrier);
  });
}

Semantics mbarrierInit() {
  return [](Thread &thread) {
    auto [block, address] = getSharedPointer(thread, 0);
    uint32_t count = thread.get(1);
    if (!count || count > kMaxCount)
      thread.fail(Fault::IllegalInstruction, "has a count of {0}", count);
    block.shared.access(thread, address, MBarrier::kBytes, MBarrier::kBytes,
                        {AccessKind::BarrierInit, thread.now});
    MBarrier &barrier = block.mbarriers[address];
    if (barrier.copiesInFlight || !barrier.phase.sleepers.empty())
      thread.fail(Fault::SlotOverwritten,
                  "resets the busy mbarrier at shared offset {0}",
                  barrier.offset);
    barrier = MBarrier();
    barrier.offset = address - kSharedBase;
    barrier.actor = block.cluster.numActors++;
    barrier.count = barrier.pending = count;
  };
}

Semantics mbarrierArrive(bool relaxed) {
  return [=](Thread &thread) {
    MBarrier &barrier = getMBarrier(thread, getSharedPointer(thread, 0));
    uint32_t count = thread.get(1), bytes = thread.get(2);
    if (count > barrier.pending)
      thread.fail(Fault::TooManyArrivals,
                  "exceeds the {0} that phase {1} of the mbarrier at shared "
                  "offset {2} expects",
                  barrier.count, barrier.phase.number, barrier.offset);
    barrier.expectedBytes += bytes;
    if (barrier.expectedBytes > kMaxCount)
      thread.fail(Fault::WrongByteCount,
                  "expects {0} bytes, and an mbarrier counts at most {1}",
                  barrier.expectedBytes, kMaxCount);
    if (!relaxed)
      thread.release(barrier.arrivals);
    barrier.pending -= count;
    if (bytes || !barrier.expectedBytes)
      barrier.lastArrival = thread.getOrigin();
    completeIfDone(*thread.machine, barrier);
  };
}

Semantics mbarrierWait() {
  return [](Thread &thread) {
    MBarrier &barrier = getMBarrier(thread, getSharedPointer(thread, 0));
    uint32_t parity = thread.get(1) & 1;
    // A thread that sleeps through two phases misses both, as on the hardware.
    while (barrier.phase.number % 2 == parity)
      barrier.phase.wait(thread, [&] {
        return format("phase {0} of the mbarrier at shared offset {1}, which "
                      "lacks {2} of {3} arrivals and {4} bytes",
                      barrier.phase.number, barrier.offset, barrier.pending,
                      barrier.count,
                      barrier.expectedBytes - barrier.landedBytes);
      });
    if (barrier.released)
      thread.acquire(barrier.released);
  };
}

} // namespace tilegemm::sim
