//===- DefaultSchedule.cpp - Completing a schedule ------------------------===//
//
// Only tiles are searched. Every other field follows from the tile and from the
// fields that the user gave.
//
//===----------------------------------------------------------------------===//

#include "Tuning/DefaultSchedule.h"

#include "Dialect/Tile/IR/Packing.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// Completes the fields in `given` for one problem and target.
class Completion {
public:
  Completion(ScheduleAttr given, const Problem &problem, const Target &target);

  /// Complete schedules, legal or not, in order of preference.
  SmallVector<Schedule> getCandidates() const;
  /// Deepens the ring and widens the epilogue as far as pays and is legal.
  llvm::Expected<Schedule> fit(Schedule schedule) const;
  double estimateCost(const Schedule &schedule) const {
    return estimateByArea(schedule.block, problem, target);
  }

private:
  MmaKind chooseMma() const;
  CopyKind chooseCopy() const;
  SmallVector<TileShape> getBlocks() const;
  SmallVector<TileShape> getWarpGrids() const;
  SmallVector<TileShape> getWarps(TileShape block) const;
  SmallVector<TileShape> getEpilogues(const Schedule &schedule) const;
  int64_t chooseDepth(TileShape block) const;
  TileShape chooseCluster(TileShape block) const;

  ScheduleAttr given;
  const Problem &unswapped;
  /// As the schedule's fields see it.
  Problem problem;
  const Target &target;
  /// The fields that do not depend on the tile.
  Schedule common;
};
} // namespace

constexpr TileShape kLargestTile = {128, 256};
constexpr int64_t kNarrowestTile = 16;
/// A line of the cache, and of the widest swizzle.
constexpr int64_t kLineBytes = 128;

static int64_t orLarge(int64_t size) {
  return ShapedType::isDynamic(size) ? kLargeSize : std::max<int64_t>(size, 1);
}

static TileShape toShape(DenseI64ArrayAttr sizes) {
  return {sizes[0], sizes[1]};
}

Completion::Completion(ScheduleAttr given, const Problem &problem,
                       const Target &target)
    : given(given), unswapped(problem),
      problem(given.getOperands() == OperandsKind::Swapped
                  ? swapOperands(problem)
                  : problem),
      target(target) {
  common.mma = given.getMma().value_or(chooseMma());
  common.copy = given.getCopy().value_or(chooseCopy());
  bool tma = common.copy == CopyKind::Tma;
  common.roles = given.getRoles().value_or(tma ? RolesKind::Specialized
                                               : RolesKind::Uniform);
  // A producer runs ahead into the next tile. Without one, nothing is gained
  // over the hardware's own balancing of blocks.
  common.work = given.getWork().value_or(
      common.hasProducer() ? WorkKind::Persistent : WorkKind::Grid);
  common.split = given.getSplit().value_or(common.split);
  common.operands = given.getOperands().value_or(common.operands);
  common.bands = given.getBands().value_or(common.bands);
  common.evict = given.getEvict().value_or(common.evict);
  common.start = given.getStart().value_or(common.start);
  common.group = given.getGroup().value_or(8);
  common.store = given.getStore().value_or(getUsualStore(common.copy, problem));
}

StoreKind tilegemm::getUsualStore(CopyKind copy, const Problem &problem) {
  // TMA cannot stop at the end of a group.
  return copy == CopyKind::Tma && !problem.groups ? StoreKind::Tma
                                                  : StoreKind::Coalesced;
}

MmaKind Completion::chooseMma() const {
  // A tile of fewer than 64 rows is not wgmma's, nor is a B in registers.
  DenseI64ArrayAttr tile = given.getWarp() ? given.getWarp() : given.getBlock();
  if (canMultiply(target, MmaKind::Wgmma, problem.operands) &&
      (!tile || tile[0] % 64 == 0) && !problem.prologues[1])
    return MmaKind::Wgmma;
  if (!canMultiply(target, MmaKind::MmaSync, problem.operands) &&
      canMultiply(target, MmaKind::Fma, problem.operands))
    return MmaKind::Fma;
  return MmaKind::MmaSync;
}

