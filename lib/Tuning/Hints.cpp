//===- Hints.cpp - The fields that the cost model does not rank -----------===//

#include "Tuning/Hints.h"

#include "Tuning/CostModel.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
class Advisor {
public:
  /// `problem` is as the schedule's fields see it.
  Advisor(const Schedule &s, const Problem &problem, const Target &target)
      : s(s), problem(problem), target(target), bytes(countBytes(problem)),
        rows(llvm::divideCeilSigned(problem.m, s.block[0])),
        columns(llvm::divideCeilSigned(problem.n, s.block[1])) {}

  StartKind chooseStart() const;
  BandsKind chooseBands() const;
  EvictKind chooseEviction() const;

private:
  bool mostlyWrites() const { return bytes.outputs > bytes.a + bytes.b; }

  const Schedule &s;
  const Problem &problem;
  const Target &target;
  Traffic bytes;
  /// Of tiles.
  int64_t rows, columns;
};
} // namespace

// An early start saves about a microsecond. But its blocks take whichever SM is
// free first, and that can cost more.
StartKind Advisor::chooseStart() const {
  // A kernel with no more than this takes under 10 us.
  constexpr double kFewBytes = 16e6, kFewMultiplyAdds = 2e9;
  auto real = [](int64_t number) { return static_cast<double>(number); };
  double multiplyAdds =
      bytes.b / real(problem.operands.elementBytes()) * real(problem.m);
  bool isShort = bytes.a + bytes.b + bytes.inputs + bytes.outputs < kFewBytes &&
                 multiplyAdds < kFewMultiplyAdds;
  bool hasLargeClusters =
      s.cluster[0] * s.cluster[1] * getClusterDepth(s, target) > 2 &&
      s.split > 1;
  if (isShort || hasLargeClusters || hasSecondKernel(s, target))
    return StartKind::Dependent;

  double filled = real(problem.batch) * real(rows) * real(columns) *
                  real(s.split) / real(target.multiprocessors);
  // Blocks that want the same lines would lie apart, and L2 serve them slowly.
  // One wave of the largest tiles asks little of it.
  constexpr int64_t kLargeTile = int64_t{128} * 256;
  bool isLarge = s.block[0] * s.block[1] * problem.accumulators >= kLargeTile;
  bool shareOperand = std::min(rows, columns) > 1 && !(isLarge && filled <= 1);
  // Blocks that could each have a pair of SMs would crowd into some pairs.
  bool wouldCrowd = filled > 0.5 && filled < 0.72;
  return shareOperand || wouldCrowd ? StartKind::Plain : StartKind::Dependent;
}

// Neighbouring blocks should write the same lines of a large result, or else
// read the same tile of the larger operand.
BandsKind Advisor::chooseBands() const {
  // With many tiles either way, a band is about square whichever way it runs.
  constexpr int64_t kBand = 8;
  bool alongN = mostlyWrites() ? problem.outputs.front().contiguousDim == 1
                               : columns < rows && columns <= kBand;
  return alongN ? BandsKind::Columns : BandsKind::Rows;
}

EvictKind Advisor::chooseEviction() const {
  // The next kernel would find a smaller result in L2.
  constexpr double kCacheBytes = 50 << 20;
  // Blocks read a tile at about the same time, if there are no more than this.
  constexpr int64_t kFewReaders = 2;
  if (hasSecondKernel(s, target))
    return EvictKind::Both;
  if (mostlyWrites())
    return bytes.outputs > kCacheBytes ? EvictKind::Results : EvictKind::None;
  if (std::min(rows, columns) > kFewReaders || rows == columns)
    return EvictKind::None;
  // Groups well above the mean have more readers, and those are not in step.
  if (std::optional<Problem::Groups> groups = problem.groups;
      groups &&
      2 * (groups->dim == 0 ? problem.m : problem.n) > s.block[groups->dim])
    return EvictKind::None;
  return columns < rows ? EvictKind::A : EvictKind::B;
}

Schedule tilegemm::addHints(Schedule schedule, ScheduleAttr given,
                            const Problem &problem, const Target &target) {
  Problem seen = averageGroups(schedule.operands == OperandsKind::Swapped
                                   ? swapOperands(problem)
                                   : problem);
  Advisor advisor(schedule, seen, target);
  schedule.start = given.getStart().value_or(advisor.chooseStart());
  schedule.bands = given.getBands().value_or(advisor.chooseBands());
  schedule.evict = given.getEvict().value_or(advisor.chooseEviction());
  return schedule;
}
