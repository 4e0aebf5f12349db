//===- Candidates.cpp - The kernels that the cost model ranks -------------===//

#include "Tuning/Candidates.h"

#include "Dialect/Tile/IR/Utils.h"
#include "Tuning/DefaultSchedule.h"

#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

template <typename T>
static bool allows(std::optional<T> given, T value) {
  return given.value_or(value) == value;
}

bool tilegemm::isModelled(ScheduleAttr given, const Problem &problem,
                          const Target &target) {
  return canMultiply(target, MmaKind::Wgmma, problem.operands) &&
         allows(given.getMma(), MmaKind::Wgmma) &&
         allows(given.getCopy(), CopyKind::Tma) && !given.getBlock() &&
         !given.getWarp() && !given.getCluster() && !given.getEpilogue() &&
         (!problem.prologues[0] || problem.getPacking(0) > 1) &&
         !problem.prologues[1];
}

namespace {
struct Lister {
  void addTiles(Schedule schedule);
  void addDistributions(Schedule schedule);
  bool suitsTeams(const Schedule &schedule) const;
  int64_t getMostSums(const Schedule &schedule) const;
  int64_t getMostTotals(const Schedule &schedule, int64_t sums) const;
  bool hasRoomForScales(const Schedule &schedule) const;
  int64_t chooseDepth(TileShape block) const;

  ScheduleAttr given;
  const Problem &problem;
  bool isWide;
  SmallVector<Schedule, 0> candidates;
};
} // namespace

/// Whether one warpgroup can finish a whole tile with no spill. ptxas starts an
/// epilogue's slow instructions early, and each holds a register meanwhile.
bool Lister::suitsTeams(const Schedule &schedule) const {
  constexpr int64_t kMostInstructions = 20, kMostSlow = 2;
  return schedule.operands == OperandsKind::Straight &&
         problem.operands.elementBytes() == 2 && problem.inputBytes == 0 &&
         problem.outputs.size() == 1 && !hasUnalignedOutput(problem) &&
         getElementBytes(problem.outputs.front().elementType) == 2 &&
         schedule.block[1] * problem.accumulators % 64 == 0 &&
         problem.epilogueInstructions <= kMostInstructions &&
         problem.slowInstructions <= kMostSlow * problem.accumulators;
}

/// The sums that a thread can hold with no spill in the rest of the kernel.
int64_t Lister::getMostSums(const Schedule &schedule) const {
  constexpr int64_t kMostTeamSums = 192;
  bool isLight = isWide || (problem.epilogueInstructions <= 1 &&
                            problem.operands.elementBytes() == 2);
  int64_t sums = 128;
  if (schedule.getWarpGrid()[0] == 4) {
    sums = isWide ? 32 : isLight && problem.repeatedInputs <= 1 ? 8 : 4;
  } else if (schedule.block[0] == 192) {
    sums = isLight ? 96 : 64;
  } else if (schedule.getTeams() > 1) {
    if (!isLight && suitsTeams(schedule))
      return kMostTeamSums / problem.accumulators;
    if (!isWide &&
        problem.epilogueInstructions > (schedule.block[0] == 64 ? 8 : 4))
      return 0;
    if (isLight)
      sums = kMostTeamSums;
  }
  // An epilogue that reads more than its sum spills sooner: where its bias runs
  // across the instruction's rows, and where it has many small subtiles.
  if (!isWide && problem.epilogueInstructions > 1) {
    if (schedule.operands == OperandsKind::Swapped || problem.prologues[0])
      sums = std::min<int64_t>(sums, schedule.block[0] == 192 ? 48 : 80);
    else if (schedule.warp[0] == 128)
      sums = 96;
    else if (problem.operands.elementBytes() == 1 &&
             schedule.block[1] % 64 != 0)
      sums = std::min<int64_t>(sums, 104);
  }
  sums /= problem.accumulators;
  return problem.hasPartialSums() ? getMostTotals(schedule, sums) : sums;
}

/// The same, for totals that each step's partial sums are added to.
int64_t Lister::getMostTotals(const Schedule &schedule, int64_t sums) const {
  if (schedule.getTeams() > 1 || problem.accumulators > 1)
    return sums / 2;
  // The tallest tile has partial sums for half of its rows at a time.
  constexpr int64_t kRegisters = 192;
  switch (schedule.block[0]) {
  case 128:
    return sums < kRegisters / 2 ? kRegisters / 3 : kRegisters / 2;
  case 192:
    return isWide ||
                   (problem.scaleDepth == 0 && problem.slowInstructions <= 2 &&
                    problem.inputBytes == 0 &&
                    schedule.operands == OperandsKind::Straight)
               ? kRegisters / 3
               : sums / 2;
  case 256:
    return schedule.operands == OperandsKind::Straight &&
                   (isWide || problem.slowInstructions < 2)
               ? kRegisters * 2 / 3
               : sums / 2;
  default:
    return sums / 2;
  }
}

/// Each takes registers for itself, for the next step's and for its address.
bool Lister::hasRoomForScales(const Schedule &schedule) const {
  constexpr int64_t kMostScales = 6, kMostBesideFewSums = 10, kFewSums = 2048;
  auto [ofA, ofB] =
      countScales(schedule, schedule.operands == OperandsKind::Swapped
                                ? swapOperands(problem)
                                : problem);
  bool isSmall = schedule.warp[0] * schedule.warp[1] <= kFewSums;
  return ofA + ofB <= (isSmall ? kMostBesideFewSums : kMostScales);
}

