//===- CostModel.cpp - How long a wgmma kernel takes ----------------------===//

#include "Tuning/CostModel.h"

#include "Dialect/Tile/IR/Utils.h"
#include "Target/Resources.h"
#include "Tuning/DefaultSchedule.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

// A least-squares fit to bf16 kernels on an H100, in microseconds and bytes.
// The terms overlap, so a constant alone is no measurement of the hardware.
namespace {
/// A launch, and what each line of the first stage, each stage, a second team
/// and a cluster add to it.
constexpr double kLaunch = 0.808, kFirstLine = 0.00316, kStageStart = 0.0205,
                 kTeamStart = 0.118, kClusterStart = 0.156;
/// What a kernel loses if it starts once the previous one's blocks have ended,
/// if it starts later still, and if the next finds no room beside it.
constexpr double kExclusiveStart = 0.391, kLateStart = 0.696, kNoRoom = 0.147;
/// What a block that replaces another loses until its first stage is there.
constexpr double kRefill = 1.35;

/// A cycle of the tensor cores, and how much longer it is with all SMs busy.
constexpr double kCycle = 0.00036, kThrottling = 0.817;
/// Cycles for each line that a narrow wgmma reads from shared memory.
constexpr double kCyclesPerLine = 1.42;
/// What tiles of one and of three warpgroups lose between instructions.
constexpr double kSingleLoss = 0.0977, kTripleLoss = 0.063;

/// A line into an SM. TMA is slower at lines outside a matrix, and more so if a
/// neighbour has some.
constexpr double kLine = 0.000421, kMissingLine = 0.00107,
                 kMissingTogether = 3.13;
/// L2 serves neighbours at once if they want the same line at the same time.
/// Blocks that start early are seldom neighbours, and those of a cluster that
/// shares K want different ones.
constexpr double kL2Bandwidth = 6e7, kL2BandwidthEarly = 1.99e7,
                 kL2BandwidthSplit = 1.19e7, kL2BandwidthStreamed = 1.1e7;
/// Added where lines of K straddle the cache's.
constexpr double kStraddlingBandwidth = 6.3e6;
/// Each line's worth of panels that are half a line wide.
constexpr double kNarrowPanel = 0.0022;
/// What multicast adds to a step, and where a second kernel waits for all
/// blocks.
constexpr double kMulticastStep = 0.0269, kMulticastStepOfPart = 0.0877;
constexpr double kReadBandwidth = 3.26e6, kWriteBandwidth = 4.86e6,
                 kMemoryLatency = 0.908;
/// What memory loses on an operand with many readers, with no SM busy, and if
/// early blocks crowd into some pairs of SMs.
constexpr double kSharingLoss = 0.169, kIdleLoss = 0.185,
                 kCrowdingLoss = 0.0291;

struct StoreCosts {
  double subtile, byte, drain;
};
constexpr StoreCosts kTmaStores = {0.0942, 1.5e-5, 0.695},
                     kThreadStores = {0.0228, 3.27e-5, 0};
/// The loss for subtiles of half a line of the result.
constexpr double kSubtileLoss = 0.177;
/// For each element: an instruction, and a byte that the epilogue loads.
constexpr double kInstruction = 2.62e-6, kInputByte = 3.87e-5;
/// In instructions: what a slow one adds, and what a narrow store takes. A
/// subtile's columns are long, and so have fewer partial sectors than its rows.
constexpr double kSlowInstruction = 5, kUnalignedRows = 22,
                 kUnalignedColumns = 10;
/// A team's epilogue, over that of all consumers: beside the other team's
/// products, and at the kernel's end.
constexpr double kTeamEpilogue = 2.1, kLastTeamStores = 0.688;

/// What a block that shares K loses by being ready for another tile.
constexpr double kPersistentPart = 0.252;
constexpr double kClusterJoin = 0.276, kClusterJoinElement = 0.000128;
constexpr double kSecondKernel = 2.35, kPartElement = 2.16e-6;
constexpr double kStreamJoin = 4.9, kStreamJoinElement = 0.000157;

/// Exponents of the smooth maxima: within a step, between teams, and against
/// device memory.
constexpr double kStepOverlap = 3.75, kTeamOverlap = 3.49,
                 kMemoryOverlap = 3.69;

/// Counted from the instructions, not fitted: the cycles in which a warpgroup
/// unpacks and scales a line of weights, and those of its wait between steps.
constexpr double kUnpackCycles = 128, kUnpackLatency = 200;
/// The same for a partial sum: the wait, and the cycles to share a block scale.
constexpr double kPromotionLatency = 150, kScaleCycles = 8;
/// Measured on fp8: what such waits lose unless a third warpgroup fills them,
/// and what block scales lose unless the tile has a third or fourth part.
constexpr double kPromotionLoss = 0.085, kScalingLoss = 0.25;

constexpr int64_t kLineBytes = 128, kWgmmaRows = 64, kWgmmaColumns = 8;
/// A larger cluster lies within one of these groups of SMs, which are a
/// typical H100's. Some SMs are in none.
constexpr int64_t kLargestFreeCluster = 2;
constexpr std::array<int64_t, 8> kGroups = {18, 18, 16, 16, 16, 16, 16, 8};
} // namespace

