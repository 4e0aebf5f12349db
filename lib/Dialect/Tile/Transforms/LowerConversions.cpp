//===- LowerConversions.cpp - Change layouts in shared memory -------------===//
//
//   %y = tile.convert %x : tensor<..., #from> -> tensor<..., #to>
//
//   tile.sync
//   tile.write %x, %buffer
//   tile.sync
//   %y = tile.read %buffer[0, 0] : !buffer -> tensor<..., #to>
//
// The first barrier lets the buffer's earlier readers finish.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOWERCONVERSIONSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// A buffer that neighbouring threads of `tile` read along its lines.
static BufferType getExchangeBuffer(RankedTensorType tile) {
  int64_t stride = getFragment(tile).threads().leaves().front().stride;
  int preferred = coordinate(stride, 0) != 0 ? 0 : 1;
  for (int dim : {preferred, 1 - preferred})
    if (BufferType buffer =
            getStagingBuffer(getTileShape(tile), tile.getElementType(), dim))
      return buffer;
  return nullptr;
}

static LogicalResult lower(ConvertOp convert,
                           DenseMap<Type, Value> &exchanges) {
  auto tile = dyn_cast<RankedTensorType>(convert.getType());
  if (!convert.getSource().getType().getEncoding() ||
      (tile && !tile.getEncoding()))
    return convert.emitError(
        "a tile has no fragment; run -tile-assign-layouts");
  BufferType type =
      tile ? getExchangeBuffer(tile) : cast<BufferType>(convert.getType());
  if (!type)
    return convert.emitError("cannot move this tile between threads: neither "
                             "side is a multiple of ")
           << kChunkBytes << " bytes";

  // An exchange is over at once, so all of one type can share their buffer.
  Value own;
  Value &buffer = tile ? exchanges[type] : own;
  if (!buffer)
    buffer = allocateBuffers(convert, type, 1);

  ImplicitLocOpBuilder b(convert.getLoc(), convert);
  bool feedsWgmma = llvm::any_of(convert->getUsers(), [](Operation *user) {
    auto mma = dyn_cast<MmaOp>(user);
    return mma && mma.getInstruction() &&
           mma.getInstruction()->getKind() == MmaKind::Wgmma;
  });
  SyncOp::create(b);
  WriteOp::create(b, convert.getSource(), buffer);
  SyncOp::create(b, /*cluster=*/false, /*async_fence=*/!tile && feedsWgmma);
  convert.replaceAllUsesWith(
      tile ? ReadOp::create(b, tile, buffer, ArrayRef<int64_t>{0, 0}) : buffer);
  convert.erase();
  return success();
}

namespace {
struct LowerConversionsPass
    : tile::impl::LowerConversionsPassBase<LowerConversionsPass> {
  void runOnOperation() override {
    getOperation().walk([&](LaunchOp launch) {
      DenseMap<Type, Value> exchanges;
      launch.walk([&](ConvertOp convert) {
        if (failed(lower(convert, exchanges)))
          signalPassFailure();
      });
    });
  }
};
} // namespace