/// A line of each operand. Packed weights come as near to that as the registers
/// allow, which hold all of a step's.
int64_t Lister::chooseDepth(TileShape block) const {
  constexpr int64_t kLineBytes = 128, kLineWords = 32;
  int64_t depth = kLineBytes / problem.operands.elementBytes();
  if (int64_t packing = problem.getPacking(0); packing > 1) {
    int64_t most = block[1] <= 32 ? 256 : block[1] <= 128 ? 128 : 64;
    depth = std::min(kLineWords * packing,
                     block[0] == 192 ? std::max(most / 2, depth) : most);
  }
  return std::gcd(depth, problem.scaleDepth);
}

void Lister::addTiles(Schedule schedule) {
  for (int64_t rows : {128, 64, 192, 256}) {
    if (schedule.getTeams() > 1 && rows > 128)
      continue;
    // Each warpgroup more hides more of the others' unpacking.
    bool isTall = schedule.getTeams() > 1
                      ? rows == 128
                      : rows == 256 && !problem.prologues[0];
    for (int64_t columns = 8; columns * problem.accumulators <= 256;
         columns += isWide || columns < 80 ? 8 : 16) {
      schedule.block = {rows, columns};
      schedule.blockK = chooseDepth(schedule.block);
      // A warpgroup that adds partial sums needs another to multiply meanwhile.
      bool isHalved = rows == 64 && columns % 128 == 0 &&
                      schedule.getTeams() == 1 && problem.hasPartialSums();
      schedule.warp = {isTall ? 128 : 64, isHalved ? columns / 2 : columns};
      if (schedule.warp[0] * schedule.warp[1] >
              getMostSums(schedule) * getIssuingThreads(schedule.mma) ||
          !hasRoomForScales(schedule))
        continue;
      for (TileShape cluster : {TileShape{1, 1}, {2, 1}, {1, 2}, {2, 2}}) {
        schedule.cluster = cluster;
        // Each block of a pair fetches whole swizzle patterns.
        if (cluster[0] == 1 || columns % (2 * kSwizzleLines) == 0)
          addDistributions(schedule);
      }
    }
  }
}

void Lister::addDistributions(Schedule schedule) {
  auto add = [&](WorkKind work, int64_t split) {
    schedule.work = work;
    schedule.split = split;
    if (allows(given.getWork(), work) && allows(given.getSplit(), split))
      candidates.push_back(schedule);
  };
  add(WorkKind::Persistent, 1);
  // Sharing K pays only for the right sizes, so at most one may be open. Four
  // warpgroups have no registers for it.
  if (schedule.getTeams() > 1 || (schedule.getWarpGrid()[0] == 4 && !isWide) ||
      ShapedType::isDynamic(problem.k) ||
      llvm::count_if(std::array{problem.batch, problem.m, problem.n},
                     ShapedType::isDynamic) > 1)
    return;
  constexpr int64_t kLeastSteps = 4;
  int64_t mostSums = problem.scaleDepth == 0 ? 24576 : 16384;
  SmallVector<int64_t> splits = {2, 3, 4, 6, 8, 12, 16, 32};
  if (isWide)
    splits.append({5, 7, 24, 64});
  for (int64_t split : splits)
    if (problem.k >= split * kLeastSteps * schedule.blockK &&
        schedule.block[0] * schedule.block[1] * problem.accumulators <=
            mostSums)
      add(WorkKind::Persistent, split);
  // Stream-K's counters take a launch, and a fused layer should be a single
  // one.
  if ((isWide || problem.epilogueInstructions <= 1) &&
      schedule.block[0] == 128 && !problem.groups)
    add(WorkKind::StreamK, 1);
}

SmallVector<Schedule, 0> tilegemm::listCandidates(ScheduleAttr given,
                                                  const Problem &problem,
                                                  Breadth breadth) {
  Lister lister{given, problem, breadth == Breadth::Wide, {}};
  Schedule schedule;
  schedule.mma = MmaKind::Wgmma;
  schedule.copy = CopyKind::Tma;
  schedule.store =
      given.getStore().value_or(getUsualStore(schedule.copy, problem));

  for (OperandsKind operands :
       {OperandsKind::Straight, OperandsKind::Swapped}) {
    for (RolesKind roles : {RolesKind::Specialized, RolesKind::PingPong}) {
      schedule.operands = operands;
      schedule.roles = roles;
      bool canSwap = problem.accumulators == 1 && !problem.prologues[0];
      bool canTakeTurns = !problem.groups && !problem.prologues[0];
      if (allows(given.getOperands(), operands) &&
          allows(given.getRoles(), roles) &&
          (operands == OperandsKind::Straight || canSwap) &&
          (roles == RolesKind::Specialized || canTakeTurns))
        lister.addTiles(schedule);
    }
  }
  return std::move(lister.candidates);
}

std::optional<Schedule> tilegemm::completeCandidate(const Schedule &candidate,
                                                    ScheduleAttr given,
                                                    const Problem &problem,
                                                    const Target &target) {
  const Schedule &s = candidate;
  MLIRContext *context = given.getContext();
  auto sizes = [&](ArrayRef<int64_t> values) {
    return DenseI64ArrayAttr::get(context, values);
  };
  auto fields = ScheduleAttr::get(
      context, sizes(s.cluster), sizes({s.block[0], s.block[1], s.blockK}),
      sizes(s.warp), s.mma, s.copy, given.getStages(), s.roles, s.work,
      given.getGroup(), nullptr, given.getStore(), s.split, s.operands,
      given.getBands(), given.getEvict(), given.getStart());
  std::optional<Schedule> complete =
      llvm::expectedToOptional(completeSchedule(fields, problem, target));
  // The model takes the ring to be deep enough.
  if (complete && !given.getStages() && complete->stages < 3)
    return std::nullopt;
  return complete;
}
