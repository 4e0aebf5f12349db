//===- Legality.h - Which schedules a product can have ----------*- C++ -*-===//

#ifndef TILEGEMM_TUNING_LEGALITY_H
#define TILEGEMM_TUNING_LEGALITY_H

#include "Target/Instruction.h"

namespace tilegemm {

/// The batch, M, N and K.
using ProblemSizes = std::array<int64_t, 4>;

/// What the choice of a schedule knows of a product.
struct Problem {
  Operands operands;
  /// ShapedType::kDynamic where unknown.
  int64_t batch = 1, m = 0, n = 0, k = 0;

  /// The products that share A, each with a B and a sum of its own.
  int64_t accumulators = 1;

  struct Matrix {
    mlir::Type elementType;
    int contiguousDim = 1;
    /// The elements along K that each of its own holds.
    int64_t packing = 1;

    bool operator==(const Matrix &) const = default;
  };
  using Matrices = llvm::SmallVector<Matrix, 1>;
  Matrices outputs;
  /// For A and for B, if it has a prologue: the matrices whose tiles that reads
  /// from the ring.
  std::array<std::optional<Matrices>, 2> prologues;
  /// Their other inputs: scales and zero points, which threads load themselves.
  int64_t repeatedInputs = 0;
  /// For each element: about what the epilogue executes, and the bytes that it
  /// loads from matrices that are no broadcasts.
  int64_t epilogueInstructions = 1, inputBytes = 0;
  /// The loads and special functions among those instructions.
  int64_t slowInstructions = 0;

  /// The elements of K over which no block scale changes; 0 if there are none.
  int64_t scaleDepth = 0;
  /// The same for M and for N.
  TileShape scaleBlock = {0, 0};
  bool fastAccumulation = false;
  /// So many groups divide M (`dim` 0) or N (1).
  struct Groups {
    int64_t count;
    int dim;

    bool operator==(const Groups &) const = default;
  };
  std::optional<Groups> groups;
  /// Along M and N: whether two tiles may compute and store the same elements.
  std::array<bool, 2> mayOverlap = {false, false};

  bool operator==(const Problem &) const = default;

  /// Whether threads add the product of each step to the total.
  bool hasPartialSums() const {
    return scaleDepth != 0 || (operands.a.isFloat(8) && !fastAccumulation);
  }
  /// The levels in a word of A (`side` 0) or B (1); 1 unless it is packed.
  int64_t getPacking(int side) const {
    const std::optional<Matrices> &read = prologues[side];
    return read && !read->empty() ? read->front().packing : 1;
  }

  ProblemSizes getSizes() const { return {batch, m, n, k}; }
  Problem withSizes(ProblemSizes sizes) const {
    Problem copy = *this;
    std::tie(copy.batch, copy.m, copy.n, copy.k) = std::tuple_cat(sizes);
    return copy;
  }
};

/// The problem of D^T = B^T A^T, which `operands = swapped` computes.
Problem swapOperands(Problem problem);

/// As a batch with a product of the mean size for each group.
Problem averageGroups(Problem problem);

/// Whether the sizes alone rule out wide stores to a result.
bool hasUnalignedOutput(const Problem &problem);

/// A `#tile.schedule` with every field.
struct Schedule {
  TileShape cluster{}, block{};
  int64_t blockK = 0;
  TileShape warp{};
  tile::MmaKind mma{};
  tile::CopyKind copy{};
  int64_t stages = 0;
  tile::RolesKind roles{};
  tile::WorkKind work{};
  int64_t group = 0;
  TileShape epilogue{};
  tile::StoreKind store{};
  /// A complete attribute leaves these out when they have these values.
  int64_t split = 1;
  tile::OperandsKind operands = tile::OperandsKind::Straight;
  tile::BandsKind bands = tile::BandsKind::Rows;
  tile::EvictKind evict = tile::EvictKind::None;
  tile::StartKind start = tile::StartKind::Plain;