/// Near the largest time, and longer where several are close.
static double overlap(double exponent, std::initializer_list<double> times) {
  double sum = 0;
  for (double time : times)
    sum += std::pow(time, exponent);
  return std::pow(sum, 1 / exponent);
}

/// 0 for a width in whole lines, 1 for half lines, 3 for quarters.
static double getNarrowness(int64_t bytes) {
  return kLineBytes / static_cast<double>(std::gcd(bytes, kLineBytes)) - 1;
}

static double real(int64_t number) { return static_cast<double>(number); }

static double countLinesPerStep(const Schedule &s, const Problem &problem) {
  return real(s.blockK * problem.operands.elementBytes()) / kLineBytes;
}

/// The bytes in which A (`side` 0) or B (1) is stored, for each that is
/// multiplied.
static double getStoredShare(const Problem &problem, int side) {
  int64_t packing = problem.getPacking(side);
  return packing == 1 ? 1
                      : sizeof(int32_t) /
                            real(packing * problem.operands.elementBytes());
}

static int64_t countStageBytes(const Schedule &s, const Problem &problem) {
  double lines = real(s.block[0]) * getStoredShare(problem, 0) +
                 real(s.block[1] * problem.accumulators);
  return std::llround(lines * countLinesPerStep(s, problem) * kLineBytes);
}

/// The blocks that an SM holds at a time.
static int64_t countResidentBlocks(const Schedule &s, const Problem &problem,
                                   const Target &target) {
  // Several warpgroups divide all registers among themselves and the producer.
  if (s.getMmaThreads() * s.getTeams() > kWarpgroupThreads)
    return 1;
  constexpr int64_t kDriverBytes = 1024, kOtherRegisters = 64;
  int64_t sums = s.block[0] * s.block[1] * problem.accumulators;
  // About a tile of sums for staging, and another where a cluster joins them.
  int64_t buffers = getClusterDepth(s, target) > 1 ? 2 : 1;
  int64_t bytes = kDriverBytes + s.stages * countStageBytes(s, problem) +
                  buffers * sums * int64_t{sizeof(float)};
  // The producer's warpgroup gets as many as the consumer's.
  int64_t registers = 2 * (sums * (problem.hasPartialSums() ? 2 : 1) +
                           kOtherRegisters * kWarpgroupThreads);
  return std::max<int64_t>(std::min((target.sharedBytes + kDriverBytes) / bytes,
                                    kRegistersPerSM / registers),
                           1);
}

static int64_t countUsableSMs(int64_t cluster, const Target &target) {
  if (cluster <= kLargestFreeCluster)
    return target.multiprocessors;
  int64_t usable = 0;
  for (int64_t group : kGroups)
    usable += group / cluster * cluster;
  return usable;
}

namespace {
class Model {
public:
  /// `problem` is as the schedule's fields see it.
  Model(const Schedule &s, const Problem &problem, const Target &target);

