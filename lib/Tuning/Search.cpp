//===- Search.cpp - The schedules that the cost model picks ---------------===//
//
// About a thousand candidates are ranked, and only the best are completed and
// checked. Where the user gave a tile, or the model does not cover the kernel,
// the rules of DefaultSchedule.cpp decide alone.
//
//===----------------------------------------------------------------------===//

#include "Tuning/Search.h"

#include "Tuning/Candidates.h"
#include "Tuning/DefaultSchedule.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Each is a kernel to compile.
constexpr size_t kMaxVariants = 12;
/// What a K that is known only at launch is taken to be.
constexpr int64_t kTypicalDepth = 4096;

namespace {
class Search {
public:
  Search(ScheduleAttr given, const Problem &problem, const Target &target)
      : given(given), problem(problem), target(target),
        candidates(listCandidates(given, problem, Breadth::Safe)) {}

  /// The number of the best legal candidate for these sizes.
  std::optional<size_t> findBest(const Problem &sizes);
  double estimate(size_t candidate, const Problem &sizes) const;
  Variants::Range makeRange(Variants &variants, size_t candidate,
                            const Problem &sizes, int64_t last);

private:
  const std::optional<Schedule> &complete(size_t candidate);

  ScheduleAttr given;
  const Problem &problem;
  const Target &target;
  SmallVector<Schedule, 0> candidates;
  std::map<size_t, std::optional<Schedule>> completed;
  /// From candidates to the variants' schedules.
  std::map<size_t, size_t> used;
};
} // namespace

const std::optional<Schedule> &Search::complete(size_t candidate) {
  auto [entry, isNew] = completed.try_emplace(candidate);
  if (isNew)
    entry->second =
        completeCandidate(candidates[candidate], given, problem, target);
  return entry->second;
}

double Search::estimate(size_t candidate, const Problem &sizes) const {
  // The model errs by a few percent, so a rarer kind of kernel must promise
  // more than that. Multicast saves power, which only long runs show.
  constexpr double kMargin = 0.02, kLongKernel = 100;
  const Schedule &s = candidates[candidate];
  double time = estimateCost(s, sizes, target).total;
  int doubts = (s.work == WorkKind::StreamK) +
               (time > kShortKernel && s.operands == OperandsKind::Swapped) +
               (time > kLongKernel && s.cluster == TileShape{1, 1}) +
               (time > kLongKernel && s.block[0] != 128);
  return time * (1 + kMargin * doubts);
}

std::optional<size_t> Search::findBest(const Problem &sizes) {
  SmallVector<std::pair<double, size_t>, 0> ranking;
  for (size_t candidate : llvm::seq(candidates.size()))
    ranking.emplace_back(estimate(candidate, sizes), candidate);
  llvm::sort(ranking);
  for (size_t candidate : llvm::make_second_range(ranking))
    if (complete(candidate))
      return candidate;
  return std::nullopt;
}

/// Ranges come in increasing order, so the first of a schedule is its shortest.
Variants::Range Search::makeRange(Variants &variants, size_t candidate,
                                  const Problem &sizes, int64_t last) {
  Cost cost = estimateCost(candidates[candidate], sizes, target);
  auto [number, isNew] = used.try_emplace(candidate, variants.schedules.size());
  if (const std::optional<Schedule> &schedule = complete(candidate);
      isNew && schedule) {
    variants.schedules.push_back(*schedule);
    variants.schedules.back().start =
        given.getStart().value_or(chooseStart(cost));
  }
  return {last, number->second, cost};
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
  SmallVector<int64_t> sizes = {8, 16, 32, 64, 96, 128, 192};
  for (int64_t size = 256; size <= 4096; size += 128)
    sizes.push_back(size);
  sizes.append({6144, kLargeSize});
  return sizes;
}

/// Adds, one at a time, the schedule that saves the most over all sizes.
static std::optional<Variants> coverSizes(Search &search, Problem problem,
                                          Variants::Measure measure) {
  // A variant must be worth 5% at two sizes, or as much as that is at 10 us.
  constexpr double kLeastGain = 0.1, kLeastTime = 10;
  SmallVector<int64_t> sizes = getSampleSizes();
  SmallVector<Problem, 0> samples;
  SetVector<size_t> winners;
  for (int64_t size : llvm::reverse(sizes)) {
    (measure == Variants::Measure::Rows ? problem.m : problem.n) = size;
    std::optional<size_t> best =
        search.findBest(*samples.insert(samples.begin(), problem));
    if (!best)
      return std::nullopt;
    winners.insert(*best);
  }

  SmallVector<size_t> choices(sizes.size(), winners.front());
  auto getSaving = [&](size_t candidate, size_t sample) {
    double now = search.estimate(choices[sample], samples[sample]);
    double then = search.estimate(candidate, samples[sample]);
    return std::max(now - then, 0.0) / std::max(then, kLeastTime);
  };
  auto getGain = [&](size_t candidate) {
    double gain = 0;
    // Powers of two are by far the most common sizes.
    for (auto [sample, size] : llvm::enumerate(sizes))
      gain +=
          getSaving(candidate, sample) * (llvm::isPowerOf2_64(size) ? 3 : 1);
    return gain;
  };
  for (size_t count = 1; count < kMaxVariants; ++count) {
    auto gains = llvm::map_to_vector(winners, getGain);
    const double *best = llvm::max_element(gains);
    if (*best < kLeastGain)
      break;
    size_t added = winners[best - gains.begin()];
    for (auto [sample, choice] : llvm::enumerate(choices))
      if (getSaving(added, sample) > 0)
        choice = added;
  }

  Variants variants{{}, measure, {}};
  for (auto [sample, choice] : llvm::enumerate(choices))
    if (sample + 1 == choices.size() || choice != choices[sample + 1])
      variants.ranges.push_back(
          search.makeRange(variants, choice, samples[sample], sizes[sample]));
  return variants;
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
  std::optional<size_t> first = search.findBest(small);
  std::optional<size_t> second = search.findBest(large);
  if (!first || !second)
    return std::nullopt;
  Variants variants;
  if (*first != *second)
    variants.ranges.push_back(
        search.makeRange(variants, *first, small, getFewTiles(target)));
  variants.ranges.push_back(search.makeRange(variants, *second, large, 0));
  return variants;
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