  /// Nothing if `attr` lacks a field.
  static std::optional<Schedule> fromAttr(tile::ScheduleAttr attr);
  tile::ScheduleAttr toAttr(mlir::MLIRContext *context) const;
  bool operator==(const Schedule &) const = default;

  /// The warps or warpgroups that multiply, along M and N.
  TileShape getWarpGrid() const {
    return {block[0] / warp[0], block[1] / warp[1]};
  }
  /// How many groups of `getMmaThreads()` take turns, each with its own tiles.
  int64_t getTeams() const {
    return roles == tile::RolesKind::PingPong ? 2 : 1;
  }
  bool hasProducer() const { return roles != tile::RolesKind::Uniform; }
  int64_t getMmaThreads() const {
    return getWarpGrid()[0] * getWarpGrid()[1] * getIssuingThreads(mma);
  }
};

/// The elements of K after which fp8 sums move into an f32 accumulator; tensor
/// cores keep only about 14 bits of them.
constexpr int64_t kFp8PromotionDepth = 128;

/// The buffer for operand `kDim == 1` (A) or `kDim == 0` (B) of a product.
tile::BufferType getOperandBuffer(const Instruction &instruction,
                                  TileShape shape, mlir::Type elementType,
                                  int kDim, bool kMajor);

/// Whether the instruction can take A (`side` 0) or B (1) from registers.
inline bool takesRegisters(tile::MmaKind kind, int side) {
  return kind != tile::MmaKind::Wgmma || side == 0;
}

/// The buffer through which a result of this shape is stored, or from which a
/// prologue reads; null if its contiguous dimension is not a whole number of
/// chunks.
tile::BufferType getStagingBuffer(TileShape shape, mlir::Type elementType,
                                  int contiguousDim);

/// The operands as they reach shared memory: repacked where `kind` needs that.
Operands getStagedOperands(tile::MmaKind kind, Operands operands);

/// Whether the last tile along M (`dim` 0) or N (1) is moved back into the
/// matrix. `problem` is as the schedule's fields see it.
inline bool overlaps(const Schedule &schedule, const Problem &problem,
                     int dim) {
  // Only TMA is slow outside a matrix. Stream-K adds each tile in its own
  // order.
  return problem.mayOverlap[dim] && schedule.copy == tile::CopyKind::Tma &&
         schedule.work != tile::WorkKind::StreamK;
}

/// How many parts of K are added within a cluster: all of a `split` for which
/// that has room. Otherwise 1, and they meet in the workspace.
int64_t getClusterDepth(const Schedule &schedule, const Target &target);

/// Whether the parts of a `split` meet in the workspace.
inline bool hasSecondKernel(const Schedule &schedule, const Target &target) {
  return schedule.split > getClusterDepth(schedule, target);
}

/// How many columns of a tile one of `depth` blocks finishes, if `canSlice` a
/// tile to that width.
int64_t getShareWidth(TileShape tile, int64_t depth, TileShape epilogue,
                      llvm::function_ref<bool(int64_t)> canSlice);
/// Those columns of `sums`.
Fragment getClusterShare(const Fragment &sums, int64_t depth,
                         TileShape epilogue);

/// The buffer of a `tile.count`.
tile::BufferType getCountBuffer(mlir::MLIRContext *context);

/// The block scales that a thread of a wgmma holds in a step: of A, and of B.
TileShape countScales(const Schedule &schedule, const Problem &problem);

/// The fewest stages with which the schedule's ring works.
int64_t getMinStages(const Schedule &schedule);

/// The rules on the K of a block tile, and on the work of a grouped product.
llvm::Error checkDepth(int64_t blockK, const Problem &problem);
llvm::Error checkGrouped(const Schedule &schedule, const Target &target);

/// Checks every rule, and gives the bytes of shared memory that the kernel
/// needs; or else the first rule that is broken, with its numbers. The problem
/// is `given` as it was before any swap of the operands.
llvm::Expected<int64_t> checkSchedule(const Schedule &schedule,
                                      const Problem &given,
                                      const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_LEGALITY_H
