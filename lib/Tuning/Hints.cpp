//===- Hints.cpp - Fields that follow from a kernel's sizes ---------------===//

#include "Tuning/Hints.h"

#include "Target/Resources.h"
#include "Tuning/CostModel.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
class Advisor {
public:
  Advisor(const Schedule &s, const Problem &given, const Target &target)
      : s(s),
        problem(averageGroups(
            s.operands == OperandsKind::Swapped ? swapOperands(given) : given)),
        target(target), bytes(countBytes(problem)),
        rows(llvm::divideCeilSigned(problem.m, s.block[0])),
        columns(llvm::divideCeilSigned(problem.n, s.block[1])) {}

  BandsKind chooseBands() const;
  EvictKind chooseEviction() const;
  bool sharesBothOperands() const { return std::min(rows, columns) > 1; }
  /// Whether L2 must serve neighbouring blocks together to keep up.
  bool needsNeighbours() const {
    constexpr int64_t kLargestTile = int64_t{128} * 256;
    return sharesBothOperands() && s.split == 1 &&
           s.block[0] * s.block[1] * problem.accumulators < kLargestTile;
  }

private:
  const Schedule &s;
  /// As the schedule's fields see it.
  Problem problem;
  const Target &target;
  Traffic bytes;
  /// Of tiles.
  int64_t rows, columns;
};
} // namespace

// Neighbouring blocks should write the same lines of a large result, or else
// read the same tile of the larger operand.
BandsKind Advisor::chooseBands() const {
  // With many tiles either way, a band is about square whichever way it runs.
  constexpr int64_t kFewTiles = 12;
  constexpr double kLargeResult = 3;
  bool alongN = bytes.outputs > kLargeResult * (bytes.a + bytes.b)
                    ? problem.outputs.front().contiguousDim == 1
                    : bytes.a > bytes.b && std::min(rows, columns) <= kFewTiles;
  return alongN ? BandsKind::Columns : BandsKind::Rows;
}

EvictKind Advisor::chooseEviction() const {
  // The next kernel would find a smaller result in L2.
  constexpr double kCacheBytes = 50 << 20;
  // Blocks read a tile at about the same time, if there are no more than this.
  constexpr int64_t kFewReaders = 2;
  if (hasSecondKernel(s, target))
    return EvictKind::Both;
  if (bytes.outputs > bytes.a + bytes.b)
    return bytes.outputs > kCacheBytes ? EvictKind::Results : EvictKind::None;
  // A batch has no small operand that stays useful throughout.
  if (std::min(rows, columns) > kFewReaders || rows == columns ||
      (problem.batch > 1 && !problem.groups))
    return EvictKind::None;
  // Groups well above the mean have more readers, and those are not in step.
  if (std::optional<Problem::Groups> groups = problem.groups;
      groups &&
      2 * (groups->dim == 0 ? problem.m : problem.n) > s.block[groups->dim])
    return EvictKind::None;
  return columns < rows ? EvictKind::A : EvictKind::B;
}

int tilegemm::countMisfits(const Schedule &schedule, ScheduleAttr given,
                           const Problem &problem, const Target &target) {
  Advisor advisor(schedule, problem, target);
  return 2 * (!given.getBands() && advisor.sharesBothOperands() &&
              schedule.bands != advisor.chooseBands()) +
         (!given.getEvict() && schedule.evict != advisor.chooseEviction());
}

/// Whether threads can store a tile themselves with no spill.
static bool hasRegistersToStore(const Schedule &s, const Problem &problem) {
  bool isLight = problem.epilogueInstructions <= 1 &&
                 !problem.hasPartialSums() && !problem.prologues[0];
  return s.block[0] <= 128 && s.warp[0] * s.warp[1] * problem.accumulators <=
                                  (isLight ? 128 : 64) * kWarpgroupThreads;
}

Schedule tilegemm::refine(Schedule schedule, ScheduleAttr given,
                          const Problem &problem, const Target &target) {
  Advisor advisor(schedule, problem, target);
  schedule.bands = given.getBands().value_or(advisor.chooseBands());
  schedule.evict = given.getEvict().value_or(advisor.chooseEviction());
  schedule.start = given.getStart().value_or(StartKind::Exclusive);
  double time = estimateCost(schedule, problem, target).total;
  auto consider = [&]<typename T>(T Schedule::*field, T value,
                                  double margin = 0) {
    Schedule other = schedule;
    other.*field = value;
    if (double then = estimateCost(other, problem, target).total;
        then * (1 + margin) < time)
      std::tie(schedule, time) = {other, then};
  };
  // An early block takes whichever SM is free first. What that costs is a
  // matter of luck.
  constexpr double kBadLuck = 0.05;
  if (!given.getStart())
    consider(&Schedule::start, StartKind::Dependent,
             advisor.needsNeighbours() ? kBadLuck : 0);
  if (!given.getStore() && hasRegistersToStore(schedule, problem))
    consider(&Schedule::store, StoreKind::Coalesced);
  if (!given.getWork() && schedule.split > 1 && !problem.groups)
    consider(&Schedule::work, WorkKind::Grid);
  return schedule;
}
