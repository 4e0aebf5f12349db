//===- Registers.cpp - What tiles cost a thread ---------------------------===//

#include "Dialect/Tile/Transforms/Registers.h"

#include "Dialect/Tile/IR/Utils.h"
#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Target/Resources.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr int64_t kRegisterBytes = 4;

int64_t tile::countRegisters(Value tile) {
  auto type = dyn_cast<RankedTensorType>(tile.getType());
  if (!type || !type.getEncoding())
    return 0;
  Fragment fragment = getFragment(type);
  int64_t together = kRegisterBytes;
  if (auto load = tile.getDefiningOp<LoadOp>()) {
    for (int dim : getBroadcastDims(load.getMatrix()))
      fragment = fragment.reduce(dim);
    // Values that arrive one by one do not share a register.
    std::optional<int> dim = getAlignedDim(load.getMatrix(), load.getIndices());
    together = dim ? fragment.runs(*dim, kRegisterBytes).length : 1;
  }
  if (auto repeat = tile.getDefiningOp<RepeatOp>()) {
    // About one for each block that the thread meets.
    int64_t count = 1;
    for (auto [dim, block] : llvm::enumerate(repeat.getBlock()))
      if (block != 0)
        count *=
            std::min(fragment.reduce(1 - static_cast<int>(dim)).values().size(),
                     llvm::divideCeilSigned(type.getDimSize(dim), block));
    return count;
  }
  return fragment.values().size() *
         std::max(getElementBytes(type), kRegisterBytes / together) /
         kRegisterBytes;
}

int64_t tile::countSpareRegisters(scf::ForOp loop) {
  // Elsewhere, spare registers hide loads by making room for another block.
  auto launch = loop->getParentOfType<LaunchOp>();
  if (!launch.getPersistent())
    return 0;
  int64_t spare = getRegistersAtLaunch(getThreadGroup(launch).count);
  if (auto role = loop->getParentOfType<RoleOp>(); role && role.getRegisters())
    spare = static_cast<int64_t>(*role.getRegisters());

  // A sum is updated in place, so it counts only as the loop's result.
  SetVector<Value> live(llvm::from_range, loop.getResults());
  getUsedValuesDefinedAbove(loop.getRegion(), live);
  loop.getBody()->walk([&](Operation *op) {
    if (!isa<MmaOp>(op) &&
        !llvm::all_of(op->getUsers(), llvm::IsaPred<scf::YieldOp>))
      live.insert_range(op->getResults());
  });
  for (Value value : live)
    spare -= countRegisters(value);
  return spare;
}
