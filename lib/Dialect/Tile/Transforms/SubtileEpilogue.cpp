//===- SubtileEpilogue.cpp - Finish a tile a part at a time ---------------===//
//
// A subtile needs little shared memory and few registers, and its store runs
// while the next is computed.
//
//   tile.store (tile.map %sum, (tile.load %c[%m, %n])), %d[%m, %n]
//
//   %n2 = %n + 64
//   tile.store (tile.map %sum[0, 0],  (tile.load %c[%m, %n])),  %d[%m, %n]
//   tile.store (tile.map %sum[0, 64], (tile.load %c[%m, %n2])), %d[%m, %n2]
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/IR/IRMapping.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

#include <map>

namespace tilegemm::tile {
#define GEN_PASS_DEF_SUBTILEEPILOGUEPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The stores of one type of tile, with the maps, loads and iotas before them
/// whose results nothing else uses; in program order.
static SmallVector<Operation *> findEpilogue(StoreOp last) {
  auto like = cast<RankedTensorType>(last.getValue().getType());
  SetVector<Operation *> ops;
  for (Operation *op = last; op; op = op->getPrevNode()) {
    auto store = dyn_cast<StoreOp>(op);
    if (store && store.getValue().getType().getEncoding() != like.getEncoding())
      break;
    if (store || (isa<MapOp, LoadOp, IotaOp>(op) && !op->use_empty() &&
                  llvm::all_of(op->getUsers(), [&](Operation *user) {
                    return ops.contains(user);
                  })))
      ops.insert(op);
    else if (op->getNumRegions() != 0 && !isa<MapOp>(op))
      break;
  }
  return llvm::to_vector(llvm::reverse(ops));
}

/// The part of each load that has been made, by its offsets.
using LoadedParts = std::map<std::pair<Operation *, TileShape>, Value>;

/// The first subtile in which `load` gives what it does at `offsets`. A scale
/// for each row, say, is the same in all columns.
static TileShape findFirstAlike(LoadOp load, TileShape offsets) {
  for (int dim : getBroadcastDims(load.getMatrix()))
    if (isKnownInside(load, dim))
      offsets[dim] = 0;
  return offsets;
}

static void cloneSubtile(ImplicitLocOpBuilder &b,
                         ArrayRef<Operation *> epilogue, const Fragment &part,
                         TileShape offsets, LoadedParts &loaded) {
  auto partOf = [&](Value tile) {
    return getTileType(part, getElementTypeOrSelf(tile));
  };
  IRMapping mapping;
  for (Operation *op : epilogue) {
    auto load = dyn_cast<LoadOp>(op);
    if (load && findFirstAlike(load, offsets) != offsets) {
      mapping.map(load, loaded.at({op, findFirstAlike(load, offsets)}));
      continue;
    }
    for (Value operand : op->getOperands())
      if (isa<RankedTensorType>(operand.getType()) &&
          !mapping.contains(operand))
        mapping.map(operand, SliceOp::create(b, partOf(operand), operand,
                                             ArrayRef<int64_t>(offsets)));
    Operation *clone = b.clone(*op, mapping);
    for (Value result : clone->getResults())
      result.setType(partOf(result));
    for (int dim : {0, 1})
      shiftTile(clone, dim, offsets[dim]);
    if (load)
      loaded[{op, offsets}] = clone->getResult(0);
  }
}

static void subtile(LaunchOp launch, TileShape shape) {
  auto getPart = [&](StoreOp store) -> std::optional<Fragment> {
    RankedTensorType type = store.getValue().getType();
    if (!type.getEncoding() || getTileShape(type) == shape)
      return std::nullopt;
    return getFragment(type).slice(shape);
  };
  SetVector<Operation *> stores;
  launch.walk([&](StoreOp store) {
    if (getPart(store))
      stores.insert(store);
  });

  while (!stores.empty()) {
    auto last = cast<StoreOp>(stores.back());
    SmallVector<Operation *> epilogue = findEpilogue(last);
    Fragment part = *getPart(last);
    auto [rows, columns] = getTileShape(last.getValue().getType());
    ImplicitLocOpBuilder b(last.getLoc(), last);
    LoadedParts loaded;
    for (int64_t row = 0; row < rows; row += shape[0])
      for (int64_t column = 0; column < columns; column += shape[1])
        cloneSubtile(b, epilogue, part, {row, column}, loaded);
    for (Operation *op : llvm::reverse(epilogue)) {
      stores.remove(op);
      op->erase();
    }
  }
}

namespace {
struct SubtileEpiloguePass
    : tile::impl::SubtileEpiloguePassBase<SubtileEpiloguePass> {
  void runOnOperation() override {
    getOperation().walk([](LaunchOp launch) {
      ScheduleAttr schedule = launch.getScheduleAttr();
      if (schedule && schedule.getEpilogue())
        subtile(launch, {schedule.getEpilogue()[0], schedule.getEpilogue()[1]});
    });
  }
};
} // namespace
