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
#include "Conversion/TileToThreads/Prefetch.h"
#include "Dialect/Tile/Transforms/Broadcasts.h"

#include <set>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

template <typename Op>
static ValueRuns getRuns(Op access, Type tile) {
  std::optional<int> dim =
      getAlignedDim(access.getMatrix(), access.getIndices());
  // A run must not straddle a store's end either.
  if (auto store = dyn_cast<StoreOp>(access.getOperation());
      store && dim && store.getEndDim() == static_cast<uint32_t>(*dim))
    dim.reset();
  return getFragment(tile).runs(dim.value_or(1),
                                dim ? getChunkElements(tile) : 1);
}

/// What lies at `address` if it `exists`, and else zeros.
static Value loadIf(ThreadBuilder &b, Value exists, Value address, Type type) {
  auto vector = dyn_cast<VectorType>(type);
  int64_t bytes =
      getElementBytes(type) * (vector ? vector.getNumElements() : 1);
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(type));
  return buildIfElse(
             b, exists,
             [&] {
               return SmallVector<Value>{
                   LLVM::LoadOp::create(b, type, address, bytes)};
             },
             [&] { return SmallVector<Value>{zeros}; })
      .front();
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
    return loadIf(b, exists, addresses.get(position), runType);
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

/// From the coordinate of each value along `dim`, to the first one that lies in
/// the same `cell` in every thread. A cell of 0 is the whole tile.
static DenseMap<int64_t, int64_t> findFirstInCell(const Fragment &fragment,
                                                  int dim, int64_t cell) {
  auto getCoordinates = [&](const Layout &layout) {
    std::set<int64_t> all;
    for (int64_t index : llvm::seq(layout.size()))
      all.insert(coordinate(layout(index), dim));
    return all;
  };
  std::set<int64_t> threads = getCoordinates(fragment.threads());
  DenseMap<int64_t, int64_t> firsts;
  int64_t first = 0;
  for (int64_t value : getCoordinates(fragment.values())) {
    if (cell != 0 && llvm::any_of(threads, [&](int64_t thread) {
          return (thread + value) / cell != (thread + first) / cell;
        }))
      first = value;
    firsts[value] = first;
  }
  return firsts;
}

/// How far apart the nearest lanes lie that have their value at `position` in
/// the same of the `cells`, in sets of kSharingLanes.
static std::optional<int64_t>
findSharingLanes(const Layout &threads, int64_t position, TileShape cells) {
  auto getCell = [&](int64_t thread) {
    TileShape cell{};
    for (int dim : {0, 1})
      if (cells[dim] != 0)
        cell[dim] = coordinate(threads(thread) + position, dim) / cells[dim];
    return cell;
  };
  for (int64_t spacing = 1; spacing * kSharingLanes <= kWarpThreads;
       spacing *= 2)
    if (llvm::all_of(llvm::seq(threads.size()), [&](int64_t thread) {
          return getCell(thread) ==
                 getCell(thread & ~((kSharingLanes - 1) * spacing));
        }))
      return spacing;
  return std::nullopt;
}

/// The tile starts on a multiple of `cells`, which divide the blocks.
static Replacements lowerRepeat(ThreadBuilder &b, RepeatOp op,
                                TileShape cells) {
  Fragment fragment = getFragment(op.getType());
  std::array own = {b.evaluate(fragment.threads(), b.getThread(), 0),
                    b.evaluate(fragment.threads(), b.getThread(), 1)};
  auto loadBlock = [&](int64_t position) {
    SmallVector<Value> indices(op.getIndices());
    // Elements that are not repeated share an address, but for a constant.
    int64_t offset = 0;
    for (int dim : {0, 1}) {
      int64_t block = op.getBlock()[dim], at = coordinate(position, dim);
      if (block == 1)
        offset += along(dim, std::exchange(at, 0));
      if (Value &index = indices.end()[dim - 2]; block != 0)
        index = (Int(b, index).toI32() + at + own[dim]) / block;
    }
    GlobalAddresses addresses(b, op.getMatrix(), indices, Layout());
    Value exists = addresses.isInside(offset);
    Value element = loadIf(b, exists, addresses.get(offset),
                           getStorageType(op.getType().getElementType()));
    if (auto spacing = findSharingLanes(fragment.threads(), position, cells))
      markForPrefetch(element.getDefiningOp(), *spacing);
    return element;
  };

  std::array firsts = {findFirstInCell(fragment, 0, cells[0]),
                       findFirstInCell(fragment, 1, cells[1])};
  DenseMap<int64_t, Value> loaded;
  SmallVector<Value> values;
  for (int64_t index : llvm::seq(fragment.values().size())) {
    int64_t at = fragment.values()(index);
    int64_t source = position(firsts[0].at(coordinate(at, 0)),
                              firsts[1].at(coordinate(at, 1)));
    if (!loaded.contains(source))
      loaded[source] = loadBlock(source);
    values.push_back(loaded[source]);
  }
  return {b.pack(values, op.getType())};
}

static TileShape getCells(RepeatOp op) {
  TileShape cells{};
  for (int dim : {0, 1})
    if (int64_t block = op.getBlock()[dim]; block != 0)
      cells[dim] = getCommonDivisor(op.getIndices().take_back(2)[dim], block);
  return cells;
}

static Replacements lowerOffset(ThreadBuilder &b, OffsetOp op,
                                Adaptor<OffsetOp>) {
  Value offset = LLVM::LoadOp::create(
      b, b.getI32Type(), getAddress(b, op.getOffsets(), op.getIndex()));
  return {{op->getParentOfType<ElectOp>() ? offset : b.makeUniform(offset)}};
}

static Replacements lowerStore(ThreadBuilder &b, StoreOp op,
                               ValueRange registers, const ValueRuns &runs) {
  Fragment fragment = getFragment(op.getValue().getType());
  GlobalAddresses addresses(b, op.getMatrix(), op.getIndices(),
                            fragment.threads());
  if (std::optional<uint32_t> dim = op.getEndDim())
    addresses.endAt(op.getEnd(), static_cast<int>(*dim));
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
  auto cells = std::make_shared<DenseMap<Operation *, TileShape>>();
  launch.walk([&](Operation *op) {
    if (auto repeat = dyn_cast<RepeatOp>(op))
      (*cells)[op] = getCells(repeat);
    else if (auto load = dyn_cast<LoadOp>(op))
      (*runs)[op] = getRuns(load, load.getType());
    else if (auto store = dyn_cast<StoreOp>(op))
      (*runs)[op] = getRuns(store, store.getValue().getType());
  });
  patterns.add<LoadOp>([runs](ThreadBuilder &b, LoadOp op, auto) {
    return lowerLoad(b, op, runs->at(op));
  });
  patterns.add<RepeatOp>([cells](ThreadBuilder &b, RepeatOp op, auto) {
    return lowerRepeat(b, op, cells->at(op));
  });
  patterns.add<OffsetOp>(lowerOffset);
  patterns.add<StoreOp>(
      [runs](ThreadBuilder &b, StoreOp op, Adaptor<StoreOp> adaptor) {
        return lowerStore(b, op, adaptor.getValue(), runs->at(op));
      });
}
