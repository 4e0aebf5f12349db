//===- Race.cpp - Timing contestants against each other -------------------===//
//
// Sizes each contestant's turn from a trial, and then runs all rounds at once.
//
//===----------------------------------------------------------------------===//

#include "Execution/Race.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>
#include <random>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

/// Keeps graphs quick to build; longer turns replay them.
static constexpr int64_t kMaxCallsInGraph = 4096;
/// Rounds that are run first, and left out, while the clock settles.
static constexpr double kWarmUpSeconds = 0.05;

int64_t exec::countCopies(const GpuProperties &gpu, int64_t operandBytes) {
  return std::clamp<int64_t>(
      2 * gpu.cacheBytes / std::max<int64_t>(operandBytes, 1) + 1, 2,
      kMaxCallsInGraph);
}

Expected<GpuTimer::Graph> exec::captureCalls(GpuTimer &timer,
                                             const Contestant &contestant,
                                             int64_t calls, int64_t copies) {
  return timer.capture([&](void *stream) -> Error {
    for (int64_t call = 0; call < calls; ++call)
      if (Error error = contestant(stream, call % copies))
        return error;
    return Error::success();
  });
}

namespace {
struct PlannedTurn {
  GpuTimer::Turn turn;
  int64_t calls;
  double seconds;
};
} // namespace

/// A turn makes whole passes through the copies, and lasts about `seconds`.
static Expected<PlannedTurn> planTurn(GpuTimer &timer,
                                      const Contestant &contestant,
                                      int64_t copies, double seconds) {
  Expected<GpuTimer::Graph> pass =
      captureCalls(timer, contestant, copies, copies);
  if (!pass)
    return pass.takeError();
  Expected<std::vector<double>> trial = timer.time({{*pass}, {*pass}});
  if (!trial)
    return trial.takeError();

  double passSeconds = std::max(trial->back(), 1e-6);
  int64_t passes = std::max<int64_t>(std::llround(seconds / passSeconds), 1);
  int64_t replays = divideCeil(passes, kMaxCallsInGraph / copies);
  int64_t calls = passes / replays * copies;
  Expected<GpuTimer::Graph> graph =
      calls == copies ? *pass : captureCalls(timer, contestant, calls, copies);
  if (!graph)
    return graph.takeError();
  return PlannedTurn{{*graph, replays}, calls * replays, passes * passSeconds};
}

Expected<std::vector<Timing>> exec::race(GpuTimer &timer,
                                         ArrayRef<Contestant> contestants,
                                         int64_t copies,
                                         const RaceOptions &options) {
  std::vector<PlannedTurn> plans;
  std::vector<Timing> timings;
  double roundSeconds = 0;
  for (const Contestant &contestant : contestants) {
    auto plan = planTurn(timer, contestant, copies, options.turnSeconds);
    if (!plan)
      return plan.takeError();
    plans.push_back(*plan);
    timings.push_back({plan->turn.graph, {}});
    roundSeconds += plan->seconds;
  }

  auto warmUpRounds = int64_t(std::ceil(kWarmUpSeconds / roundSeconds));
  std::mt19937_64 engine(options.seed);
  auto order = to_vector(seq(plans.size()));
  std::vector<size_t> owners;
  std::vector<GpuTimer::Turn> turns;
  for (int64_t round = 0; round < warmUpRounds + options.rounds; ++round) {
    std::shuffle(order.begin(), order.end(), engine);
    for (size_t owner : order) {
      owners.push_back(owner);
      turns.push_back(plans[owner].turn);
    }
  }

  Expected<std::vector<double>> seconds = timer.time(turns);
  if (!seconds)
    return seconds.takeError();
  for (size_t i = warmUpRounds * plans.size(); i < turns.size(); ++i)
    timings[owners[i]].seconds.push_back((*seconds)[i] /
                                         plans[owners[i]].calls);
  return timings;
}

double exec::getMedian(std::vector<double> values) {
  llvm::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double exec::getSpeedup(const Timing &timing, const Timing &baseline) {
  std::vector<double> ratios;
  for (auto [ours, theirs] : zip_equal(timing.seconds, baseline.seconds))
    ratios.push_back(theirs / ours);
  return getMedian(std::move(ratios));
}
