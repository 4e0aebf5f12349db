//===- PromoteToShared.cpp - Operands in shared memory --------------------===//
//
// Chooses each product's instruction, since that decides how its operands must
// lie. An aligned load becomes a fetch; any other tile goes through registers.
//
//   %x = tile.load %a[%m, %k] : ... -> tensor<128x64xf16>
//   tile.mma %x, %computed, %acc
//
//   %x = tile.fetch %a[%m, %k] using tma : ... -> !tile.buffer<128x64xf16, ...>
//   %y = tile.convert %computed : ... -> !tile.buffer<64x256xf16, ...>
//   tile.mma %x, %y, %acc using <wgmma [64, 256, 16]>
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_PROMOTETOSHAREDPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// Where an operand comes from.
struct Source {
  /// The load, if it can be a fetch.
  LoadOp load;
  bool kMajor = true;
};
} // namespace

static Source findSource(Value operand, int kDim, const Schedule &schedule,
                         bool mustRound) {
  auto load = operand.getDefiningOp<LoadOp>();
  if (!load || (mustRound && schedule.copy != CopyKind::Tma))
    return {};
  std::optional<int> dim = getAlignedDim(load.getMatrix(), load.getIndices());
  if (!dim || (dim != kDim &&
               needsKMajor(schedule.mma, load.getType().getElementType())))
    return {};
  if (schedule.copy == CopyKind::Tma &&
      load.getType().getDimSize(1 - *dim) % kSwizzleLines != 0)
    return {};
  return {load, dim == kDim};
}

/// A fetch in the place of `load`. Products that share a tile share its fetch.
static Value getFetch(LoadOp load, BufferType type, CopyKind kind, bool round) {
  if (auto fetch = dyn_cast_if_present<FetchOp>(load->getPrevNode()))
    if (fetch.getType() == type && fetch.getTf32() == round &&
        llvm::equal(fetch.getOperands(), load.getOperands()))
      return fetch;
  OpBuilder b(load);
  return FetchOp::create(b, load.getLoc(), type, load.getMatrix(),
                         load.getIndices(), kind, /*multicast=*/nullptr, round);
}

static LogicalResult promote(MmaOp mma, const Target &target) {
  std::optional<Schedule> schedule =
      Schedule::fromAttr(mma->getParentOfType<LaunchOp>().getScheduleAttr());
  if (!schedule)
    return mma.emitError(
        "the schedule is incomplete; run -tile-select-schedule");
  if (isa<BufferType>(mma.getA().getType()) ||
      isa<BufferType>(mma.getB().getType()))
    return mma.emitError("a product on buffers must name its instruction");
  TileShape shape = getTileShape(mma.getType()), grid = schedule->getWarpGrid();
  if (grid[0] * grid[1] == 0 || shape[0] % grid[0] != 0 ||
      shape[1] % grid[1] != 0)
    return mma.emitError("illegal schedule: ")
           << grid[0] << "x" << grid[1] << " warps cannot share this product";

  // Other instructions' operands pass through registers, and are rounded there.
  bool round = mma.getTf32() && schedule->mma == MmaKind::Wgmma;
  Source lhs = findSource(mma.getA(), 1, *schedule, round);
  Source rhs = findSource(mma.getB(), 0, *schedule, round);
  Operands operands{getElementTypeOrSelf(mma.getA()),
                    getElementTypeOrSelf(mma.getB()), mma.getTf32(), lhs.kMajor,
                    rhs.kMajor};
  llvm::Expected<Instruction> instruction = Instruction::select(
      target, schedule->mma, operands, {shape[0] / grid[0], shape[1] / grid[1]},
      getTileShape(mma.getA().getType())[1]);
  if (!instruction)
    return mma.emitError("illegal schedule: ")
           << toString(instruction.takeError());
  mma.setInstructionAttr(instruction->getAttr());

  ImplicitLocOpBuilder b(mma.getLoc(), mma);
  auto stage = [&](OpOperand &operand, Source source, int kDim) {
    Value tile = operand.get();
    BufferType type =
        getOperandBuffer(*instruction, getTileShape(tile.getType()),
                         getElementTypeOrSelf(tile), kDim, source.kMajor);
    if (!source.load)
      return operand.set(
          ConvertOp::create(b, type, round ? roundToTF32(b, tile) : tile));
    operand.set(getFetch(source.load, type, schedule->copy, round));
    if (tile.use_empty())
      source.load.erase();
  };
  stage(mma.getAMutable(), lhs, 1);
  stage(mma.getBMutable(), rhs, 0);
  return success();
}

namespace {
struct PromoteToSharedPass
    : tile::impl::PromoteToSharedPassBase<PromoteToSharedPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    WalkResult result = getOperation().walk([&](MmaOp mma) {
      return WalkResult(
          failure(!mma.getInstruction() && failed(promote(mma, *target))));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
