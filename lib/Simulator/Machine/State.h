//===- State.h - Threads, warps, blocks and clusters ------------*- C++ -*-===//
//
// The state of the simulated GPU, which the instructions act on.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_STATE_H
#define TILEGEMM_SIMULATOR_MACHINE_STATE_H

#include "Simulator/Machine/Clock.h"
#include "Simulator/Machine/Fault.h"
#include "Simulator/Machine/Fiber.h"
#include "Simulator/Machine/SharedMemory.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <cstring>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <utility>

namespace tilegemm::sim {

inline constexpr uint32_t kWarpSize = 32;
inline constexpr uint32_t kWarpgroupSize = 128;
inline constexpr uint32_t kAllLanes = ~0u;

class Machine;
struct Block;
struct Cluster;
struct Warp;

/// Numbers a thread's asynchronous operations of one kind from 1, and tracks
/// the groups that they are committed and awaited in.
struct AsyncGroups {
  uint32_t issued = 0;
  uint32_t retired = 0;
  /// `issued` at each commit whose group is still pending.
  llvm::SmallVector<uint32_t, 8> commits;

  void commit() { commits.push_back(issued); }
  /// Retires all but the latest `pending` groups.
  void wait(size_t pending) {
    if (commits.size() <= pending)
      return;
    auto *end = commits.end() - pending;
    retired = end[-1];
    commits.erase(commits.begin(), end);
  }
};

/// A bulk store that has read shared memory, and writes global memory later.
struct BulkStore {
  struct Row {
    char *global;
    uint32_t offset, bytes;
  };
  std::vector<char> data;
  std::vector<Row> rows;

  /// Does nothing the second time.
  void finish() {
    for (Row row : std::exchange(rows, {}))
      std::memcpy(row.global, &data[row.offset], row.bytes);
    data = std::vector<char>();
  }
};

struct Thread {
  Machine *machine = nullptr;
  Block *block = nullptr;
  Warp *warp = nullptr;
  uint32_t index = 0; ///< In the block.
  Fiber fiber;
  const Instruction *instruction = nullptr; ///< The latest one.
  std::vector<Slot> slots;

  uint32_t getLane() const { return index % kWarpSize; }
  Origin getOrigin() const;

  template <typename T = uint32_t>
  T get(size_t slot) const {
    T value;
    std::memcpy(static_cast<void *>(&value), &slots[slot], sizeof(T));
    return value;
  }
  template <typename T>
  void set(size_t slot, T value) {
    std::memcpy(&slots[slot], static_cast<const void *>(&value), sizeof(T));
  }

  // Scheduling.

  /// Says what a sleeping thread waits for.
  llvm::function_ref<std::string()> awaited;
  uint32_t loopIterations = 0;

  void sleep(llvm::function_ref<std::string()> describeAwaited);
  void wake();
  /// Ends this thread's part in the turn of its warp.
  void yield();
  [[noreturn]] void halt();
  /// Ends the launch. The details continue a sentence whose subject is the
  /// current instruction.
  template <typename... Args>
  [[noreturn]] void fail(Fault fault, const char *details, Args... args) {
    report(fault, format(details, std::move(args)...));
    halt();
  }
  void report(Fault fault, llvm::StringRef details);

  // Ordering.

  Stamp now;
  /// Whether it has passed a `griddepcontrol.wait`.
  bool hasWaitedForGrid = false;
  SharedClock seen;
  /// The epochs that ended with a `fence.proxy.async`.
  std::vector<Epoch> proxyFences;
  SharedClock seenAtProxyFence;
  /// The epoch that ended with the latest `fence.mbarrier_init`.
  Epoch barrierInitFence = 0;

  bool knows(Stamp stamp) const {
    return stamp.actor == now.actor || seen->covers(stamp);
  }
  /// Whether a proxy fence lies between a thread's `write` and the present.
  bool knowsProxyFenceAfter(Stamp write) const;
  void release(ClockUnion &into);
  void acquire(const SharedClock &clock);
  void acquire(Stamp stamp);

  // Barriers and asynchronous operations.

  uint32_t clusterArrivals = 0, clusterWaits = 0;

  AsyncGroups copies;
  /// The address and size of each `cp.async` that is not retired.
  std::vector<std::pair<uint32_t, uint32_t>> pendingCopies;

