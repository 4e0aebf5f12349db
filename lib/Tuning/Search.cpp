//===- Search.cpp - The schedules that the cost model picks ---------------===//
//
// A few thousand candidates are ranked, and only the best are completed and
// checked. Where the user gave a tile, or the model does not cover the kernel,
// the rules of DefaultSchedule.cpp decide alone.
//
//===----------------------------------------------------------------------===//

#include "Tuning/Search.h"

#include "Tuning/Candidates.h"
#include "Tuning/DefaultSchedule.h"
#include "Tuning/Hints.h"

#include <cmath>
#include <queue>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Each is a kernel to compile.
constexpr size_t kMaxVariants = 24;
/// What a K that is known only at launch is taken to be.
constexpr int64_t kTypicalDepth = 4096;

namespace {
/// A schedule for the range that ends at the measure `last`, with `sizes`.
struct Choice {
  Schedule schedule;
  Problem sizes;
  int64_t last;
};

class Search {
public:
  Search(ScheduleAttr given, const Problem &problem, const Target &target)
      : given(given), problem(problem), target(target),
        candidates(listCandidates(given, problem, Breadth::Safe)),
        legality(candidates.size(), Legality::Unknown) {}

  /// The best legal schedules for these sizes, in order.
  SmallVector<Schedule, 0> findBest(const Problem &sizes, size_t count);
  /// The model's time, and a margin for what it does not know.
  double estimate(const Schedule &schedule, const Problem &sizes) const;
  /// From choices in increasing order.
  Variants makeVariants(Variants::Measure measure,
                        ArrayRef<Choice> choices) const;

private:
  enum class Legality : uint8_t { Unknown, Legal, Illegal };
  /// Completes the candidate in place, if it is legal.
  bool complete(size_t candidate);
  int countDoubts(const Schedule &s, const Problem &sizes,
                  const Cost &cost) const;

  ScheduleAttr given;
  const Problem &problem;
  const Target &target;
  SmallVector<Schedule, 0> candidates;
  SmallVector<Legality, 0> legality;
};
} // namespace

bool Search::complete(size_t candidate) {
  if (legality[candidate] == Legality::Unknown) {
    std::optional<Schedule> whole =
        completeCandidate(candidates[candidate], given, problem, target);
    legality[candidate] = whole ? Legality::Legal : Legality::Illegal;
    candidates[candidate] = whole.value_or(candidates[candidate]);
  }
  return legality[candidate] == Legality::Legal;
}

/// The model is fitted to short runs, but long kernels are limited by power.
static int countDoubtsWhenHot(const Schedule &s, const Problem &sizes,
                              const Cost &cost, double filled) {
  constexpr double kWarmKernel = 75, kHotKernel = 150;
  // Idle SMs no longer let the others run faster.
  int doubts = 2 * (cost.total > kWarmKernel && filled < 0.93 &&
                    cost.loop * cost.waves > 2 * cost.memory);
  // The largest tiles take the least power.
  bool isLargest =
      sizes.hasPartialSums()
          ? s.block[0] >= 128
          : s.block[0] == 128 && s.block[1] * sizes.accumulators == 256;
  // Teams that take turns lose several percent without multicast.
  bool needsMulticast = s.getTeams() > 1 && s.cluster == TileShape{1, 1};
  if (cost.total > kHotKernel)
    doubts += !isLargest + 4 * needsMulticast;
  return doubts;
}

// The model errs by a few percent, and for some kinds of kernel mostly one way.
// Those must promise more than that.
int Search::countDoubts(const Schedule &s, const Problem &sizes,
                        const Cost &cost) const {
  constexpr int64_t kLongLoop = 80;
  int64_t cluster = s.cluster[0] * s.cluster[1] * getClusterDepth(s, target);
  bool hasMulticast = s.cluster != TileShape{1, 1};
  double filled =
      cost.busyMultiprocessors / static_cast<double>(target.multiprocessors);
  int doubts =
      2 * (s.work == WorkKind::StreamK) + 2 * (s.stages < 4 && s.stages != 0);
  // Not every chip has the SMs for as many large clusters.
  doubts += cluster > 2 && filled > 0.8;
  // Where only some SMs hold two parts of a sum, all others wait for those.
  doubts += 3 * (s.split > 1 && cost.waves > 1 && cost.residentBlocks > 1);
  // A second team gains nothing here, and keeps the next kernel's blocks out.
  doubts += 3 * (s.getTeams() > 1 && cost.waves == 1 && s.block[1] <= 64);
  // Small tiles need L2 to serve them together, but over time they drift apart.
  doubts += 2 * (!hasMulticast && s.block[0] == 64 &&
                 std::min(sizes.m, sizes.n) > s.block[1] &&
                 sizes.k / s.split / s.blockK > kLongLoop);
  // One team alone is slow at narrow stores.
  doubts += 5 * (s.getTeams() > 1 && hasUnalignedOutput(sizes));
  // A part of K gains less with block scales than its shorter loop promises.
  doubts += 4 * (sizes.scaleDepth != 0 && s.split > 1);
  // Partial sums in two parts release their slot late, and a peer waits too.
  if (sizes.hasPartialSums() && s.warp[0] > 64)
    return doubts + 2 * hasMulticast;
  return doubts + countDoubtsWhenHot(s, sizes, cost, filled);
}

