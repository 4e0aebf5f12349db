//===- SubtileProducts.cpp - Partial sums, some rows at a time ------------===//
//
// Where threads add each step's product to the total, as for fp8, a tile takes
// its registers twice. In parts it needs only one more part, so it can be
// larger and load less. Another warpgroup keeps the tensor cores busy
// meanwhile.
//
//   %partial = tile.mma %a, %b, %zeros                          256 rows
//   %next = tile.map %total, %partial
//
//   %first = tile.mma %a, %b, %zeros {first_row = 0}            128 rows
//   %upper = tile.map %total[0, 0], %first
//   %second = tile.mma %a, %b, %first {first_row = 128, overwrite}
//   %lower = tile.map %total[128, 0], %second
//   %next = tile.stack %upper, %lower
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SUBTILEPRODUCTSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static auto getOpsBetween(MmaOp mma, MapOp map) {
  return llvm::make_range(std::next(mma->getIterator()), map->getIterator());
}

/// The map that alone takes the partial sum of `mma`, if it could do so at
/// once.
static MapOp findPromotion(MmaOp mma) {
  if (!mma.getInstruction() || !mma.getType().getEncoding() ||
      mma.getInstruction()->getKind() != MmaKind::Wgmma ||
      !isa<BufferType>(mma.getA().getType()) || mma.getAsync() ||
      mma.getFirstRow() || !isZeros(mma.getAcc()) || !mma->hasOneUse())
    return nullptr;
  auto map = dyn_cast<MapOp>(*mma->user_begin());
  if (!map || map->getBlock() != mma->getBlock() || map.getNumResults() != 1 ||
      !llvm::all_of(map->getUsers(), llvm::IsaPred<scf::YieldOp>))
    return nullptr;
  bool isFree = llvm::all_of(getOpsBetween(mma, map), [](Operation &op) {
    return isPure(&op) || isa<RepeatOp, RingReleaseOp>(op);
  });
  return isFree ? map : nullptr;
}

static void subtile(MmaOp mma, MapOp map, const Fragment &part) {
  for (Operation &op : llvm::make_early_inc_range(getOpsBetween(mma, map)))
    if (!isa<RingReleaseOp>(op))
      op.moveBefore(mma);

  auto partOf = [&](Value tile) {
    return getTileType(part, getElementTypeOrSelf(tile));
  };
  ImplicitLocOpBuilder b(mma.getLoc(), mma);
  SmallVector<Value> parts;
  // ptxas would start a product early in other registers, and then spill.
  Value previous = buildZeros(b, partOf(mma));
  int64_t rows = mma.getType().getDimSize(0), step = part.shape()[0];
  for (int64_t row = 0; row < rows; row += step) {
    IRMapping mapping;
    mapping.map(mma.getAcc(), previous);
    auto product = cast<MmaOp>(b.clone(*mma, mapping));
    product.getResult().setType(partOf(mma));
    product.setFirstRow(row);
    product.setOverwrite(row != 0);
    previous = product;
    // The slot is released before the last part is added.
    if (row + step == rows)
      b.setInsertionPoint(map);
    for (Value input : map.getInputs())
      if (input != mma)
        mapping.map(input, SliceOp::create(b, partOf(input), input,
                                           ArrayRef<int64_t>{row, 0}));
    Value total = b.clone(*map, mapping)->getResult(0);
    total.setType(partOf(total));
    // LLVM would sink the sum below the next product, and hold both in
    // registers.
    if (row + step != rows)
      total = MmaWaitOp::create(b, total.getType(), total, 0).getResult(0);
    parts.push_back(total);
  }
  map->replaceAllUsesWith(StackOp::create(b, map.getType(0), parts));
  map.erase();
  mma.erase();
}

namespace {
struct SubtileProductsPass
    : tile::impl::SubtileProductsPassBase<SubtileProductsPass> {
  void runOnOperation() override {
    SmallVector<MmaOp> products;
    getOperation().walk([&](MmaOp mma) { products.push_back(mma); });
    for (MmaOp mma : products) {
      std::optional<Schedule> schedule = Schedule::fromAttr(
          mma->getParentOfType<LaunchOp>().getScheduleAttr());
      MapOp map = findPromotion(mma);
      if (!schedule || !map || schedule->getWarpGrid()[0] == 0)
        continue;
      Fragment whole = getFragment(mma.getType());
      int64_t rows = schedule->getWarpGrid()[0] * mma.getInstruction()->getM();
      if (auto part = whole.slice({rows, whole.shape()[1]});
          part && part != whole)
        subtile(mma, map, *part);
    }
  }
};
} // namespace
