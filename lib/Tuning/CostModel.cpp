//===- CostModel.cpp - How long a wgmma kernel takes ----------------------===//

#include "Tuning/CostModel.h"

#include "Dialect/Tile/IR/Utils.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

// A least-squares fit to bf16 kernels on an H100, in microseconds and bytes.
// The terms overlap, so a constant alone is no measurement of the hardware.
namespace {
constexpr double kLaunch = 1.83, kClusterLaunch = 0.371;

/// A cycle of the tensor cores, and how much longer it is with all SMs busy.
constexpr double kCycle = 0.000267, kThrottling = 1.35;
/// Cycles for each line that a narrow wgmma reads from shared memory.
constexpr double kCyclesPerLine = 1.37;
/// What tiles of a single wgmma lose between instructions.
constexpr double kSingleRowLoss = 0.128;
constexpr double kSMBandwidth = 3.15e5, kL2Bandwidth = 4.95e7;
/// Added where lines of K straddle the cache's.
constexpr double kStraddlingBandwidth = 5.95e6;
/// Extra bytes that each byte of a panel of half a line is worth.
constexpr double kPanelLoss = 4.42;
/// Moving a byte costs power, and so clock.
constexpr double kTimePerByte = 8.43e-9;
constexpr double kMulticastStep = 0.0133;
constexpr double kMemoryBandwidth = 3.28e6, kColdSMBandwidth = 2.92e5;

constexpr double kTileTime = 0.118, kStoreByte = 1.26e-5,
                 kInstruction = 5.35e-6;
/// The loss for subtiles of half a line, along and across the result's lines.
constexpr double kSubtileLoss = 0.825, kSubtileLossAcross = 0.0945;
/// The shares of a team's epilogue, and of its arithmetic, that delay the
/// other.
constexpr double kUnhidden = 0.168, kUnhiddenArithmetic = 0.91;

constexpr double kClusterJoin = 0.00546, kClusterJoinElement = 0.000118;
constexpr double kWorkspaceJoin = 5.22, kWorkspaceJoinElement = 0.000217;

/// Exponents of the smooth maxima: within a step, and against device memory.
constexpr double kStepOverlap = 5.16, kMemoryOverlap = 1.91;

constexpr int64_t kLineBytes = 128, kWgmmaRows = 64;
/// Larger clusters can count on only 8 of 9 SMs.
constexpr int64_t kLargestFreeCluster = 2;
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

/// The tiles along M (0) or N (1), with those that only fill a cluster.
static double countTiles(const Schedule &s, const Problem &problem, int dim) {
  double size = real(dim == 0 ? problem.m : problem.n);
  return std::ceil(size / real(s.block[dim] * s.cluster[dim])) *
         real(s.cluster[dim]);
}

/// One line of K, for a tile.
static double estimateStep(const Schedule &s, const Problem &problem,
                           double busy, const Target &target) {
  double width = real(s.block[1] * problem.accumulators);
  double multiply = real(s.block[0]) / kWgmmaRows * kCycle *
                    std::max(2 * width, kCyclesPerLine * (kWgmmaRows + width)) *
                    (1 + kThrottling * busy / real(target.multiprocessors)) *
                    (s.block[0] == kWgmmaRows ? 1 + kSingleRowLoss : 1);

  // TMA does not read what lies outside a matrix.
  int64_t elementBytes = problem.operands.elementBytes();
  double a = kLineBytes * real(problem.m) / countTiles(s, problem, 0);
  double b = kLineBytes * real(problem.n * problem.accumulators) /
             countTiles(s, problem, 1);
  double fetched = busy * (a / real(s.cluster[1]) + b / real(s.cluster[0]));
  double panels =
      getStagedOperands(s.mma, problem.operands).bKMajor
          ? 0
          : getNarrowness(s.block[1] * elementBytes) * b / real(s.cluster[0]);
  bool straddles = problem.k * elementBytes % kLineBytes != 0;
  return overlap(kStepOverlap,
                 {multiply, (a + b + kPanelLoss * panels) / kSMBandwidth,
                  fetched / kL2Bandwidth +
                      (straddles ? fetched / kStraddlingBandwidth : 0)}) +
         kTimePerByte * fetched +
         (s.cluster == TileShape{1, 1} ? 0 : kMulticastStep);
}

static double estimateStores(const Schedule &s, const Problem &problem) {
  double time = 0;
  for (auto [type, contiguousDim] : problem.outputs) {
    int64_t bytes = getElementBytes(type);
    time += real(s.block[0] * s.block[1] * bytes) * kStoreByte *
            (1 + getNarrowness(s.block[1] * bytes) *
                     (contiguousDim == 1 ? kSubtileLoss : kSubtileLossAcross));
  }
  return time;
}

static double estimateMemory(const Problem &problem, double busy) {
  double read = real(problem.batch) * real(problem.k) *
                real(problem.m + problem.n * problem.accumulators) *
                real(problem.operands.elementBytes());
  double elementBytes = real(problem.inputBytes);
  for (const Problem::Matrix &output : problem.outputs)
    elementBytes += real(getElementBytes(output.elementType));
  double others =
      real(problem.batch) * real(problem.m) * real(problem.n) * elementBytes;
  return std::max((read + others) / kMemoryBandwidth,
                  read / busy / kColdSMBandwidth);
}

Cost tilegemm::estimateCost(const Schedule &schedule, const Problem &given,
                            const Target &target) {
  const Schedule &s = schedule;
  Problem problem =
      s.operands == OperandsKind::Swapped ? swapOperands(given) : given;
  int64_t depth = getClusterDepth(s, target), parts = s.split / depth;
  int64_t cluster = s.cluster[0] * s.cluster[1] * depth;
  double slots = real(cluster <= kLargestFreeCluster
                          ? target.multiprocessors
                          : target.multiprocessors * 8 / 9 / cluster * cluster);
  double blocks = real(problem.batch) * real(s.split) *
                  countTiles(s, problem, 0) * countTiles(s, problem, 1);
  double steps = std::ceil(real(problem.k * problem.operands.elementBytes()) /
                           real(kLineBytes * s.split));

  Cost cost;
  bool streams = s.work == WorkKind::StreamK;
  cost.waves = streams ? blocks / slots : std::ceil(blocks / slots);
  cost.busyMultiprocessors = blocks / cost.waves;
  cost.loop =
      steps * estimateStep(s, problem, cost.busyMultiprocessors, target);
  double arithmetic = real(s.block[0] * s.block[1]) * kInstruction *
                      real(problem.epilogueInstructions);
  cost.epilogue =
      (kTileTime + estimateStores(s, problem) + arithmetic) / real(depth);
  double sums = real(s.block[0] * s.block[1] * problem.accumulators);
  if (depth > 1)
    cost.epilogue += kClusterJoin + kClusterJoinElement * sums;
  if (parts > 1)
    cost.epilogue +=
        kWorkspaceJoin + kWorkspaceJoinElement * sums * real(parts) / 4;

  double tile = cost.loop + cost.epilogue, time = cost.waves * tile;
  if (s.getTeams() > 1)
    time = tile +
           (cost.waves - 1) *
               overlap(kStepOverlap, {cost.loop + kUnhidden * cost.epilogue +
                                          kUnhiddenArithmetic * arithmetic,
                                      tile / 2});
  if (streams)
    time += kWorkspaceJoin +
            kWorkspaceJoinElement * sums * std::max(1.0, 0.5 / cost.waves);
  cost.memory = estimateMemory(problem, cost.busyMultiprocessors);
  cost.total = kLaunch + (cluster > 1 ? kClusterLaunch : 0) +
               overlap(kMemoryOverlap, {time, cost.memory});
  return cost;
}

std::string Cost::describe() const {
  return llvm::formatv("{0:f1} us: {1:f1} waves on {2:f0} SMs, each with "
                       "{3:f1} us along K and {4:f1} us of epilogue; memory "
                       "alone takes {5:f1} us",
                       total, waves, busyMultiprocessors, loop, epilogue,
                       memory);
}
