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
// Loads in that layout are as poor. So an addend of the result's type is loaded
// in whole lines, and changes threads in the buffer that the result then takes.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Broadcasts.h"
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

/// A tile like `type`, of which consecutive threads hold consecutive runs.
static RankedTensorType getLines(RankedTensorType type, int dim, bool wide) {
  int64_t threads = getFragment(type).threads().size();
  return getTileType(Fragment::blocked(getTileShape(type), dim,
                                       wide ? getChunkElements(type) : 1,
                                       threads, threads),
                     type.getElementType());
}

static void coalesce(StoreOp store) {
  RankedTensorType type = store.getValue().getType();
  Value matrix = store.getMatrix();
  int dim = guessContiguousDim(matrix);
  RankedTensorType lines =
      getLines(type, dim, getAlignedDim(matrix, store.getIndices()) == dim);
  if (isCoalesced(type, dim) || lines == type)
    return;
  OpBuilder b(store);
  store.getValueMutable().set(
      ConvertOp::create(b, store.getLoc(), lines, store.getValue()));
}

/// An input of `map` that is better loaded through its result's buffer; or
/// null.
static LoadOp findAddend(MapOp map, int dim) {
  auto type = cast<RankedTensorType>(map.getType(0));
  // With copies in threads, one could overwrite what another has yet to read.
  Fragment fragment = getFragment(type);
  if (map.getNumResults() != 1 || !map->hasOneUse() || isCoalesced(type, dim) ||
      fragment.threads().size() * fragment.values().size() !=
          type.getNumElements())
    return nullptr;
  for (Value input : map.getInputs())
    if (auto load = input.getDefiningOp<LoadOp>();
        load && load.getType() == type && load->hasOneUse() &&
        getBroadcastDims(load.getMatrix()).empty() &&
        getAlignedDim(load.getMatrix(), load.getIndices()) == dim)
      return load;
  return nullptr;
}

/// Sends an addend of `store` through `buffer`, if it has a suitable one.
static void stageAddend(ImplicitLocOpBuilder &b, StoreOp store, Value buffer) {
  int dim = guessContiguousDim(store.getMatrix());
  auto map = store.getValue().getDefiningOp<MapOp>();
  LoadOp load = map && map->getBlock() == store->getBlock()
                    ? findAddend(map, dim)
                    : nullptr;
  if (!load)
    return;
  RankedTensorType type = load.getType();
  load.getResult().setType(getLines(type, dim, /*wide=*/true));
  auto write = WriteOp::create(b, load, buffer);
  SyncOp::create(b);
  load.getResult().replaceAllUsesExcept(
      ReadOp::create(b, type, buffer, ArrayRef<int64_t>{0, 0}), write);
  map->moveBefore(store);
}

/// Sends `stores`, which follow each other in one block, through buffers.
static void copyOut(ArrayRef<std::pair<StoreOp, BufferType>> stores) {
  struct Turns {
    Value buffers;
    /// The stores that have had one of them.
    SmallVector<size_t> earlier;
  };
  DenseMap<Type, Turns> turnsByType;
  for (size_t index : llvm::seq(stores.size())) {
    auto [store, type] = stores[index];
    int64_t count = std::min<int64_t>(
        llvm::count(llvm::make_second_range(stores), type), 2);
    auto &[buffers, earlier] = turnsByType[type];
    if (!buffers)
      buffers = allocateBuffers(store, type, count);

    // The first store waits for all of the previous tile's, which frees every
    // buffer. Copies end in order.
    ImplicitLocOpBuilder b(store.getLoc(), store);
    int64_t turn = std::ssize(earlier);
    if (index == 0 || turn >= count) {
      size_t pending = index == 0 ? 0 : index - earlier[turn - count] - 1;
      buildElected(b, [&] { CopyOutWaitOp::create(b, pending); });
      SyncOp::create(b);
    }
    earlier.push_back(index);

    Value buffer = SlotOp::create(b, buffers, Int::i32(b, turn % count));
    stageAddend(b, store, buffer);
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

  llvm::MapVector<Block *, SmallVector<std::pair<StoreOp, BufferType>>>
      sequences;
  launch.walk([&](StoreOp store) {
    RankedTensorType tile = store.getValue().getType();
    int dim = guessContiguousDim(store.getMatrix());
    BufferType buffer =
        getStagingBuffer(getTileShape(tile), tile.getElementType(), dim);
    if (!tile.getEncoding() || !buffer || !fits(tile) ||
        store.getValue().getDefiningOp<ReadOp>())
      return;
    // TMA stops only where the matrix does.
    if (kind == StoreKind::Tma && !store.getEnd() &&
        tile.getDimSize(1 - dim) % kSwizzleLines == 0 &&
        getAlignedDim(store.getMatrix(), store.getIndices()) == dim)
      sequences[store->getBlock()].emplace_back(store, buffer);
    else
      coalesce(store);
  });
  if (sequences.empty())
    return;
  for (auto &[block, stores] : sequences)
    copyOut(stores);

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
