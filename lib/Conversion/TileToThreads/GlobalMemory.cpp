//===- GlobalMemory.cpp - Loads and stores of tiles -----------------------===//
//
// Each thread moves its own values, in runs of up to 16 bytes if the matrix is
// aligned. Such a run lies wholly inside the matrix or wholly outside.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Addresses.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static ValueRuns getRuns(const Fragment &fragment, Value matrix,
                         ValueRange indices) {
  std::optional<int> dim = getAlignedDim(matrix, indices);
  return fragment.runs(dim.value_or(1),
                       dim ? getChunkElements(matrix.getType()) : 1);
}

static Replacements lowerLoad(ThreadBuilder &b, LoadOp op, Adaptor<LoadOp>) {
  Fragment fragment = getFragment(op.getType());
  Type storage = getStorageType(op.getType().getElementType());
  GlobalAddresses addresses(b, op.getMatrix(), op.getIndices(),
                            fragment.threads());
  ValueRuns runs = getRuns(fragment, op.getMatrix(), op.getIndices());
  Type runType =
      runs.length == 1 ? storage : VectorType::get(runs.length, storage);
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(runType));

  SmallVector<Value> values(fragment.values().size());
  for (int64_t start : runs.starts) {
    int64_t position = fragment.values()(start);
    Value address = addresses.get(position);
    ValueRange run = buildIfElse(
        b, addresses.isInside(position),
        [&] {
          return SmallVector<Value>{LLVM::LoadOp::create(
              b, runType, address, runs.length * getElementBytes(storage))};
        },
        [&] { return SmallVector<Value>{zeros}; });
    llvm::copy(b.unpack(run), getRun(values, runs, start).begin());
  }
  return {b.pack(values, op.getType())};
}

static Replacements lowerStore(ThreadBuilder &b, StoreOp op,
                               Adaptor<StoreOp> adaptor) {
  Fragment fragment = getFragment(op.getValue().getType());
  GlobalAddresses addresses(b, op.getMatrix(), op.getIndices(),
                            fragment.threads());
  ValueRuns runs = getRuns(fragment, op.getMatrix(), op.getIndices());
  SmallVector<Value> values = b.unpack(adaptor.getValue());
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

void tile::populateGlobalMemoryPatterns(ThreadPatterns &patterns) {
  patterns.add<LoadOp>(lowerLoad);
  patterns.add<StoreOp>(lowerStore);
}
