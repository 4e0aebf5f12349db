//===- Warp.cpp - Instructions that a warp meets at -----------------------===//
//
// shfl.sync, elect.sync and bar.warp.sync. Every warp-wide instruction orders
// the memory accesses of its lanes, as it does on the hardware.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

#include <bit>

namespace tilegemm::sim {

template <typename Fn>
static void forEachLane(Warp &warp, uint32_t lanes, Fn fn) {
  for (; lanes; lanes &= lanes - 1)
    fn(warp.lanes[std::countr_zero(lanes)]);
}

static void runTogether(Warp &warp, uint32_t lanes,
                        llvm::function_ref<void(std::span<Thread>)> action) {
  ClockUnion sum;
  forEachLane(warp, lanes, [&](Thread &lane) {
    sum.add(lane.seen);
    sum.add(lane.now);
  });
  SharedClock seen = sum.share();
  forEachLane(warp, lanes, [&](Thread &lane) { lane.seen = seen; });
  // The action's accesses fall into the epochs that all lanes now know of.
  if (action)
    action(warp.lanes);
  forEachLane(warp, lanes, [](Thread &lane) { ++lane.now.epoch; });
}

/// Waits for the lanes of `mask` to come with the same `key`. Those that have
/// exited are excused unless the instruction is `aligned`.
static void meet(Thread &thread, const void *key, uint32_t mask, bool aligned,
                 llvm::function_ref<void(std::span<Thread>)> action) {
  Warp &warp = *thread.warp;
  uint32_t self = 1u << thread.getLane();
  if (!(mask & self))
    thread.fail(Fault::IllegalInstruction,
                "is executed by a lane outside its mask {0:x}", mask);
  warp.meeting |= self;
  while (warp.meeting & self) {
    auto *meeting = llvm::find_if(warp.meetings, [&](Warp::Meeting &other) {
      return other.key == key && other.mask == mask;
    });
    if (meeting == warp.meetings.end())
      meeting = &warp.meetings.emplace_back(Warp::Meeting{key, mask, 0});
    uint32_t arrived = meeting->arrived |= self;
    if (mask & ~arrived & (aligned ? kAllLanes : warp.live)) {
      thread.sleep([] { return std::string("the rest of the warp"); });
      continue;
    }
    warp.meetings.erase(meeting);
    runTogether(warp, arrived, action);
    warp.meeting &= ~arrived;
    // The last lane does not run ahead: all go on in the same turn.
    thread.machine->makeReady(warp, arrived);
    thread.yield();
  }
}

void meetWarp(Thread &thread,
              llvm::function_ref<void(std::span<Thread>)> action) {
  meet(thread, thread.instruction, kAllLanes, /*aligned=*/true, action);
}

/// The lane that `thread` reads, if it is within the segment.
static std::optional<int> getSourceLane(const Thread &thread,
                                        ShuffleMode mode) {
  int lane = thread.getLane();
  int offset = thread.get(2) & 31;
  int clamp = thread.get(3) & 31, segmentMask = thread.get(3) >> 8 & 31;
  int bound = (lane & segmentMask) | (clamp & ~segmentMask);
  int source = 0;
  switch (mode) {
  case ShuffleMode::Up:
    source = lane - offset;
    return source >= bound ? std::optional(source) : std::nullopt;
  case ShuffleMode::Down:
    source = lane + offset;
    break;
  case ShuffleMode::Butterfly:
    source = lane ^ offset;
    break;
  case ShuffleMode::Index:
    source = (lane & segmentMask) | (offset & ~segmentMask);
    break;
  }
  return source <= bound ? std::optional(source) : std::nullopt;
}

Semantics shuffle(ShuffleMode mode) {
  return [=](Thread &thread) {
    uint32_t mask = thread.get(0);
    meet(thread, thread.instruction, mask, /*aligned=*/false,
         [&](std::span<Thread>) {
           Warp &warp = *thread.warp;
           uint32_t lanes = mask & warp.live;
           // A lane that takes no part gives an unpredictable value.
           std::array<uint32_t, kWarpSize> values;
           values.fill(~0u);
           forEachLane(warp, lanes, [&](Thread &lane) {
             values[lane.getLane()] = lane.get(1);
           });
           forEachLane(warp, lanes, [&](Thread &lane) {
             std::optional<int> source = getSourceLane(lane, mode);
             lane.set(0, values[source.value_or(lane.getLane())]);
             lane.set(1, source.has_value());
           });
         });
  };
}

Semantics elect() {
  return [](Thread &thread) {
    uint32_t mask = thread.get(0);
    meet(thread, thread.instruction, mask, /*aligned=*/false,
         [&](std::span<Thread>) {
           uint32_t lanes = mask & thread.warp->live;
           uint32_t leader = std::countr_zero(lanes);
           forEachLane(*thread.warp, lanes, [&](Thread &lane) {
             lane.set(0, lane.getLane() == leader);
           });
         });
  };
}

Semantics syncWarp() {
  // Lanes may meet at different bar.warp.sync instructions.
  return [](Thread &thread) {
    meet(thread, /*key=*/nullptr, thread.get(0), /*aligned=*/false, nullptr);
  };
}

} // namespace tilegemm::sim