  /// Bulk stores retire twice: when they have read, and when they have written.
  AsyncGroups bulkReads, bulkWrites;
  std::vector<std::shared_ptr<BulkStore>> pendingBulkStores;
  std::optional<Actor> bulkActor;
  Origin lastBulkStore;

  AsyncGroups wgmmas;
  /// No accumulator was touched since the latest `wgmma.fence`.
  bool wgmmaFenced = false;
};

struct Warp {
  /// Lanes that wait for the rest of `mask` at a warp-wide instruction.
  struct Meeting {
    const void *key;
    uint32_t mask, arrived;
  };

  std::span<Thread> lanes;
  uint32_t live = 0, ready = 0, meeting = 0; ///< Sets of lanes.
  bool queued = false;
  llvm::SmallVector<Meeting, 2> meetings;
  /// The fewest registers that `setmaxnreg` can leave a thread.
  uint32_t registers = 24;
};

/// Threads that sleep until a phase is over.
struct Phase {
  uint32_t number = 0;
  std::vector<Thread *> sleepers;

  void advance() {
    ++number;
    for (Thread *thread : sleepers)
      thread->wake();
    sleepers.clear();
  }
  void wait(Thread &thread, llvm::function_ref<std::string()> describe) {
    sleepers.push_back(&thread);
    for (uint32_t current = number; number == current;)
      thread.sleep(describe);
  }
};

struct Warpgroup {
  Actor actor = 0; ///< Of its wgmmas.
  uint32_t arrived = 0;
  Phase phase;
};

/// A block's named barrier, or the barrier of a cluster.
struct Barrier {
  uint32_t arrived = 0;
  /// Without a count, every thread that has not exited takes part.
  std::optional<uint32_t> count;
  Phase phase;
  ClockUnion arrivals;
  SharedClock released;
  /// Threads that take `released` as the phase ends, since a named barrier may
  /// be used again by others before they run.
  std::vector<Thread *> acquirers;

  void completeIfFull(uint32_t liveThreads) {
    if (!arrived || arrived < count.value_or(liveThreads))
      return;
    arrived = 0;
    released = std::exchange(arrivals, {}).share();
    for (Thread *thread : acquirers)
      thread->seen = released;
    acquirers.clear();
    phase.advance();
  }
};

struct MBarrier {
  static constexpr uint32_t kBytes = 8;

  uint32_t offset = 0;
  Actor actor = 0; ///< Epoch `n + 1` is phase `n`.
  uint32_t count = 0, pending = 0;
  int64_t expectedBytes = 0, landedBytes = 0; ///< In this phase.
  uint32_t copiesInFlight = 0;
  Origin lastArrival, lastCopy;
  Stamp lastLanding;
  Phase phase;
  ClockUnion arrivals;
  SharedClock released;

  /// The stamp of whatever completes with the current phase.
  Stamp getStamp() const { return {actor, phase.number + 1}; }
};

struct Block {
  /// The latest access by a thread of another block.
  struct Visit {
    Origin origin;
    Stamp stamp;
    uint32_t clusterArrivals;
  };

  Block(Cluster &cluster, uint32_t index, uint32_t sharedBytes)
      : cluster(cluster), index(index), shared(sharedBytes) {}

  Cluster &cluster;
  uint32_t index; ///< In the grid.
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<Warpgroup> warpgroups;
  uint32_t liveThreads = 0;
  int64_t steps = 0;

  SharedMemory shared;
  std::array<Barrier, 16> barriers;
  std::map<uint32_t, MBarrier> mbarriers; ///< By address.

  std::map<Actor, Visit> visits;
  /// What the threads that have exited knew.
  ClockUnion exits;
  uint32_t clusterWaits = 0;
};

struct Cluster {
  /// The first actors are the threads of `blocks`, in order.
  std::deque<Block> blocks;
  Actor numActors = 0;
  uint32_t liveThreads = 0;
  Barrier barrier;

  /// The lanes of a warp usually acquire the same clock one after the other.
  struct {
    SharedClock seen, acquired, result;
  } lastAcquire;

  const Thread &getThread(Actor actor) const {
    size_t blockSize = blocks.front().threads.size();
    return blocks[actor / blockSize].threads[actor % blockSize];
  }
};

inline Origin Thread::getOrigin() const {
  return {instruction, block->index, index};
}

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_STATE_H