double Search::estimate(const Schedule &schedule, const Problem &sizes) const {
  constexpr double kMargin = 0.02;
  Cost cost = estimateCost(schedule, sizes, target);
  // A variant serves sizes besides the one that its hints are for.
  int misfits = countMisfits(schedule, given, sizes, target);
  return cost.total *
         (1 + kMargin * (countDoubts(schedule, sizes, cost) + misfits));
}

SmallVector<Schedule, 0> Search::findBest(const Problem &sizes, size_t count) {
  // Refining and completing take long, so they wait until a candidate leads
  // without them. Refining seldom gains more than this.
  constexpr double kRefinedShare = 0.97, kRefinedSaving = 1;
  using Ranked = std::tuple<double, size_t, /*isRefined=*/bool>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> ranking;
  for (auto [candidate, schedule] : llvm::enumerate(candidates))
    if (legality[candidate] != Legality::Illegal)
      ranking.emplace(estimateCost(schedule, sizes, target).total *
                              kRefinedShare -
                          kRefinedSaving,
                      candidate, false);

  auto get = [&](size_t candidate) {
    return refine(candidates[candidate], given, sizes, target);
  };
  SmallVector<Schedule, 0> best;
  while (!ranking.empty() && best.size() < count) {
    auto [time, candidate, isRefined] = ranking.top();
    ranking.pop();
    if (isRefined && legality[candidate] == Legality::Legal)
      best.push_back(get(candidate));
    else if (!isRefined || complete(candidate))
      ranking.emplace(estimate(get(candidate), sizes), candidate, true);
  }
  return best;
}

/// The place of `schedule` in `list`, at whose end it is added if it is new.
static size_t enlist(SmallVectorImpl<Schedule> &list,
                     const Schedule &schedule) {
  auto place = static_cast<size_t>(llvm::find(list, schedule) - list.begin());
  if (place == list.size())
    list.push_back(schedule);
  return place;
}

Variants Search::makeVariants(Variants::Measure measure,
                              ArrayRef<Choice> choices) const {
  Variants variants{{}, measure, {}};
  for (const auto &[schedule, sizes, last] : choices) {
    size_t number = enlist(variants.schedules, schedule);
    if (!variants.ranges.empty() && variants.ranges.back().schedule == number)
      variants.ranges.pop_back();
    variants.ranges.push_back(
        {last, number, estimateCost(schedule, sizes, target)});
  }
  return variants;
}

/// `problem`, with large sizes for those that are open.
static Problem getLargeInstance(Problem problem) {
  auto settle = [](int64_t &size, int64_t typical) {
    size = ShapedType::isDynamic(size) ? typical : std::max<int64_t>(size, 1);
  };
  // Many batches come with modest matrices, as in attention.
  bool isBatched = ShapedType::isDynamic(problem.batch);
  settle(problem.m, isBatched ? 1024 : kLargeSize);
  settle(problem.n, isBatched ? 1024 : kLargeSize);
  settle(problem.k, isBatched ? 512 : kTypicalDepth);
  settle(problem.batch, 64);
  return problem;
}

/// The ends of the ranges that a single open size is cut into.
static SmallVector<int64_t> getSampleSizes() {
  constexpr int64_t kLeastStep = 8, kStepsToDouble = 16;
  SmallVector<int64_t> sizes;
  for (int64_t size = kLeastStep, step = kLeastStep; size <= kLargeSize;
       size += step) {
    sizes.push_back(size);
    if (size == 2 * step * kStepsToDouble)
      step *= 2;
  }
  return sizes;
}

