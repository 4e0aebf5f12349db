//===- State.cpp - Threads, warps, blocks and clusters --------------------===//
//
// How a thread sleeps, fails and learns what other threads have done.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Machine.h"

using namespace tilegemm::sim;

void Thread::sleep(llvm::function_ref<std::string()> describeAwaited) {
  awaited = describeAwaited;
  fiber.suspend();
  awaited = nullptr;
}

void Thread::wake() { machine->makeReady(*warp, 1u << getLane()); }

void Thread::yield() {
  wake();
  fiber.suspend();
}

void Thread::halt() {
  // A warp-wide instruction blames any lane, from the fiber of the last one.
  machine->getRunningThread().fiber.suspend();
  llvm_unreachable("a halted thread was resumed");
}

void Thread::report(Fault fault, llvm::StringRef details) {
  machine->report(getOrigin(), fault, instruction->name + " " + details.str());
}

bool Thread::knowsProxyFenceAfter(Stamp write) const {
  if (seenAtProxyFence && seenAtProxyFence->covers(write))
    return true;
  const Thread &writer = block->cluster.getThread(write.actor);
  auto fence = llvm::lower_bound(writer.proxyFences, write.epoch);
  return fence != writer.proxyFences.end() && knows({write.actor, *fence});
}

void Thread::release(ClockUnion &into) {
  into.add(seen);
  into.add(now);
  ++now.epoch;
}

void Thread::acquire(const SharedClock &clock) {
  auto &last = block->cluster.lastAcquire;
  if (last.seen != seen || last.acquired != clock) {
    auto *sum = new Clock(*seen);
    sum->add(*clock);
    last = {seen, clock, sum};
  }
  seen = last.result;
}

void Thread::acquire(Stamp stamp) {
  if (seen->covers(stamp))
    return;
  auto *sum = new Clock(*seen);
  sum->add(stamp);
  seen = sum;
}
