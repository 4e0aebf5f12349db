//===- Hints.cpp - The fields that the cost model does not rank -----------===//

#include "Tuning/Hints.h"

#include "Tuning/CostModel.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// A schedule at one size.
class Advisor {
public:
  Advisor(const Schedule &s, const Problem &given, const Target &target)
      : problem(s.operands == OperandsKind::Swapped ? swapOperands(given)
                                                    : given),
        cost(estimateCost(s, given, target)), bytes(countBytes(problem)),
        rows(llvm::divideCeilSigned(problem.m, s.block[0])),
        columns(llvm::divideCeilSigned(problem.n, s.block[1])),
        hasSecondKernel(s.split > getClusterDepth(s, target)) {}

  StartKind chooseStart() const;
  BandsKind chooseBands() const;
  EvictKind chooseEviction() const;

private:
  bool waitsForMemory() const {
    constexpr double kShare = 0.7;
    return cost.memory > kShare * cost.total;
  }
  bool mostlyWrites() const { return bytes.outputs > bytes.a + bytes.b; }

  Problem problem;
  Cost cost;
  Traffic bytes;
  /// Of tiles.
  int64_t rows, columns;
  bool hasSecondKernel;
};
} // namespace

// Blocks that start early take whichever SM is free first. Neighbouring tiles
// then lie apart, and L2 serves them more slowly.
StartKind Advisor::chooseStart() const {
  constexpr double kShortKernel = 25;
  return cost.total < kShortKernel || hasSecondKernel ||
                 (cost.waves <= 1 && waitsForMemory())
             ? StartKind::Dependent
             : StartKind::Plain;
}

// Neighbouring blocks should write the same lines of a large result, or else
// read the same tile of the larger operand.
BandsKind Advisor::chooseBands() const {
  bool alongN = mostlyWrites() ? problem.outputs.front().contiguousDim == 1
                               : columns < rows;
  return alongN ? BandsKind::Columns : BandsKind::Rows;
}

EvictKind Advisor::chooseEviction() const {
  // The next kernel would find a smaller result in L2.
  constexpr double kCacheBytes = 50 << 20;
  // Blocks read a tile at about the same time, if there are no more than this.
  constexpr int64_t kFewReaders = 2;
  if (hasSecondKernel)
    return EvictKind::Both;
  if (mostlyWrites())
    return bytes.outputs > kCacheBytes ? EvictKind::Results : EvictKind::None;
  if (std::min(rows, columns) > kFewReaders || rows == columns)
    return EvictKind::None;
  return columns < rows ? EvictKind::A : EvictKind::B;
}

Schedule tilegemm::addHints(Schedule schedule, ScheduleAttr given,
                            ArrayRef<Problem> problems, const Target &target) {
  auto at = [&](const Problem &problem) {
    return Advisor(schedule, problem, target);
  };
  // A short kernel gains more from an early start than a long one loses, and a
  // wrong eviction costs more than a right one gains.
  StartKind start = at(problems.front()).chooseStart();
  BandsKind bands = at(problems[problems.size() / 2]).chooseBands();
  auto evictions = llvm::map_to_vector(problems, [&](const Problem &problem) {
    return at(problem).chooseEviction();
  });
  schedule.start = given.getStart().value_or(start);
  schedule.bands = given.getBands().value_or(bands);
  schedule.evict = given.getEvict().value_or(
      llvm::all_equal(evictions) ? evictions.front() : EvictKind::None);
  return schedule;
}