/// How likely a size is to fall into the range from `before` to `size`. Sizes
/// spread evenly over their logarithms, but powers of two are far more common.
static double getWeight(int64_t before, int64_t size) {
  constexpr double kPowerOfTwo = 0.5;
  return std::log2(static_cast<double>(size) / static_cast<double>(before)) +
         (llvm::isPowerOf2_64(size) ? kPowerOfTwo : 0);
}

/// Adds, one at a time, the schedule that saves the most over all sizes.
static std::optional<Variants> coverSizes(Search &search, Problem problem,
                                          Variants::Measure measure) {
  // A variant must be worth 0.5% from one power of two to the next.
  constexpr double kLeastGain = 0.005;
  // One that is second at many sizes may be worth more than any first.
  constexpr size_t kRunnersUp = 3;
  SmallVector<Choice, 0> choices;
  SmallVector<double> weights;
  SmallVector<Schedule, 0> contenders;
  for (int64_t size : getSampleSizes()) {
    (measure == Variants::Measure::Rows ? problem.m : problem.n) = size;
    SmallVector<Schedule, 0> best = search.findBest(problem, kRunnersUp);
    if (best.empty())
      return std::nullopt;
    for (const Schedule &schedule : best)
      enlist(contenders, schedule);
    weights.push_back(
        getWeight(choices.empty() ? size / 2 : choices.back().last, size));
    choices.push_back({best.front(), problem, size});
  }

  // Logarithms of times, at each size.
  auto getTimes = [&](const Schedule &schedule) {
    return llvm::map_to_vector(choices, [&](const Choice &choice) {
      return std::log(search.estimate(schedule, choice.sizes));
    });
  };
  auto times = llvm::map_to_vector<0>(contenders, getTimes);
  SmallVector<double> current(choices.size(), HUGE_VAL);
  auto getGain = [&](ArrayRef<double> other) {
    double gain = 0;
    for (auto [weight, now, then] : llvm::zip_equal(weights, current, other))
      gain += weight * std::max(now - then, 0.0);
    return gain;
  };
  size_t added = enlist(contenders, choices.back().schedule);
  for (size_t count = 0; count < kMaxVariants; ++count) {
    for (auto [choice, now, then] :
         llvm::zip_equal(choices, current, times[added])) {
      if (then < now)
        choice.schedule = contenders[added];
      now = std::min(now, then);
    }
    auto gains = llvm::map_to_vector(times, getGain);
    added = static_cast<size_t>(llvm::max_element(gains) - gains.begin());
    if (gains[added] < kLeastGain)
      break;
  }
  return search.makeVariants(measure, choices);
}

/// The tiles that leave half of the GPU idle.
static int64_t getFewTiles(const Target &target) {
  return target.multiprocessors / 2 - 1;
}

static std::optional<Variants> searchVariants(ScheduleAttr given,
                                              const Problem &problem,
                                              const Target &target) {
  Search search(given, problem, target);
  Problem large = getLargeInstance(problem);
  bool rowsAreOpen = ShapedType::isDynamic(problem.m);
  if (ShapedType::isStatic(problem.batch) &&
      rowsAreOpen != ShapedType::isDynamic(problem.n))
    return coverSizes(search, large,
                      rowsAreOpen ? Variants::Measure::Rows
                                  : Variants::Measure::Columns);

  Problem small = getLargeInstance(getSmallInstance(problem));
  SmallVector<Schedule, 0> first = search.findBest(small, 1);
  SmallVector<Schedule, 0> second = search.findBest(large, 1);
  if (first.empty() || second.empty())
    return std::nullopt;
  SmallVector<Choice, 2> choices = {{second.front(), large, 0}};
  if (first != second)
    choices.insert(choices.begin(),
                   {first.front(), small, getFewTiles(target)});
  return search.makeVariants(Variants::Measure::Tiles, choices);
}

llvm::Expected<Variants> tilegemm::chooseVariants(ScheduleAttr given,
                                                  const Problem &problem,
                                                  const Target &target) {
  if (isModelled(given, problem, target))
    if (std::optional<Variants> found = searchVariants(given, problem, target))
      return *found;

  llvm::Expected<Schedule> large = completeSchedule(given, problem, target);
  if (!large)
    return large.takeError();
  std::optional<Schedule> small = llvm::expectedToOptional(
      completeSchedule(given, getSmallInstance(problem), target));
  if (!small || small->block == large->block)
    return Variants{{*large}, Variants::Measure::Tiles, {{0, 0, {}}}};
  return Variants{{*small, *large},
                  Variants::Measure::Tiles,
                  {{getFewTiles(target), 0, {}}, {0, 1, {}}}};
}