CopyKind Completion::chooseCopy() const {
  // Targets without wgmma have not been measured with TMA, so it is not their
  // default; but roles and clusters ask for it.
  if (target.has(kWgmma) ||
      given.getRoles().value_or(RolesKind::Uniform) != RolesKind::Uniform ||
      (given.getCluster() && toShape(given.getCluster()) != TileShape{1, 1}))
    return CopyKind::Tma;
  return target.has(kCpAsync) ? CopyKind::CpAsync : CopyKind::Plain;
}

SmallVector<TileShape> Completion::getBlocks() const {
  if (given.getBlock())
    return {toShape(given.getBlock())};
  if (given.getWarp()) {
    auto [m, n] = toShape(given.getWarp());
    if (common.mma == MmaKind::Wgmma)
      return {{2 * m, n}, {m, n}};
    return {{2 * m, 4 * n}, {2 * m, 2 * n}, {m, n}};
  }
  SmallVector<TileShape> blocks = {{128, 128}, {128, 64}, {64, 128},
                                   {64, 64},   {32, 64},  {32, 32}};
  // The largest tile pays only if three deep stages of it fit.
  int64_t ringBytes = 3 * (kLargestTile[0] + kLargestTile[1]) * kLineBytes;
  if (common.mma == MmaKind::MmaSync && ringBytes < target.sharedBytes)
    blocks.insert(blocks.begin(), kLargestTile);
  if (common.mma == MmaKind::Wgmma)
    blocks = {kLargestTile, {128, 192}, {128, 128}, {128, 64},
              {64, 128},    {64, 64},   {64, 32}};
  // Products that share A also share the width.
  for (TileShape &block : blocks)
    block[1] =
        std::max<int64_t>(block[1] / problem.accumulators / kNarrowestTile, 1) *
        kNarrowestTile;
  return blocks;
}

/// Grids of warps or warpgroups, the best first.
SmallVector<TileShape> Completion::getWarpGrids() const {
  if (common.mma == MmaKind::Wgmma)
    return {{2, 1}, {3, 1}, {1, 1}, {4, 1}, {1, 2}, {2, 2}};
  SmallVector<TileShape> grids = {{2, 2}, {2, 4}, {4, 2}, {4, 4},
                                  {4, 1}, {2, 1}, {1, 2}, {1, 1}};
  // The lanes of an FMA warp lie wider than tall.
  if (common.mma == MmaKind::Fma)
    grids.insert(grids.begin() + 1, {4, 2});
  // Each warp that shares an operand repeats its prologue.
  else if (problem.prologues[0] && !problem.prologues[1])
    grids.insert(grids.begin(), {{4, 1}, {4, 2}});
  else if (problem.prologues[1] && !problem.prologues[0])
    grids.insert(grids.begin(), {{1, 4}, {2, 4}});
  return grids;
}

SmallVector<TileShape> Completion::getWarps(TileShape block) const {
  if (given.getWarp())
    return {toShape(given.getWarp())};
  // Sums beyond this leave too few registers to load operands ahead. A prologue
  // before mma.sync needs as many again, which only a small block has.
  bool maps = common.mma == MmaKind::MmaSync &&
              (problem.prologues[0] || problem.prologues[1]);
  constexpr int64_t kMostWarpsWithAllRegisters = 8;
  bool doubled = problem.operands.a.isF64() || problem.hasPartialSums();
  int64_t mostSums = (common.mma == MmaKind::Fma || maps ? 64 : 128) /
                     (doubled ? 2 : 1) / problem.accumulators;
  SmallVector<TileShape> warps, crowded;
  for (auto [m, n] : getWarpGrids()) {
    if (block[0] % m != 0 || block[1] % n != 0)
      continue;
    TileShape warp = {block[0] / m, block[1] / n};
    bool fits = warp[0] * warp[1] <= mostSums * getIssuingThreads(common.mma) &&
                (!maps || m * n <= kMostWarpsWithAllRegisters) &&
                (common.mma != MmaKind::Wgmma || warp[0] % 64 == 0);
    (fits ? warps : crowded).push_back(warp);
  }
  // With very many accumulators, even the narrowest tile is crowded.
  if (given.getBlock() || (warps.empty() && block[1] == kNarrowestTile))
    warps.append(crowded);
  return warps;
}

