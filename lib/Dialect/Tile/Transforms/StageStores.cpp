//===- StageStores.cpp - Store through shared memory ----------------------===//
//
// An accumulator scatters a few bytes of each row over many threads, which
// makes poor stores. With TMA, two buffers take turns:
//
//   tile.store %y, %d[%m, %n]
//
//   tile.elect { tile.copy_out_wait pending 1 }
//   tile.sync
//   tile.write %y, %buffer
//   tile.sync async_fence
//   tile.elect { tile.copy_out %buffer, %d[%m, %n] }
//
// Otherwise the tile is converted, so that each warp stores whole lines.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Tuning/Legality.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_STAGESTORESPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Whether neighbouring threads already store a few sectors together.
static bool isCoalesced(RankedTensorType tile, int dim) {
  constexpr int64_t kEnoughBytes = 64;
  auto [size, stride] = getFragment(tile).threads().leaves().front();
  int64_t span = size * coordinate(stride, dim);
  return span * getElementBytes(tile) >= kEnoughBytes ||
         span == tile.getDimSize(dim);
}

static void coalesce(StoreOp store) {
  RankedTensorType type = store.getValue().getType();
  Value matrix = store.getMatrix();
  int dim = guessContiguousDim(matrix);
  bool wide = getAlignedDim(matrix, store.getIndices()) == dim;
  int64_t threads = getThreadGroup(store).count;
  Fragment lines =
      Fragment::blocked(getTileShape(type), dim,
                        wide ? getChunkElements(type) : 1, threads, threads);
  if (isCoalesced(type, dim) || lines == getFragment(type))
    return;
  OpBuilder b(store);
  store.getValueMutable().set(ConvertOp::create(
      b, store.getLoc(), getTileType(lines, type.getElementType()),
      store.getValue()));
}

/// Sends `stores`, which follow each other in one block, through `type`.
static void copyOut(ArrayRef<StoreOp> stores, BufferType type) {
  int64_t count = std::min<int64_t>(std::ssize(stores), 2);
  Value buffers = allocateBuffers(stores.front(), type, count);
  int64_t turn = 0;
  for (StoreOp store : stores) {
    ImplicitLocOpBuilder b(store.getLoc(), store);
    // The first store waits for all of the previous tile's, which frees the
    // second buffer as well.
    if (turn != 1) {
      buildElected(b, [&] { CopyOutWaitOp::create(b, turn == 0 ? 0 : 1); });
      SyncOp::create(b);
    }
    Value buffer = SlotOp::create(b, buffers, Int::i32(b, turn++ % count));
    WriteOp::create(b, store.getValue(), buffer);
    SyncOp::create(b, /*cluster=*/false, /*async_fence=*/true);
    buildElected(b, [&] {
      CopyOutOp::create(b, buffer, store.getMatrix(), store.getIndices());
    });
    store.erase();
  }
}

static void stageStores(LaunchOp launch) {
  ScheduleAttr schedule = launch.getScheduleAttr();
  StoreKind kind = schedule ? schedule.getStore().value_or(StoreKind::Direct)
                            : StoreKind::Coalesced;
  if (kind == StoreKind::Direct)
    return;

  // The schedule leaves room for its subtile, and for nothing larger.
  DenseI64ArrayAttr subtile = schedule ? schedule.getEpilogue() : nullptr;
  auto fits = [&](RankedTensorType tile) {
    return !subtile || tile.getNumElements() <= subtile[0] * subtile[1];
  };

  llvm::MapVector<std::pair<Block *, Type>, SmallVector<StoreOp>> sequences;
  launch.walk([&](StoreOp store) {
    RankedTensorType tile = store.getValue().getType();
    int dim = guessContiguousDim(store.getMatrix());
    BufferType buffer =
        getStagingBuffer(getTileShape(tile), tile.getElementType(), dim);
    if (!tile.getEncoding() || !buffer || !fits(tile) ||
        store.getValue().getDefiningOp<ReadOp>())
      return;
    if (kind == StoreKind::Tma &&
        tile.getDimSize(1 - dim) % kSwizzleLines == 0 &&
        getAlignedDim(store.getMatrix(), store.getIndices()) == dim)
      sequences[{store->getBlock(), buffer}].push_back(store);
    else
      coalesce(store);
  });
  if (sequences.empty())
    return;
  for (auto &[key, stores] : sequences)
    copyOut(stores, cast<BufferType>(key.second));

  // Shared memory must outlive the copies that read it.
  auto b = ImplicitLocOpBuilder::atBlockEnd(launch.getLoc(), launch.getBody());
  buildElected(b, [&] { CopyOutWaitOp::create(b, 0); });
}

namespace {
struct StageStoresPass : tile::impl::StageStoresPassBase<StageStoresPass> {
  void runOnOperation() override {
    getOperation().walk([](LaunchOp launch) {
      if (launch.getThreads() && !launch.getSharedBytes())
        stageStores(launch);
    });
  }
};
} // namespace