  Cost estimate() const;

private:
  /// The lines that a block fetches, of so many that its cluster shares.
  double countOwn(double ofA, double ofB) const {
    return ofA / real(s.cluster[1]) + ofB / real(s.cluster[0]);
  }
  bool startsEarly() const { return s.start == StartKind::Dependent; }
  double getFilledShare() const { return busy / real(target.multiprocessors); }
  const StoreCosts &getStoreCosts() const {
    return s.store == StoreKind::Tma ? kTmaStores : kThreadStores;
  }
  double getL2Bandwidth() const;
  double estimateStart(int64_t residentBlocks) const;
  /// What the tensor cores take for one line of K.
  double countCycles() const;
  /// One line of K, for a block that fetches so many lines outside a matrix.
  double estimateStep(double missingLines) const;
  double estimateStores() const;
  double estimateArithmetic() const;
  double estimateJoins() const;
  double estimateMemory() const;

  const Schedule &s;
  const Problem &problem;
  const Target &target;
  int64_t depth;
  /// The columns that a block finishes.
  int64_t share;
  /// Along M and N: the tiles, with those that only fill a cluster, the mean
  /// lines that they have inside their matrix, and those the last has outside.
  std::array<double, 2> tiles{}, inside{}, missing{};
  double blocks, waves, busy;
};
} // namespace

Model::Model(const Schedule &s, const Problem &problem, const Target &target)
    : s(s), problem(problem), target(target), depth(getClusterDepth(s, target)),
      share(getShareWidth(s.block, depth, s.epilogue, [](int64_t width) {
        return width % kWgmmaColumns == 0;
      })) {
  for (auto [dim, size] : llvm::enumerate(std::array{problem.m, problem.n})) {
    tiles[dim] = std::ceil(real(size) / real(s.block[dim] * s.cluster[dim])) *
                 real(s.cluster[dim]);
    double beyond = tiles[dim] * real(s.block[dim]) - real(size);
    missing[dim] = beyond < real(s.block[dim]) ? beyond : 0;
    inside[dim] = real(size) / tiles[dim];
    if (size >= s.block[dim] && overlaps(s, problem, static_cast<int>(dim))) {
      missing[dim] = 0;
      inside[dim] = real(s.block[dim]);
    }
    // An uneven group half fills its last tile, with the next group's lines.
    if (problem.groups && std::cmp_equal(problem.groups->dim, dim)) {
      double span = real(s.block[dim] * s.cluster[dim]);
      tiles[dim] =
          std::max(real(size) / span + 0.5, 1.0) * real(s.cluster[dim]);
      missing[dim] = 0;
      inside[dim] = real(size) / tiles[dim];
    }
  }
  missing[1] *= real(problem.accumulators);
  blocks = real(problem.batch) * real(s.split) * tiles[0] * tiles[1];
  waves = blocks /
          real(countUsableSMs(s.cluster[0] * s.cluster[1] * depth, target));
  if (s.work != WorkKind::StreamK)
    waves = std::ceil(waves);
  busy = blocks / waves;
}

double Model::countCycles() const {
  double width = real(s.warp[1] * problem.accumulators);
  double parts = real(s.warp[0]) / kWgmmaRows;
  double warpgroups = real(s.getMmaThreads()) / kWarpgroupThreads;
  double own = std::max(2 * width, kCyclesPerLine * (kWgmmaRows + width));
  double all = warpgroups * parts * own;
  // One warpgroup multiplies while the others add their partial sums, in an
  // instruction for each.
  if (problem.hasPartialSums()) {
    auto [ofA, ofB] = countScales(s, problem);
    double loss = warpgroups > 2 ? 0 : kPromotionLoss;
    if (problem.scaleDepth != 0)
      loss = warpgroups * parts > 2 ? kPromotionLoss : kScalingLoss;
    return std::max(all * (1 + loss),
                    parts * (own + kPromotionLatency + width / 2) +
                        kScaleCycles * real(ofA + ofB));
  }
  // Or while they unpack.
  if (problem.prologues[0])
    return std::max(warpgroups * parts * std::max(own, kUnpackCycles),
                    own + kUnpackCycles +
                        kUnpackLatency / countLinesPerStep(s, problem));
  return all * (1 + (s.block[0] == kWgmmaRows       ? kSingleLoss
                     : s.block[0] == 3 * kWgmmaRows ? kTripleLoss
                                                    : 0));
}

double Model::getL2Bandwidth() const {
  if (s.work == WorkKind::StreamK)
    return kL2BandwidthStreamed;
  if (depth > 1)
    return kL2BandwidthSplit;
  return startsEarly() ? kL2BandwidthEarly : kL2Bandwidth;
}

