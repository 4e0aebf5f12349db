//===- GlobalMemory.cpp - Loads and stores of tiles -----------------------===//
//
// Each thread moves its own values, in runs of up to 16 bytes if the matrix is
// aligned. Such a run lies wholly inside the matrix or wholly outside. Where
// a stride of 0 repeats elements, a thread loads each once.
//
// Each access is alone in its `scf.if`, which ptxas turns into a predicate.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Addresses.h"
#include "Dialect/Tile/Transforms/Broadcasts.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

template <typename Op>
static ValueRuns getRuns(Op access, Type tile) {
  std::optional<int> dim =
      getAlignedDim(access.getMatrix(), access.getIndices());
  return getFragment(tile).runs(dim.value_or(1),
                                dim ? getChunkElements(tile) : 1);
}

static Replacements lowerLoad(ThreadBuilder &b, LoadOp op,
                              const ValueRuns &runs) {
  Fragment fragment = getFragment(op.getType());
  Type storage = getStorageType(op.getType().getElementType());
  GlobalAddresses addresses(b, op.getMatrix(), op.getIndices(),
                            fragment.threads());
  Type runType =
      runs.length == 1 ? storage : VectorType::get(runs.length, storage);
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(runType));
  SmallVector<int> repeated = getBroadcastDims(op.getMatrix());

  auto loadRun = [&](int64_t position) {
    Int exists = addresses.hasBatch();
    for (int dim : {0, 1})
      exists = exists & (llvm::is_contained(repeated, dim)
                             ? addresses.hasAny(dim)
                             : addresses.isInside(position, dim));
    Value address = addresses.get(position);
    return buildIfElse(
               b, exists,
               [&] {
                 return SmallVector<Value>{LLVM::LoadOp::create(
                     b, runType, address,
                     runs.length * getElementBytes(storage))};
               },
               [&] { return SmallVector<Value>{zeros}; })
        .front();
  };

  DenseMap<int64_t, Value> loaded;
  SmallVector<Value> values(fragment.values().size());
  for (int64_t start : runs.starts) {
    int64_t position = fragment.values()(start), source = position;
    for (int dim : repeated)
      source -= along(dim, coordinate(position, dim));
    if (!loaded.contains(source))
      loaded[source] = loadRun(source);
    Value run = loaded[source];
    for (int dim : repeated)
      if (!isKnownInside(op, dim))
        run = arith::SelectOp::create(b, addresses.isInside(position, dim), run,
                                      zeros);
    llvm::copy(b.unpack(run), getRun(values, runs, start).begin());
  }
  return {b.pack(values, op.getType())};
}

static Replacements lowerStore(ThreadBuilder &b, StoreOp op,
                               ValueRange registers, const ValueRuns &runs) {
  Fragment fragment = getFragment(op.getValue().getType());
  GlobalAddresses addresses(b, op.getMatrix(), op.getIndices(),
                            fragment.threads());
  SmallVector<Value> values = b.unpack(registers);
  Int isOwner = b.isOwner(fragment.threads());
  for (int64_t start : runs.starts) {
    int64_t position = fragment.values()(start);
    Value address = addresses.get(position);
    buildIf(b, isOwner & addresses.isInside(position), [&] {
      b.storeRun(address, llvm::to_vector(getRun(values, runs, start)));
    });
  }
  return {};
}

void tile::populateGlobalMemoryPatterns(ThreadPatterns &patterns,
                                        LaunchOp launch) {
  // Decided now: once a loop is converted, its old index no longer leads to it.
  auto runs = std::make_shared<DenseMap<Operation *, ValueRuns>>();
  launch.walk([&](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op))
      (*runs)[op] = getRuns(load, load.getType());
    else if (auto store = dyn_cast<StoreOp>(op))
      (*runs)[op] = getRuns(store, store.getValue().getType());
  });
  patterns.add<LoadOp>([runs](ThreadBuilder &b, LoadOp op, auto) {
    return lowerLoad(b, op, runs->at(op));
  });
  patterns.add<StoreOp>(
      [runs](ThreadBuilder &b, StoreOp op, Adaptor<StoreOp> adaptor) {
        return lowerStore(b, op, adaptor.getValue(), runs->at(op));
      });
}
