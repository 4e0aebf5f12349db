//===- MergeMma.cpp - One wide wgmma for two products ---------------------===//
//
// Each wgmma reads all of its A from shared memory, whose bandwidth is nearly
// spent. Two products that share A read it once if their tiles of B lie side by
// side:
//
//   %gate = tile.mma %x, (tile.fetch %w1[%k, %n]), %acc1      128x128
//   %up   = tile.mma %x, (tile.fetch %w3[%k, %n]), %acc2      128x128
//
//   %both = tile.mma %x, (tile.fetch %w1[%k, %n] beside(%w3)), %acc   128x256
//
// The two sums are slices of the wide one, taken after the loop that carries
// it.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_MERGEMMAPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// One of the two products.
struct Half {
  MmaOp mma;
  FetchOp fetch;
  /// What the sum starts as.
  FillOp start;
  /// The loop's result, if the sum is carried.
  OpResult total;
};

/// The instruction and types of the merged product.
struct Wide {
  InstructionAttr instruction;
  BufferType buffer;
  RankedTensorType sums;
};
} // namespace

static std::optional<Half> matchHalf(MmaOp mma) {
  Half half{mma, mma.getB().getDefiningOp<FetchOp>(),
            mma.getAcc().getDefiningOp<FillOp>(), getAccumulatedResult(mma)};
  if (half.total)
    half.start = cast<scf::ForOp>(half.total.getOwner())
                     .getTiedLoopInit(half.total)
                     ->get()
                     .getDefiningOp<FillOp>();
  if (!half.start || !half.fetch || !half.fetch->hasOneUse() ||
      half.fetch.getBeside() || mma.getAsync())
    return std::nullopt;
  return half;
}

/// Whether the two differ only in the matrix that they fetch.
static bool areAlike(Half left, Half right) {
  return left.start == right.start && !left.total == !right.total &&
         left.mma->getAttrDictionary() == right.mma->getAttrDictionary() &&
         left.fetch->getNextNode() == right.fetch &&
         left.fetch.getType() == right.fetch.getType() &&
         left.fetch->getAttrDictionary() == right.fetch->getAttrDictionary() &&
         llvm::equal(left.fetch.getIndices(), right.fetch.getIndices());
}

/// Nothing unless one instruction spans both halves, and leaves each where it
/// is in shared memory and in the threads.
static std::optional<Wide> widen(Half half, const Schedule &schedule,
                                 const Target &target) {
  MmaOp mma = half.mma;
  BufferType narrow = half.fetch.getType();
  TileShape shape = getTileShape(mma.getType()), grid = schedule.getWarpGrid();
  TileShape both = {shape[0], 2 * shape[1]};
  Operands operands{getTileElementType(mma.getA().getType()),
                    narrow.getElementType(), mma.getTf32()};
  std::optional<Instruction> instruction = llvm::expectedToOptional(
      Instruction::select(target, MmaKind::Wgmma, operands,
                          {both[0] / grid[0], both[1]}, narrow.getRows()));
  if (grid[1] != 1 || !instruction || instruction->n() != both[1])
    return std::nullopt;

  BufferType buffer =
      getOperandBuffer(*instruction, {narrow.getRows(), both[1]}, operands.b,
                       /*kDim=*/0, /*kMajor=*/narrow.getContiguousDim() == 0);
  Fragment sums = instruction->c(both, grid);
  if (buffer.getHalf() != narrow || !mma.getType().getEncoding() ||
      sums.slice(shape) != getFragment(mma.getType()))
    return std::nullopt;
  return Wide{instruction->getAttr(), buffer,
              getTileType(sums, mma.getType().getElementType())};
}

/// Makes `left` hold the wide sum, and gives the users of both their slices.
static void sliceForUsers(Value left, Value right, RankedTensorType wide) {
  Type narrow = left.getType();
  left.setType(wide);
  ImplicitLocOpBuilder b(left.getLoc(), left.getContext());
  b.setInsertionPointAfterValue(left);
  auto first = SliceOp::create(b, narrow, left, ArrayRef<int64_t>{0, 0});
  left.replaceAllUsesExcept(first, first);
  right.replaceAllUsesWith(SliceOp::create(
      b, narrow, left, ArrayRef<int64_t>{0, wide.getDimSize(1) / 2}));
}

static void merge(Half left, Half right, Wide wide) {
  left.fetch.getBesideMutable().assign(right.fetch.getMatrix());
  left.fetch.getResult().setType(wide.buffer);
  left.mma.setInstructionAttr(wide.instruction);
  ImplicitLocOpBuilder b(left.start.getLoc(), left.start);
  Value start = FillOp::create(b, wide.sums, left.start.getValue());

  if (left.total) {
    auto loop = cast<scf::ForOp>(left.total.getOwner());
    loop.getTiedLoopInit(left.total)->set(start);
    left.mma.getAcc().setType(wide.sums);
    left.mma.getResult().setType(wide.sums);
    sliceForUsers(left.total, right.total, wide.sums);
    // The loop now passes the second sum on untouched, and so will drop it.
    right.mma.replaceAllUsesWith(right.mma.getAcc());
  } else {
    left.mma.getAccMutable().set(start);
    sliceForUsers(left.mma, right.mma, wide.sums);
  }
  right.mma.erase();
  right.fetch.erase();
}

static void mergeWithNext(MmaOp mma, const Target &target) {
  std::optional<Schedule> schedule =
      Schedule::fromAttr(mma->getParentOfType<LaunchOp>().getScheduleAttr());
  SmallVector<MmaOp> products = findSiblingProducts(mma);
  if (!schedule || products.size() < 2 || !mma.getInstruction() ||
      mma.getInstruction()->getKind() != MmaKind::Wgmma)
    return;
  std::optional<Half> left = matchHalf(mma), right = matchHalf(products[1]);
  if (!left || !right || !areAlike(*left, *right))
    return;
  if (std::optional<Wide> wide = widen(*left, *schedule, target))
    merge(*left, *right, *wide);
}

namespace {
struct MergeMmaPass : tile::impl::MergeMmaPassBase<MergeMmaPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    // From the last, so that a product is only erased once it has been visited.
    SmallVector<MmaOp> products;
    getOperation().walk([&](MmaOp mma) { products.push_back(mma); });
    for (MmaOp mma : llvm::reverse(products))
      mergeWithNext(mma, *target);
  }
};
} // namespace
