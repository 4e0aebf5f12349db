//===- Deadlock.cpp - Says who waits for what -----------------------------===//
//
// Describes a cluster in which no thread can go on.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Machine.h"

#include "llvm/ADT/StringExtras.h"

using namespace tilegemm::sim;

/// Adds one sentence for each run of threads that wait for the same thing.
static void describeSleepers(const Block &block,
                             std::vector<std::string> &sentences) {
  auto describe = [](const Thread &thread) -> std::string {
    if (!thread.awaited)
      return "";
    return format("in {0} at {1} for {2}", thread.instruction->name,
                  thread.instruction->location, thread.awaited());
  };
  for (size_t first = 0, end; first < block.threads.size(); first = end) {
    std::string wait = describe(block.threads[first]);
    end = first + 1;
    while (end < block.threads.size() && describe(block.threads[end]) == wait)
      ++end;
    if (wait.empty())
      continue;
    sentences.push_back(end - first == 1
                            ? format("thread {0} of block {1} waits {2}", first,
                                     block.index, wait)
                            : format("threads {0}-{1} of block {2} wait {3}",
                                     first, end - 1, block.index, wait));
  }
}

/// Finds an mbarrier that has all of its arrivals and lacks only bytes.
static const MBarrier *findStarvedBarrier(const Block &block) {
  for (const auto &[address, barrier] : block.mbarriers)
    if (!barrier.pending && !barrier.phase.sleepers.empty())
      return &barrier;
  return nullptr;
}

/// Other waits are more often the effect of one on an mbarrier than its cause.
static const Thread &chooseBlamedThread(const Cluster &cluster) {
  for (const Block &block : cluster.blocks)
    for (const auto &[address, barrier] : block.mbarriers)
      if (!barrier.phase.sleepers.empty())
        return *barrier.phase.sleepers.front();
  for (const Block &block : cluster.blocks)
    for (const Thread &thread : block.threads)
      if (thread.awaited)
        return thread;
  llvm_unreachable("a resident cluster has a live thread");
}

void tilegemm::sim::reportDeadlock(Machine &machine, const Cluster &cluster) {
  std::vector<std::string> sentences;
  for (const Block &block : cluster.blocks)
    describeSleepers(block, sentences);
  std::string waits = llvm::join(sentences, "; ");

  // If only some blocks starve, a stuck peer may just owe them a multicast.
  if (llvm::all_of(cluster.blocks, findStarvedBarrier)) {
    const MBarrier &barrier = *findStarvedBarrier(cluster.blocks.front());
    machine.report(
        barrier.lastArrival, Fault::WrongByteCount,
        format("the mbarrier at shared offset {0} expects {1} bytes, "
               "but copies deliver {2}, which ends in deadlock: {3}",
               barrier.offset, barrier.expectedBytes, barrier.landedBytes,
               waits));
    return;
  }
  machine.report(chooseBlamedThread(cluster).getOrigin(), Fault::Deadlock,
                 waits);
}