double Model::estimateStart(int64_t residentBlocks) const {
  double time =
      kLaunch + kStageStart * real(s.stages) +
      kFirstLine * real(s.block[0] + s.block[1] * problem.accumulators);
  if (s.getTeams() > 1)
    time += kTeamStart;
  if (s.cluster[0] * s.cluster[1] * depth > 1)
    time += kClusterStart;
  if (residentBlocks == 1 && getFilledShare() > 0.5)
    time += kNoRoom;
  if (!startsEarly())
    time += (s.start == StartKind::Exclusive ? kExclusiveStart : kLateStart) *
            (hasSecondKernel(s, target) ? 2 : 1);
  return time;
}

double Model::estimateStep(double missingLines) const {
  double width = real(s.block[1] * problem.accumulators);
  double multiply =
      countCycles() * kCycle * (1 + kThrottling * getFilledShare());

  int64_t elementBytes = problem.operands.elementBytes();
  double copy =
      kLine * countOwn(real(s.block[0]) * getStoredShare(problem, 0), width) +
      kMissingLine * missingLines;
  if (!getStagedOperands(s.mma, problem.operands).bKMajor)
    copy += kNarrowPanel * getNarrowness(s.block[1] * elementBytes) *
            countOwn(0, width);

  double fetched = busy * kLineBytes *
                   countOwn(inside[0] * getStoredShare(problem, 0),
                            inside[1] * real(problem.accumulators));
  double serve = fetched / getL2Bandwidth();
  // Lines that are not even whole chunks are repacked.
  if (int64_t line = problem.k * elementBytes;
      line % kLineBytes != 0 && line % kChunkBytes == 0)
    serve += fetched / kStraddlingBandwidth;
  double step = overlap(kStepOverlap, {multiply, copy, serve});
  if (s.cluster != TileShape{1, 1})
    step += hasSecondKernel(s, target) ? kMulticastStepOfPart : kMulticastStep;
  return step;
}

double Model::estimateStores() const {
  int64_t width = std::min(s.epilogue[1], share);
  double time = real(share) / real(width) * getStoreCosts().subtile;
  for (const Problem::Matrix &output : problem.outputs) {
    int64_t bytes = getElementBytes(output.elementType);
    double narrowness =
        output.contiguousDim == 1 ? getNarrowness(width * bytes) : 0;
    time += real(s.block[0] * share * bytes) * getStoreCosts().byte *
            (1 + kSubtileLoss * narrowness);
  }
  if (depth > 1)
    time += kClusterJoin + (s.work == WorkKind::Grid ? 0 : kPersistentPart) +
            kClusterJoinElement *
                real(s.block[0] * share * problem.accumulators * (depth - 1));
  return time;
}

double Model::estimateArithmetic() const {
  // The first instruction, which rounds, is part of the stores.
  double instructions =
      real(std::max<int64_t>(problem.epilogueInstructions - 1, 0));
  instructions += kSlowInstruction * real(problem.slowInstructions);
  if (hasUnalignedOutput(problem))
    instructions +=
        problem.outputs.front().contiguousDim == 0 && s.getTeams() == 1
            ? kUnalignedColumns
            : kUnalignedRows;
  return real(s.block[0] * share) *
         (instructions * kInstruction + real(problem.inputBytes) * kInputByte);
}

double Model::estimateJoins() const {
  double sums = real(s.block[0] * s.block[1] * problem.accumulators);
  if (s.work == WorkKind::StreamK)
    return kStreamJoin + kStreamJoinElement * sums * std::max(1.0, 0.5 / waves);
  return hasSecondKernel(s, target)
             ? kSecondKernel + kPartElement * sums * blocks +
                   (s.work == WorkKind::Grid ? 0 : kPersistentPart)
             : 0;
}

double Model::estimateMemory() const {
  Traffic bytes = countBytes(problem);
  auto withReaders = [&](double operand, int dim) {
    return operand *
           (1 + kSharingLoss * (1 - real(s.cluster[dim]) / tiles[dim]));
  };
  double time =
      (withReaders(bytes.a, 1) + withReaders(bytes.b, 0) + bytes.inputs) /
          kReadBandwidth +
      bytes.outputs / kWriteBandwidth;
  double filled = getFilledShare();
  bool isCrowded = startsEarly() && filled > 0.5 && filled < 0.72;
  return time *
         (1 + kIdleLoss * (1 - filled) + (isCrowded ? kCrowdingLoss : 0));
}

