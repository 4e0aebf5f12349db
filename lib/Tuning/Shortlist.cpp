//===- Shortlist.cpp - The schedules that a tuner tries -------------------===//
//
// A model errs alike on kernels that are alike, so its best few would all be
// wrong together. The list therefore mixes kinds, and leaves the finer fields
// to a search around whichever is fastest.
//
//===----------------------------------------------------------------------===//

#include "Tuning/Shortlist.h"

#include "Tuning/Candidates.h"
#include "Tuning/DefaultSchedule.h"
#include "Tuning/Fields.h"
#include "Tuning/Hints.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
struct Ranked {
  /// Proportional to the time that it should take.
  double cost;
  Schedule schedule;
};
using Ranking = std::vector<Ranked>;
} // namespace

/// Sorts by cost, but puts a candidate back for each better one of its kind.
static void sortForVariety(Ranking &ranking) {
  constexpr double kPerLikeKind = 0.01, kPerLikeTile = 0.02;
  std::ranges::sort(ranking, {}, &Ranked::cost);
  using Kind = std::tuple<RolesKind, OperandsKind, WorkKind, bool, int64_t>;
  std::map<Kind, int> kinds;
  std::map<std::pair<Kind, int64_t>, int> tiles;
  for (auto &[cost, s] : ranking) {
    Kind kind = {s.roles, s.operands, s.work, s.split > 1, s.block[0]};
    cost *= 1 + kPerLikeKind * kinds[kind]++ +
            kPerLikeTile * tiles[{kind, s.block[1]}]++;
  }
  std::ranges::sort(ranking, {}, &Ranked::cost);
}

static Ranking rankByModel(ScheduleAttr given, const Problem &problem,
                           const Target &target, size_t count) {
  Ranking candidates, legal;
  auto rank = [&](const Schedule &s) -> Ranked {
    Schedule refined = refine(s, given, problem, target);
    return {estimateCost(refined, problem, target).total, refined};
  };
  for (const Schedule &s : listCandidates(given, problem, Breadth::Wide))
    candidates.push_back({rank(s).cost, s});
  // Completing takes far longer than estimating, so the worst are spared it.
  std::ranges::sort(candidates, {}, &Ranked::cost);
  for (const Ranked &candidate : candidates) {
    if (legal.size() == 4 * count)
      break;
    if (std::optional<Schedule> complete =
            completeCandidate(candidate.schedule, given, problem, target))
      legal.push_back(rank(*complete));
  }
  return legal;
}

static Ranking rankByArea(ScheduleAttr given, const Problem &problem,
                          const Target &target) {
  // What adding one more part of a sum costs, in elements of K.
  constexpr double kJoinDepth = 128;
  Ranking legal;
  auto add = [&](TileShape block, int64_t depth, int64_t split) {
    ScheduleAttr fields =
        merge(given, llvm::formatv("block = [{0}, {1}, {2}], split = {3}",
                                   block[0], block[1], depth, split));
    std::optional<Schedule> s =
        llvm::expectedToOptional(completeSchedule(fields, problem, target));
    if (!s)
      return;
    Problem parts = problem;
    parts.batch *= split;
    double steps = static_cast<double>(problem.k) / static_cast<double>(split) +
                   kJoinDepth * static_cast<double>(split - 1);
    legal.push_back({estimateByArea(block, parts, target) * steps, *s});
  };
  for (int64_t rows : {128, 64, 256, 32, 16})
    for (int64_t columns : {128, 64, 256, 192, 96, 32})
      for (int64_t bytes : {64, 128})
        for (int64_t split : {1, 2, 4, 8, 16})
          add({rows, columns}, bytes / problem.operands.elementBytes(), split);
  return legal;
}

std::vector<Schedule> tilegemm::makeShortlist(ScheduleAttr given,
                                              const Problem &problem,
                                              const Target &target,
                                              size_t count) {
  Ranking ranking;
  if (isModelled(given, problem, target))
    ranking = rankByModel(given, problem, target, count);
  if (ranking.empty())
    ranking = rankByArea(given, problem, target);
  sortForVariety(ranking);
  std::vector<Schedule> schedules;
  for (const Ranked &each : ArrayRef(ranking).take_front(count))
    schedules.push_back(each.schedule);
  return schedules;
}

std::vector<Schedule> tilegemm::getNeighbours(const Schedule &schedule,
                                              const Problem &problem,
                                              const Target &target) {
  std::vector<Schedule> neighbours;
  auto vary = [&]<typename T>(T Schedule::*field,
                              std::initializer_list<T> values) {
    for (const T &value : values) {
      Schedule other = schedule;
      other.*field = value;
      if (other != schedule && !llvm::is_contained(neighbours, other) &&
          llvm::expectedToOptional(checkSchedule(other, problem, target)))
        neighbours.push_back(other);
    }
  };
  auto [rows, columns] = schedule.warp;
  auto [height, width] = schedule.epilogue;
  vary(&Schedule::start,
       {StartKind::Dependent, StartKind::Exclusive, StartKind::Plain});
  vary(&Schedule::group, {int64_t{4}, int64_t{16}, int64_t{1}});
  vary(&Schedule::bands, {BandsKind::Rows, BandsKind::Columns});
  vary(&Schedule::evict, {EvictKind::None, EvictKind::A, EvictKind::B,
                          EvictKind::Both, EvictKind::Results});
  vary(&Schedule::stages, {schedule.stages - 1, schedule.stages + 1});
  vary(&Schedule::epilogue,
       {TileShape{height, 2 * width}, TileShape{height, width / 2}});
  vary(&Schedule::work, {WorkKind::Persistent, WorkKind::Grid});
  vary(&Schedule::cluster, {TileShape{1, 1}, TileShape{2, 1}, TileShape{1, 2}});
  vary(&Schedule::store,
       {StoreKind::Tma, StoreKind::Coalesced, StoreKind::Direct});
  vary(&Schedule::warp,
       {TileShape{rows / 2, columns}, TileShape{rows, columns / 2},
        TileShape{2 * rows, columns}, TileShape{rows, 2 * columns}});
  return neighbours;
}