SmallVector<TileShape>
Completion::getEpilogues(const Schedule &schedule) const {
  if (given.getEpilogue())
    return {toShape(given.getEpilogue())};
  auto [rows, columns] = schedule.block;
  if (schedule.store == StoreKind::Direct || problem.outputs.empty())
    return {schedule.block};
  // Rows of 128 bytes if they can be had, else the nearest width that works.
  int64_t ideal =
      kLineBytes / getElementBytes(problem.outputs.front().elementType);
  SmallVector<TileShape> subtiles;
  for (int64_t width = std::min(ideal, columns); width > 0; --width)
    if (columns % width == 0 && width % 8 == 0)
      subtiles.push_back({rows, width});
  // 32 columns are one swizzled panel, but 40 are five narrow ones.
  std::ranges::sort(subtiles, std::greater(), [&](TileShape subtile) {
    return std::pair(std::gcd(subtile[1], ideal), subtile[1]);
  });
  for (int64_t width = ideal + 8; width < columns; width += 8)
    if (columns % width == 0)
      subtiles.push_back({rows, width});

  // If there is no such instruction, checkSchedule will say so.
  auto instruction = llvm::expectedToOptional(Instruction::select(
      target, schedule.mma, getStagedOperands(schedule.mma, problem.operands),
      schedule.warp, schedule.blockK));
  bool divides =
      rows % schedule.warp[0] == 0 && columns % schedule.warp[1] == 0;
  llvm::erase_if(subtiles, [&](TileShape subtile) {
    return !instruction || !divides ||
           !instruction->c(schedule.block, schedule.getWarpGrid())
                .slice(subtile);
  });
  subtiles.push_back(schedule.block);
  return subtiles;
}

static TileShape countTiles(TileShape block, const Problem &problem) {
  return {llvm::divideCeilSigned(orLarge(problem.m), block[0]),
          llvm::divideCeilSigned(orLarge(problem.n), block[1])};
}

int64_t Completion::chooseDepth(TileShape block) const {
  if (given.getBlock())
    return given.getBlock()[2];
  // Whole lines halve the barriers. But without a producer, a small block needs
  // others beside it on its SM to hide its loads, and so a small ring.
  block[1] *= problem.accumulators;
  bool whole = common.copy == CopyKind::Tma || block == kLargestTile ||
               problem.operands.a.isF64();
  int64_t depth =
      kLineBytes / (whole ? 1 : 2) / problem.operands.elementBytes();
  for (int side : {0, 1})
    depth = std::max(depth, kChunkWords * problem.getPacking(side));
  return std::gcd(depth, problem.scaleDepth);
}

TileShape Completion::chooseCluster(TileShape block) const {
  if (given.getCluster())
    return toShape(given.getCluster());
  if (common.copy != CopyKind::Tma || common.mma != MmaKind::Wgmma)
    return {1, 1};
  // A pair halves the loads of one operand, but must not add idle blocks.
  auto [rows, columns] = countTiles(block, problem);
  int grouped = problem.groups ? problem.groups->dim : -1;
  if (rows % 2 == 0 && grouped != 0)
    return {2, 1};
  return {1, columns % 2 == 0 && grouped != 1 ? 2 : 1};
}

SmallVector<Schedule> Completion::getCandidates() const {
  SmallVector<Schedule> candidates;
  for (TileShape block : getBlocks()) {
    for (TileShape warp : getWarps(block)) {
      Schedule &schedule = candidates.emplace_back(common);
      schedule.block = block;
      schedule.blockK = chooseDepth(block);
      schedule.warp = warp;
      schedule.cluster = chooseCluster(block);
    }
  }
  return candidates;
}

int64_t tilegemm::getMostStages(CopyKind copy) {
  return copy == CopyKind::Tma ? 8 : copy == CopyKind::CpAsync ? 4 : 2;
}

llvm::Expected<Schedule> Completion::fit(Schedule schedule) const {
  int64_t most = given.getStages().value_or(getMostStages(schedule.copy));
  int64_t least = given.getStages().value_or(2);

  // A wide subtile is worth more than a fifth stage, but less than a fourth.
  std::string firstError;
  for (int64_t fewest : {std::max(least, std::min<int64_t>(most, 4)), least}) {
    for (TileShape epilogue : getEpilogues(schedule)) {
      schedule.epilogue = epilogue;
      for (schedule.stages = most; schedule.stages >= fewest;
           --schedule.stages) {
        llvm::Expected<int64_t> bytes =
            checkSchedule(schedule, unswapped, target);
        if (bytes)
          return schedule;
        std::string error = toString(bytes.takeError());
        if (firstError.empty() && schedule.stages == least)
          firstError = error;
      }
    }
  }
  return llvm::createStringError(firstError);
}

