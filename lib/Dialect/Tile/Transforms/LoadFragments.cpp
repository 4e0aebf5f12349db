//===- LoadFragments.cpp - Operands in registers --------------------------===//
//
// For instructions that do not read shared memory themselves.
//
//   %sum = tile.mma %a, %b, %acc using <mma_sync [16, 8, 16]>      K is 32
//
//   %half = tile.mma (tile.read %a[0, 0]),  (tile.read %b[0, 0]),  %acc
//   %sum  = tile.mma (tile.read %a[0, 16]), (tile.read %b[16, 0]), %half
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOADFRAGMENTSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static void loadFragments(MmaOp mma, const Instruction &instruction,
                          TileShape grid) {
  ImplicitLocOpBuilder b(mma.getLoc(), mma);
  auto read = [&](Value buffer, const Fragment &fragment, TileShape offsets) {
    return ReadOp::create(
        b, getTileType(fragment, getTileElementType(buffer.getType())), buffer,
        ArrayRef<int64_t>(offsets));
  };
  TileShape shape = getTileShape(mma.getType());
  int64_t depth = getTileShape(mma.getA().getType())[1];
  Value sum = mma.getAcc();
  for (int64_t k = 0; k < depth; k += instruction.k()) {
    Value lhs = read(mma.getA(), instruction.a(shape, grid), {0, k});
    Value rhs = read(mma.getB(), instruction.b(shape, grid), {k, 0});
    if (mma.getTf32()) {
      lhs = roundToTF32(b, lhs);
      rhs = roundToTF32(b, rhs);
    }
    auto step = cast<MmaOp>(b.clone(*mma));
    step->setOperands({lhs, rhs, sum});
    sum = step;
  }
  mma.replaceAllUsesWith(sum);
  mma.erase();
}

namespace {
struct LoadFragmentsPass
    : tile::impl::LoadFragmentsPassBase<LoadFragmentsPass> {
  void runOnOperation() override {
    getOperation().walk([](MmaOp mma) {
      std::optional<Schedule> schedule = Schedule::fromAttr(
          mma->getParentOfType<LaunchOp>().getScheduleAttr());
      if (!schedule || !mma.getInstruction() ||
          !isa<BufferType>(mma.getA().getType()) ||
          !isa<BufferType>(mma.getB().getType()))
        return;
      Instruction instruction(*mma.getInstruction(),
                              getTileElementType(mma.getA().getType()));
      if (!instruction.readsShared())
        loadFragments(mma, instruction, schedule->getWarpGrid());
    });
  }
};
} // namespace
