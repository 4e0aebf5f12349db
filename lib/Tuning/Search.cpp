//===- Search.cpp - The schedules that the cost model picks ---------------===//
//
// About a thousand candidates are ranked, and only the best are completed and
// checked. Where the user gave a tile, or the model does not cover the kernel,
// the rules of DefaultSchedule.cpp decide alone.
//
//===----------------------------------------------------------------------===//

#include "Tuning/Search.h"

#include "Tuning/DefaultSchedule.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Each is a kernel to compile.
constexpr size_t kMaxVariants = 8;
/// What a K that is known only at launch is taken to be.
constexpr int64_t kTypicalDepth = 4096;
/// Only a kernel this short gains from starting while the previous one ends.
constexpr double kShortKernel = 25;

namespace {
class Search {
public:
  Search(ScheduleAttr given, const Problem &problem, const Target &target);

  /// The number of the best legal candidate for these sizes.
  std::optional<size_t> findBest(const Problem &sizes);
  double estimate(size_t candidate, const Problem &sizes) const;
  Variants::Range makeRange(Variants &variants, size_t candidate,
                            const Problem &sizes, int64_t last);

private:
  void addTiles(Schedule schedule);
  void addDistributions(Schedule schedule);
  int64_t getMostSums(const Schedule &schedule) const;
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

template <typename T>
static bool allows(std::optional<T> given, T value) {
  return given.value_or(value) == value;
}

Search::Search(ScheduleAttr given, const Problem &problem, const Target &target)
    : given(given), problem(problem), target(target) {
  Schedule schedule;
  schedule.mma = MmaKind::Wgmma;
  schedule.copy = CopyKind::Tma;
  schedule.blockK = 128 / problem.operands.elementBytes();
  for (OperandsKind operands :
       {OperandsKind::Straight, OperandsKind::Swapped}) {
    for (RolesKind roles : {RolesKind::Specialized, RolesKind::PingPong}) {
      schedule.operands = operands;
      schedule.roles = roles;
      if (allows(given.getOperands(), operands) &&
          allows(given.getRoles(), roles) &&
          (operands == OperandsKind::Straight || problem.accumulators == 1))
        addTiles(schedule);
    }
  }
}

/// The sums that a thread can hold with no spill in the rest of the kernel.
int64_t Search::getMostSums(const Schedule &schedule) const {
  bool isLight =
      problem.epilogueInstructions <= 1 && problem.operands.elementBytes() == 2;
  int64_t sums = 128;
  if (schedule.block[0] == 192)
    sums = isLight ? 96 : 64;
  else if (schedule.getTeams() > 1 && isLight)
    sums = 192;
  // An fp8 sum has a partial sum beside it.
  return sums / problem.accumulators / (problem.operands.a.isFloat(8) ? 2 : 1);
}

void Search::addTiles(Schedule schedule) {
  // One warpgroup alone is slow at a long epilogue, and short of registers.
  int64_t instructions = problem.epilogueInstructions;
  int64_t mostTeamRows = instructions <= 4 ? 128 : instructions <= 8 ? 64 : 0;
  for (int64_t rows : {128, 64, 192, 256}) {
    if (schedule.getTeams() > 1 && rows > mostTeamRows)
      continue;
    for (int64_t columns = 8; columns * problem.accumulators <= 256;
         columns += columns < 32 ? 8 : 16) {
      schedule.block = {rows, columns};
      schedule.warp = {schedule.getTeams() > 1 ? rows
                       : rows == 256           ? 128
                                               : 64,
                       columns};
      if (schedule.warp[0] * columns >
          getMostSums(schedule) * getIssuingThreads(schedule.mma))
        continue;
      for (TileShape cluster : {TileShape{1, 1}, {2, 1}, {1, 2}}) {
        schedule.cluster = cluster;
        // Each block of a pair fetches whole swizzle patterns.
        if (cluster[0] == 1 || columns % (2 * kSwizzleLines) == 0)
          addDistributions(schedule);
      }
    }
  }
}

void Search::addDistributions(Schedule schedule) {
  auto add = [&](WorkKind work, int64_t split) {
    schedule.work = work;
    schedule.split = split;
    if (allows(given.getWork(), work) && allows(given.getSplit(), split))
      candidates.push_back(schedule);
  };
  add(WorkKind::Persistent, 1);
  // Sharing K pays only for the right sizes, so at most one may be open.
  if (schedule.getTeams() > 1 || ShapedType::isDynamic(problem.k) ||
      llvm::count_if(std::array{problem.batch, problem.m, problem.n},
                     ShapedType::isDynamic) > 1)
    return;
  constexpr int64_t kLeastSteps = 4, kMostSplitSums = 24576;
  for (int64_t split : {2, 3, 4, 8, 16, 32})
    if (problem.k >= split * kLeastSteps * schedule.blockK &&
        schedule.block[0] * schedule.block[1] * problem.accumulators <=
            kMostSplitSums)
      add(WorkKind::Persistent, split);
  // Stream-K's counters take a launch, and a fused layer should be a single
  // one.
  if (problem.epilogueInstructions <= 1 && schedule.block[0] == 128)
    add(WorkKind::StreamK, 1);
}

const std::optional<Schedule> &Search::complete(size_t candidate) {
  auto [entry, isNew] = completed.try_emplace(candidate);
  if (!isNew)
    return entry->second;
  const Schedule &s = candidates[candidate];
  MLIRContext *context = given.getContext();
  auto sizes = [&](ArrayRef<int64_t> values) {
    return DenseI64ArrayAttr::get(context, values);
  };
  auto fields = ScheduleAttr::get(
      context, sizes(s.cluster), sizes({s.block[0], s.block[1], s.blockK}),
      sizes(s.warp), s.mma, s.copy, given.getStages(), s.roles, s.work,
      given.getGroup(), nullptr, given.getStore(), s.split, s.operands,
      given.getBands(), given.getEvict(), given.getStart());
  entry->second =
      llvm::expectedToOptional(completeSchedule(fields, problem, target));
  // The model takes the ring to be deep enough.
  if (entry->second && !given.getStages() && entry->second->stages < 3)
    entry->second.reset();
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
    if (!given.getStart() && cost.total < kShortKernel)
      variants.schedules.back().start = StartKind::Dependent;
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
  // A variant must be worth 5% at three sizes, or as much as that is at 10 us.
  constexpr double kLeastGain = 0.15, kLeastTime = 10;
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

static bool isModelled(ScheduleAttr given, const Problem &problem,
                       const Target &target) {
  return canMultiply(target, MmaKind::Wgmma, problem.operands) &&
         allows(given.getMma(), MmaKind::Wgmma) &&
         allows(given.getCopy(), CopyKind::Tma) && !given.getBlock() &&
         !given.getWarp() && !given.getCluster() && !given.getEpilogue() &&
         !problem.prologues[0] && !problem.prologues[1];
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
