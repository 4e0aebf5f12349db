//===- Memory.cpp - Loads, stores and cp.async ----------------------------===//
//
// The accesses that one thread makes to global, shared and distributed shared
// memory.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

/// The bits of a shared pointer from here up are 0 for the thread's own block,
/// and otherwise one more than the rank of a block.
static constexpr uint32_t kRankShift = 24;
static constexpr uint32_t kAddressMask = (1 << kRankShift) - 1;

Block &getPeer(Thread &thread, uint32_t rank) {
  std::deque<Block> &blocks = thread.block->cluster.blocks;
  if (rank >= blocks.size())
    thread.fail(Fault::OutOfBounds,
                "reaches beyond the shared memory of a cluster of {0}",
                blocks.size());
  if (!blocks[rank].liveThreads)
    thread.fail(Fault::EarlyExit,
                "reaches the shared memory of block {0}, which has exited",
                blocks[rank].index);
  return blocks[rank];
}

static SharedPointer resolve(Thread &thread, size_t slot) {
  uint32_t pointer = thread.get(slot);
  uint32_t tag = pointer >> kRankShift;
  return {tag ? getPeer(thread, tag - 1) : *thread.block,
          pointer & kAddressMask};
}

SharedPointer getSharedPointer(Thread &thread, size_t slot) {
  SharedPointer pointer = resolve(thread, slot);
  if (&pointer.block != thread.block)
    pointer.block.visits[thread.now.actor] = {thread.getOrigin(), thread.now,
                                              thread.clusterArrivals};
  return pointer;
}

Semantics mapToBlock() {
  return [](Thread &thread) {
    // A rank beyond the cluster is a fault only if the pointer is used.
    uint64_t tag = std::min(thread.get(1), 254u) + 1;
    thread.set(0, tag << kRankShift | (thread.get(0) & kAddressMask));
  };
}

static char *accessShared(Thread &thread, MemoryAccess access) {
  AccessKind kind = AccessKind::Atomic;
  if (access.kind == MemoryAccess::Kind::Load)
    kind = AccessKind::Load;
  else if (access.kind == MemoryAccess::Kind::Store)
    kind = AccessKind::Store;
  auto [block, address] = getSharedPointer(thread, 0);
  thread.machine->banks.record(thread, address, access.bytes);
  return block.shared.access(thread, address, access.bytes, access.alignment,
                             {kind, thread.now});
}

Semantics accessMemory(MemoryAccess access) {
  return [=](Thread &thread) {
    if (access.isPolled)
      thread.yield();
    thread.set(0, access.isShared ? accessShared(thread, access)
                                  : thread.machine->global.access(
                                        thread, thread.get<uint64_t>(0),
                                        access.bytes, access.alignment));
  };
}

Semantics storeAsync(uint32_t words, uint32_t wordBytes) {
  return [=](Thread &thread) {
    // The mbarrier, not the thread, tells the other block when it may exit.
    SharedPointer to = resolve(thread, 0), signal = resolve(thread, 1);
    if (&to.block != &signal.block)
      thread.fail(Fault::IllegalInstruction,
                  "writes to block {0}, but signals block {1}", to.block.index,
                  signal.block.index);
    uint32_t bytes = words * wordBytes;
    char *data = to.block.shared.access(thread, to.address, bytes, bytes,
                                        {AccessKind::Copy, Stamp::inFlight()});
    for (size_t word = 0; word < words; ++word)
      std::memcpy(data + word * wordBytes, &thread.slots[2 + word], wordBytes);
    startTrackedCopy(thread, to, bytes, getMBarrier(thread, signal));
  };
}

Semantics copyAsync(uint32_t bytes) {
  return [=](Thread &thread) {
    uint32_t address = thread.get(0), sourceBytes = thread.get(2);
    if (sourceBytes > bytes)
      thread.fail(Fault::IllegalInstruction, "reads {0} bytes to copy {1}",
                  sourceBytes, bytes);
    char *to = thread.block->shared.access(
        thread, address, bytes, bytes, {AccessKind::Copy, Stamp::inFlight()});
    std::memset(to, 0, bytes);
    if (sourceBytes)
      std::memcpy(to,
                  thread.machine->global.access(thread, thread.get<uint64_t>(1),
                                                sourceBytes, bytes),
                  sourceBytes);
    thread.machine->banks.record(thread, address, bytes);
    thread.pendingCopies.emplace_back(address, bytes);
    ++thread.copies.issued;
  };
}

Semantics commitCopies() {
  return [](Thread &thread) { thread.copies.commit(); };
}

Semantics waitForCopies(uint32_t pendingGroups) {
  return [=](Thread &thread) {
    thread.copies.wait(pendingGroups);
    // From here on, the copies are like stores that the thread has just made.
    auto &pending = thread.pendingCopies;
    auto end = pending.end() - (thread.copies.issued - thread.copies.retired);
    for (auto [address, bytes] : llvm::make_range(pending.begin(), end))
      thread.block->shared.land(address, bytes, thread.now);
    pending.erase(pending.begin(), end);
  };
}

} // namespace tilegemm::sim
