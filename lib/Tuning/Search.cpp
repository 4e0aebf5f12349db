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

#include "llvm/ADT/MapVector.h"

#include <queue>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Each is a kernel to compile.
constexpr size_t kMaxVariants = 20;
/// What a K that is known only at launch is taken to be.
constexpr int64_t kTypicalDepth = 4096;

namespace {
/// A candidate, and the largest measure for which it was chosen at `sizes`.
struct Choice {
  size_t candidate;
  Problem sizes;
  int64_t last;
};

class Search {
public:
  Search(ScheduleAttr given, const Problem &problem, const Target &target)
      : given(given), problem(problem), target(target),
        candidates(listCandidates(given, problem, Breadth::Safe)),
        legality(candidates.size(), Legality::Unknown) {}

  /// The numbers of the best legal candidates for these sizes, in order.
  SmallVector<size_t> findBest(const Problem &sizes, size_t count);
  double estimate(size_t candidate, const Problem &sizes) const;
  /// From choices in increasing order.
  Variants makeVariants(Variants::Measure measure,
                        ArrayRef<Choice> choices) const;

private:
  enum class Legality : uint8_t { Unknown, Legal, Illegal };
  /// Completes the candidate in place, if it is legal.
  bool complete(size_t candidate);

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

double Search::estimate(size_t candidate, const Problem &sizes) const {
  // The model errs by a few percent, so a rarer kind of kernel must promise
  // more than that. Multicast saves power, which only long runs show, and not
  // every chip has the SMs for as many large clusters.
  constexpr double kMargin = 0.02, kLongKernel = 150;
  const Schedule &s = candidates[candidate];
  double time = estimateCost(s, sizes, target).total;
  int doubts = 2 * (s.work == WorkKind::StreamK) +
               (s.cluster[0] * s.cluster[1] * getClusterDepth(s, target) > 2) +
               (time > kLongKernel && s.operands == OperandsKind::Swapped) +
               (time > kLongKernel && s.cluster == TileShape{1, 1}) +
               (time > kLongKernel && s.block[0] != 128);
  return time * (1 + kMargin * doubts);
}

SmallVector<size_t> Search::findBest(const Problem &sizes, size_t count) {
  using Ranked = std::pair<double, size_t>;
  std::priority_queue<Ranked, std::vector<Ranked>, std::greater<>> ranking;
  for (size_t candidate : llvm::seq(candidates.size()))
    if (legality[candidate] != Legality::Illegal)
      ranking.emplace(estimate(candidate, sizes), candidate);

  // A candidate may turn out worse once it is complete, and then ranks anew.
  SmallVector<size_t> best;
  while (!ranking.empty() && best.size() < count) {
    size_t candidate = ranking.top().second;
    ranking.pop();
    if (legality[candidate] == Legality::Legal)
      best.push_back(candidate);
    else if (complete(candidate))
      ranking.emplace(estimate(candidate, sizes), candidate);
  }
  return best;
}

Variants Search::makeVariants(Variants::Measure measure,
                              ArrayRef<Choice> choices) const {
  Variants variants{{}, measure, {}};
  llvm::MapVector<size_t, SmallVector<Problem, 0>> served;
  for (const auto &[candidate, sizes, last] : choices) {
    auto *entry = served.try_emplace(candidate).first;
    entry->second.push_back(sizes);
    auto number = static_cast<size_t>(entry - served.begin());
    if (!variants.ranges.empty() && variants.ranges.back().schedule == number)
      variants.ranges.pop_back();
    variants.ranges.push_back(
        {last, number, estimateCost(candidates[candidate], sizes, target)});
  }
  for (const auto &[candidate, sizes] : served)
    variants.schedules.push_back(
        addHints(candidates[candidate], given, sizes, target));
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
  SmallVector<int64_t> sizes = {8, 16, 24, 32, 48, 64, 96};
  for (int64_t size = 128; size < 1024; size += 64)
    sizes.push_back(size);
  for (int64_t size = 1024; size < 4096; size += 128)
    sizes.push_back(size);
  for (int64_t size = 4096; size <= kLargeSize; size += 256)
    sizes.push_back(size);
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
  // A variant must be worth 1% from one power of two to the next.
  constexpr double kLeastGain = 0.01;
  // One that is second at many sizes may be worth more than any first.
  constexpr size_t kRunnersUp = 3;
  SmallVector<Choice, 0> choices;
  SmallVector<double> weights;
  SetVector<size_t> contenders;
  for (int64_t size : getSampleSizes()) {
    (measure == Variants::Measure::Rows ? problem.m : problem.n) = size;
    SmallVector<size_t> best = search.findBest(problem, kRunnersUp);
    if (best.empty())
      return std::nullopt;
    contenders.insert_range(best);
    weights.push_back(
        getWeight(choices.empty() ? size / 2 : choices.back().last, size));
    choices.push_back({best.front(), problem, size});
  }

  // Logarithms of times, at each size.
  DenseMap<size_t, SmallVector<double>> times;
  for (size_t candidate : contenders)
    times[candidate] = llvm::map_to_vector(choices, [&](const Choice &choice) {
      return std::log(search.estimate(candidate, choice.sizes));
    });
  size_t forLargest = choices.back().candidate;
  for (Choice &choice : choices)
    choice.candidate = forLargest;
  auto getSaving = [&](size_t candidate, size_t sample) {
    return std::max(times[choices[sample].candidate][sample] -
                        times[candidate][sample],
                    0.0);
  };
  auto getGain = [&](size_t candidate) {
    double gain = 0;
    for (auto [sample, weight] : llvm::enumerate(weights))
      gain += weight * getSaving(candidate, sample);
    return gain;
  };
  for (size_t count = 1; count < kMaxVariants; ++count) {
    auto gains = llvm::map_to_vector(contenders, getGain);
    const double *best = llvm::max_element(gains);
    if (*best < kLeastGain)
      break;
    size_t added = contenders[best - gains.begin()];
    for (auto [sample, choice] : llvm::enumerate(choices))
      if (getSaving(added, sample) > 0)
        choice.candidate = added;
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
  SmallVector<size_t> first = search.findBest(small, 1);
  SmallVector<size_t> second = search.findBest(large, 1);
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