double tilegemm::estimateByArea(TileShape block, const Problem &problem,
                                const Target &target) {
  auto [rows, columns] = countTiles(block, problem);
  double tiles = static_cast<double>(rows) * static_cast<double>(columns) *
                 static_cast<double>(orLarge(problem.batch));
  double waves = std::ceil(tiles / static_cast<double>(target.multiprocessors));
  // A tile's arithmetic grows with its area, and its loads with its sides.
  constexpr int64_t kLoadWeight = 48;
  int64_t m = block[0], n = block[1] * problem.accumulators;
  return waves * static_cast<double>(m * n + kLoadWeight * (m + n));
}

llvm::Expected<Schedule> tilegemm::completeSchedule(ScheduleAttr given,
                                                    const Problem &problem,
                                                    const Target &target) {
  Completion completion(given, problem, target);
  std::optional<Schedule> best;
  std::string firstError;
  for (const Schedule &candidate : completion.getCandidates()) {
    if (best &&
        completion.estimateCost(candidate) >= completion.estimateCost(*best))
      continue;
    llvm::Expected<Schedule> fitted = completion.fit(candidate);
    if (fitted) {
      best = *fitted;
      continue;
    }
    std::string error = toString(fitted.takeError());
    if (firstError.empty())
      firstError = error;
  }
  if (best)
    return *best;
  return llvm::createStringError(firstError);
}

Problem tilegemm::getSmallInstance(Problem problem) {
  bool both =
      ShapedType::isDynamic(problem.m) && ShapedType::isDynamic(problem.n);
  for (int64_t *size : {&problem.m, &problem.n})
    if (ShapedType::isDynamic(*size))
      *size = both ? 768 : 64;
  if (ShapedType::isDynamic(problem.batch))
    problem.batch = 1;
  return problem;
}

std::optional<StringRef> tilegemm::findReasonToSplit(const Problem &problem,
                                                     int side,
                                                     int64_t instructions,
                                                     const Target &target) {
  // Below this many multiply-adds, another launch costs more than it saves.
  constexpr double kSmallProduct = 1 << 30;
  // What threads can do to an element while tensor cores multiply the previous
  // ones, and what its trip through the workspace is worth.
  constexpr int64_t kHiddenInstructions = 10, kTripInstructions = 48;

  double size = 1;
  for (int64_t factor : {problem.batch, problem.m, problem.n, problem.k})
    size *= static_cast<double>(orLarge(factor));
  // Each tile along the other side repeats the prologue.
  int64_t repeats = llvm::divideCeilSigned(
      orLarge(side == 0 ? problem.n : problem.m),
      side == 0 ? std::max<int64_t>(kLargestTile[1] / problem.accumulators, 1)
                : kLargestTile[0]);
  if (size <= kSmallProduct || repeats == 1)
    return std::nullopt;
  if (canMultiply(target, MmaKind::Wgmma, problem.operands) &&
      !takesRegisters(MmaKind::Wgmma, side))
    return "wgmma takes only one operand from registers";
  if (instructions - kHiddenInstructions > kTripInstructions / repeats)
    return "it is too costly to repeat for each tile of a large product";
  return std::nullopt;
}

TileShape tilegemm::chooseElementwiseTile(TileShape sizes, int dim,
                                          bool transposes) {
  // Each thread then has at least one access of the full width.
  constexpr int64_t kElements = 4096;
  TileShape tile;
  tile[dim] = transposes ? 64 : 256;
  tile[1 - dim] = kElements / tile[dim];
  // What a thin matrix cannot fill goes to the other side.
  for (int thin : {1 - dim, dim}) {
    if (orLarge(sizes[thin]) >= tile[thin])
      continue;
    tile[thin] = static_cast<int64_t>(llvm::PowerOf2Ceil(orLarge(sizes[thin])));
    tile[1 - thin] = kElements / tile[thin];
  }
  return tile;
}
