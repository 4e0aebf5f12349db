//===- Race.h - Timing contestants against each other -----------*- C++ -*-===//
//
// A GPU's clock drifts under load by more than good kernels differ. So the
// contestants take many short turns in shuffled order, and are compared round
// by round.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_RACE_H
#define TILEGEMM_EXECUTION_RACE_H

#include "Execution/GpuTimer.h"

#include <functional>

namespace tilegemm::exec {

/// Enqueues one call on a stream, with one of the copies of the operands.
using Contestant = std::function<llvm::Error(void *stream, int64_t copy)>;

struct RaceOptions {
  int rounds = 100;
  double turnSeconds = 2e-3;
  uint64_t seed = 0;
};

struct Timing {
  /// The graph that was timed.
  GpuTimer::Graph graph;
  /// Of one call, in each round.
  std::vector<double> seconds;
};

/// How many copies of operands of this size keep them from staying in the L2.
int64_t countCopies(const GpuProperties &gpu, int64_t operandBytes);

/// Captures `calls` calls that rotate through the copies.
llvm::Expected<GpuTimer::Graph> captureCalls(GpuTimer &timer,
                                             const Contestant &contestant,
                                             int64_t calls, int64_t copies);

llvm::Expected<std::vector<Timing>> race(GpuTimer &timer,
                                         llvm::ArrayRef<Contestant> contestants,
                                         int64_t copies,
                                         const RaceOptions &options);

double getMedian(std::vector<double> values);

/// The median, over the rounds, of how many times faster `timing` was.
double getSpeedup(const Timing &timing, const Timing &baseline);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_RACE_H