Cost Model::estimate() const {
  double steps = std::ceil(real(problem.k * problem.operands.elementBytes()) /
                           real(kLineBytes * s.split));
  double stores = estimateStores(), arithmetic = estimateArithmetic();
  Cost cost;
  cost.waves = waves;
  cost.busyMultiprocessors = busy;
  cost.residentBlocks = countResidentBlocks(s, problem, target);
  cost.loop =
      steps * estimateStep(kMissingTogether * countOwn(missing[0] / tiles[0],
                                                       missing[1] / tiles[1]));
  cost.epilogue = stores + arithmetic;
  cost.memory = estimateMemory();

  // The slowest tile sets the time of one wave. Others even out.
  bool hasTeams = s.getTeams() > 1;
  double perTile =
      hasTeams ? overlap(kTeamOverlap,
                         {cost.loop,
                          (cost.loop + kTeamEpilogue * cost.epilogue) / 2})
               : cost.loop + cost.epilogue;
  auto atEdge = [&](int dim) {
    return missing[dim] * (tiles[dim] == 1 ? kMissingTogether : 1);
  };
  double first = std::min(waves, 1.0);
  double working =
      first * steps * estimateStep(countOwn(atEdge(0), atEdge(1))) +
      (waves - first) * perTile;
  double ahead = real(s.stages - 1) * countLinesPerStep(s, problem);
  // Blocks on one SM share its tensor cores, but wait for memory together.
  double rounds = std::min(waves, std::ceil(waves / real(cost.residentBlocks)));
  double waiting = overlap(
      kStepOverlap, {cost.memory, rounds * steps * kMemoryLatency / ahead});

  double start = estimateStart(cost.residentBlocks);
  if (s.work == WorkKind::Grid)
    start += (rounds - 1) * kRefill;
  double end = stores * (hasTeams ? kLastTeamStores : 1) + arithmetic +
               getStoreCosts().drain;
  cost.total = start + overlap(kMemoryOverlap, {working, waiting}) + end +
               estimateJoins();
  return cost;
}

Traffic tilegemm::countBytes(const Problem &problem) {
  double line = real(problem.batch) * real(problem.k) *
                real(problem.operands.elementBytes());
  double elements = real(problem.batch) * real(problem.m) * real(problem.n);
  Traffic bytes{line * real(problem.m) * getStoredShare(problem, 0),
                line * real(problem.n * problem.accumulators) *
                    getStoredShare(problem, 1),
                elements * real(problem.inputBytes), 0};
  for (const Problem::Matrix &output : problem.outputs)
    bytes.outputs += elements * real(getElementBytes(output.elementType));
  return bytes;
}

/// Gives a candidate about the deepest ring and widest subtile that it can get.
static Schedule assumeTheBest(Schedule s, const Problem &problem,
                              const Target &target) {
  if (s.stages != 0)
    return s;
  s.stages =
      std::clamp<int64_t>(target.sharedBytes / countStageBytes(s, problem), 2,
                          getMostStages(s.copy));
  s.epilogue = {s.block[0], s.block[1] <= kWgmmaRows
                                ? s.block[1]
                                : std::gcd(s.block[1], kWgmmaRows)};
  return s;
}

Cost tilegemm::estimateCost(const Schedule &schedule, const Problem &given,
                            const Target &target) {
  Problem problem = averageGroups(
      schedule.operands == OperandsKind::Swapped ? swapOperands(given) : given);
  return Model(assumeTheBest(schedule, problem, target), problem, target)
      .estimate();
}

std::string Cost::describe() const {
  return llvm::formatv("{0:f1} us: {1:f1} waves on {2:f0} SMs, each with "
                       "{3:f1} us along K and {4:f1} us of epilogue; memory "
                       "alone takes {5:f1} us; an SM holds {6} at a time",
                       total, waves, busyMultiprocessors, loop, epilogue,
                       memory, residentBlocks);
}
