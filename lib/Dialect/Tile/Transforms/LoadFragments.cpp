//===- LoadFragments.cpp - Operands in registers --------------------------===//
//
// For instructions that do not read shared memory themselves.
//
//   %sum = tile.mma %a, %b, %acc using <mma_sync [16, 8, 16]>      K is 32
//
//   %half = tile.mma (tile.read %a[0, 0]),  (tile.read %b[0, 0]),  %acc
//   %sum  = tile.mma (tile.read %a[0, 16]), (tile.read %b[16, 0]), %half
//
// Products that share A take turns at each step, so that it is read once. A
// prologue is cut into the same steps, so that little of it is live at a time.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOADFRAGMENTSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The window of `whole` at `offsets`, as `fragment`. `parts` holds the windows
/// that are built already.
static Value getWindow(ImplicitLocOpBuilder &b, Value whole,
                       const Fragment &fragment, ArrayRef<int64_t> offsets,
                       IRMapping &parts) {
  if (Value part = parts.lookupOrNull(whole))
    return part;
  auto getPartType = [&](Value value) {
    return getTileType(fragment, getTileElementType(value.getType()));
  };
  Operation *op = whole.getDefiningOp();
  if (isa<BufferType>(whole.getType())) {
    parts.map(whole, ReadOp::create(b, getPartType(whole), whole, offsets));
    return parts.lookup(whole);
  }
  // What a fetch brought never changes, so it can be read later.
  auto read = dyn_cast_if_present<ReadOp>(op);
  bool isNear = op && op->getBlock() == b.getBlock();
  if (isNear && read && read.getBuffer().getDefiningOp<FetchOp>() &&
      getTileShape(read.getType()) == read.getBuffer().getType().getShape())
    return getWindow(b, read.getBuffer(), fragment, offsets, parts);

  if (isNear && isa<MapOp>(op)) {
    for (Value input : op->getOperands())
      parts.map(input, getWindow(b, input, fragment, offsets, parts));
    for (Value result : b.clone(*op, parts)->getResults())
      result.setType(getPartType(result));
  } else {
    parts.map(whole, SliceOp::create(b, getPartType(whole), whole, offsets));
  }
  return parts.lookup(whole);
}

/// Erases `last`, and the maps and reads that only it needed.
static void eraseWithPrologues(MmaOp last) {
  SetVector<Operation *> dead;
  dead.insert(last);
  while (!dead.empty()) {
    Operation *op = dead.pop_back_val();
    SmallVector<Value> operands(op->getOperands());
    op->erase();
    for (Value operand : operands)
      if (Operation *source = operand.getDefiningOp();
          isa_and_present<MapOp, ReadOp>(source) && source->use_empty())
        dead.insert(source);
  }
}

static void loadFragments(ArrayRef<MmaOp> products, TileShape grid) {
  MmaOp first = products.front();
  Instruction instruction(*first.getInstruction(),
                          getTileElementType(first.getA().getType()));
  TileShape shape = getTileShape(first.getType());
  int64_t depth = getTileShape(first.getA().getType())[1];
  auto isUsable = [&](Value operand, int side) {
    auto tile = dyn_cast<RankedTensorType>(operand.getType());
    return !tile ||
           (tile.getEncoding() &&
            getFragment(tile) == instruction.operand(side, shape, grid, depth));
  };
  auto hasUsableOperands = [&](MmaOp mma) {
    return isUsable(mma.getA(), 0) && isUsable(mma.getB(), 1);
  };
  if (instruction.readsShared() || !llvm::all_of(products, hasUsableOperands))
    return;

  ImplicitLocOpBuilder b(first.getLoc(), first);
  auto sums = llvm::map_to_vector(
      products, [](MmaOp mma) -> Value { return mma.getAcc(); });
  for (int64_t k = 0; k < depth; k += instruction.k()) {
    IRMapping rows, columns;
    SmallVector<Value> steps = {
        getWindow(b, first.getA(), instruction.a(shape, grid), {0, k}, rows)};
    for (MmaOp mma : products)
      steps.push_back(getWindow(b, mma.getB(), instruction.b(shape, grid),
                                {k, 0}, columns));
    // A tile that was in registers has been rounded there.
    for (Value &tile : steps)
      if (first.getTf32() && tile.getDefiningOp<ReadOp>())
        tile = roundToTF32(b, tile);
    for (auto [index, sum] : llvm::enumerate(sums)) {
      Operation *step = b.clone(*MmaOp(products[index]));
      step->setOperands({steps.front(), steps[index + 1], sum});
      sum = step->getResult(0);
    }
  }
  for (auto [mma, sum] : llvm::zip_equal(products, sums))
    mma->replaceAllUsesWith(ValueRange(sum));
  llvm::for_each(products, eraseWithPrologues);
}

/// Whether `mma` takes one instruction's depth from registers.
static bool isOneStep(MmaOp mma) {
  return llvm::none_of(mma.getOperandTypes(), llvm::IsaPred<BufferType>) &&
         getTileShape(mma.getA().getType())[1] == mma.getInstruction()->getK();
}

namespace {
struct LoadFragmentsPass
    : tile::impl::LoadFragmentsPassBase<LoadFragmentsPass> {
  void runOnOperation() override {
    SmallVector<SmallVector<MmaOp>> groups;
    getOperation().walk([&](MmaOp mma) {
      if (mma.getInstruction() && !isOneStep(mma) &&
          (groups.empty() || !llvm::is_contained(groups.back(), mma)))
        groups.push_back(findSiblingProducts(mma));
    });
    for (ArrayRef<MmaOp> products : groups)
      if (std::optional<Schedule> schedule = Schedule::fromAttr(
              products.front()->getParentOfType<LaunchOp>().getScheduleAttr()))
        loadFragments(products, schedule->getWarpGrid());
  }
};
} // namespace
