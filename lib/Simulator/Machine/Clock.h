//===- Clock.h - Which events happen before which ---------------*- C++ -*-===//
//
// Races are found with vector clocks, so a missing wait is reported whether or
// not the threads happened to run in a harmful order.
//
// An actor is anything whose events are ordered among themselves: a thread, the
// phases of an mbarrier, the wgmmas of a warpgroup, the bulk stores of a
// thread. A clock holds, for each actor, the latest epoch known to be over.
// Threads that synchronise share one immutable clock, which keeps barriers
// linear in cost.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_CLOCK_H
#define TILEGEMM_SIMULATOR_MACHINE_CLOCK_H

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tilegemm::sim {

using Actor = uint32_t;
/// Counts from 1; every clock covers epoch 0.
using Epoch = uint32_t;

struct Stamp {
  Actor actor = 0;
  Epoch epoch = 0;

  /// Of a copy that has not landed. No clock covers it.
  static constexpr Stamp inFlight() { return {~Actor(0), 1}; }
  bool operator==(const Stamp &) const = default;
};

class Clock : public llvm::RefCountedBase<Clock> {
public:
  Clock() = default;
  Clock(const Clock &) = default;
  /// Leaves the reference count alone.
  Clock &operator=(const Clock &other) {
    epochs = other.epochs;
    return *this;
  }

  Epoch operator[](Actor actor) const {
    return actor < epochs.size() ? epochs[actor] : 0;
  }
  bool covers(Stamp stamp) const { return (*this)[stamp.actor] >= stamp.epoch; }

  void add(Stamp stamp) {
    grow(stamp.actor + 1);
    epochs[stamp.actor] = std::max(epochs[stamp.actor], stamp.epoch);
  }
  void add(const Clock &other) {
    grow(other.epochs.size());
    std::transform(other.epochs.begin(), other.epochs.end(), epochs.begin(),
                   epochs.begin(),
                   [](Epoch lhs, Epoch rhs) { return std::max(lhs, rhs); });
  }

private:
  void grow(size_t size) {
    if (epochs.size() < size)
      epochs.resize(size);
  }

  std::vector<Epoch> epochs;
};

using SharedClock = llvm::IntrusiveRefCntPtr<const Clock>;

/// The union of what the threads arriving at a barrier know.
class ClockUnion {
public:
  void add(Stamp stamp) { sum.add(stamp); }
  void add(const SharedClock &clock) {
    if (clock == lastAdded)
      return;
    sum.add(*clock);
    lastAdded = clock;
  }
  bool covers(Stamp stamp) const { return sum.covers(stamp); }
  SharedClock share() const { return new Clock(sum); }

private:
  Clock sum;
  SharedClock lastAdded;
};

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_CLOCK_H
