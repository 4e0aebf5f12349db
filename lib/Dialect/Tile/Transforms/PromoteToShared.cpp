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
// Maps between a load and the product stay in registers, if the instruction can
// take that operand from there, and read their loads from shared memory:
//
//   tile.mma (tile.map (tile.read (tile.fetch %a[%m, %k]))), %y, %acc
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Prologues.h"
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
  /// The uses of loads in its prologue, if it stays in registers.
  std::optional<SmallVector<OpOperand *>> prologue = std::nullopt;
};
} // namespace

/// The contiguous dimension with which `load` can be fetched.
static std::optional<int> getFetchDim(LoadOp load, CopyKind kind) {
  std::optional<int> dim = getAlignedDim(load.getMatrix(), load.getIndices());
  if (dim && kind == CopyKind::Tma &&
      load.getType().getDimSize(1 - *dim) % kSwizzleLines != 0)
    return std::nullopt;
  return dim;
}

static Source findSource(Value operand, int side, const Schedule &schedule,
                         bool mustRound) {
  int kDim = 1 - side;
  bool onlyKMajor = needsKMajor(schedule.mma, getElementTypeOrSelf(operand));
  if (auto uses = findPrologueLoads(operand);
      uses && takesRegisters(schedule.mma, side)) {
    // Threads can read any buffer, but FMA's fragments suit one direction.
    auto first =
        uses->empty() ? nullptr : uses->front()->get().getDefiningOp<LoadOp>();
    return {nullptr,
            onlyKMajor || !first ||
                guessContiguousDim(first.getMatrix()) == kDim,
            uses};
  }
  auto load = operand.getDefiningOp<LoadOp>();
  if (!load || (mustRound && schedule.copy != CopyKind::Tma))
    return {};
  std::optional<int> dim = getFetchDim(load, schedule.copy);
  if (!dim || (dim != kDim && onlyKMajor))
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
                         load.getIndices(), /*beside=*/Value(), kind,
                         /*multicast=*/nullptr, round);
}

/// Lets a prologue read a loaded tile from shared memory.
static void fetchForPrologue(OpOperand &use, CopyKind kind) {
  // Another prologue may share this map, and have come first.
  auto load = use.get().getDefiningOp<LoadOp>();
  std::optional<int> dim = load ? getFetchDim(load, kind) : std::nullopt;
  if (!dim || isBroadcast(load.getMatrix()))
    return;
  RankedTensorType tile = load.getType();
  BufferType type =
      getStagingBuffer(getTileShape(tile), tile.getElementType(), *dim);
  if (!type)
    return;
  OpBuilder b(use.getOwner());
  use.set(ReadOp::create(b, load.getLoc(), tile,
                         getFetch(load, type, kind, /*round=*/false),
                         ArrayRef<int64_t>{0, 0}));
}

/// Promotes `products`, which share their A and so their instruction.
static LogicalResult promote(ArrayRef<MmaOp> products, const Target &target) {
  MmaOp mma = products.front();
  std::optional<Schedule> schedule =
      Schedule::fromAttr(mma->getParentOfType<LaunchOp>().getScheduleAttr());
  if (!schedule)
    return mma.emitError(
        "the schedule is incomplete; run -tile-select-schedule");
  for (MmaOp product : products)
    if (llvm::any_of(product.getOperandTypes(), llvm::IsaPred<BufferType>))
      return product.emitError(
          "a product on buffers must name its instruction");
  TileShape shape = getTileShape(mma.getType()), grid = schedule->getWarpGrid();
  if (grid[0] * grid[1] == 0 || shape[0] % grid[0] != 0 ||
      shape[1] % grid[1] != 0)
    return mma.emitError("illegal schedule: ")
           << grid[0] << "x" << grid[1] << " warps cannot share this product";

  // Other instructions' operands pass through registers, and are rounded there.
  bool round = mma.getTf32() && schedule->mma == MmaKind::Wgmma;
  Source lhs = findSource(mma.getA(), 0, *schedule, round);
  auto rhs = llvm::map_to_vector<2>(products, [&](MmaOp product) {
    return findSource(product.getB(), 1, *schedule, round);
  });
  Operands operands{getElementTypeOrSelf(mma.getA()),
                    getElementTypeOrSelf(mma.getB()), mma.getTf32(), lhs.kMajor,
                    llvm::all_of(rhs, std::mem_fn(&Source::kMajor))};
  llvm::Expected<Instruction> instruction = Instruction::select(
      target, schedule->mma, operands, {shape[0] / grid[0], shape[1] / grid[1]},
      getTileShape(mma.getA().getType())[1]);
  if (!instruction)
    return mma.emitError("illegal schedule: ")
           << toString(instruction.takeError());

  ImplicitLocOpBuilder b(mma.getLoc(), mma);
  auto stage = [&](Value tile, const Source &source, int kDim) -> Value {
    if (source.prologue) {
      for (OpOperand *use : *source.prologue)
        fetchForPrologue(*use, schedule->copy);
      return mma.getTf32() ? roundToTF32(b, tile) : tile;
    }
    BufferType type =
        getOperandBuffer(*instruction, getTileShape(tile.getType()),
                         getElementTypeOrSelf(tile), kDim, source.kMajor);
    if (source.load)
      return getFetch(source.load, type, schedule->copy, round);
    return ConvertOp::create(b, type, round ? roundToTF32(b, tile) : tile);
  };
  Value rows = stage(mma.getA(), lhs, 1);
  for (auto [each, source] : llvm::zip_equal(products, rhs)) {
    MmaOp product = each;
    product.setInstructionAttr(instruction->getAttr());
    product->setOperands(
        {rows, stage(product.getB(), source, 0), product.getAcc()});
  }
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
          failure(!mma.getInstruction() &&
                  failed(promote(findSiblingProducts(mma), *target))));
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    getOperation().walk([](LoadOp load) {
      if (load->use_empty())
        load.erase();
    });
  }
};
} // namespace
