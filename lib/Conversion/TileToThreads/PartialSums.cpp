//===- PartialSums.cpp - Registers on their way to another block ----------===//
//
// The thread that reads a value has the same number and fragment as the one
// that wrote it, so the place of the value in its tile does not matter. Each
// thread moves 16 bytes at a time, next to those of its neighbours.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/ThreadBuilder.h"

#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// A thread's registers of one tile in memory.
class RegisterImage {
public:
  RegisterImage(ThreadBuilder &b, Value start, RankedTensorType tile)
      : b(b), tile(tile), fragment(getFragment(tile)),
        length(std::gcd(fragment.values().size(), getChunkElements(tile))),
        own(b.advance(start, b.getThread() * length * getElementBytes(tile))) {}

  void write(ValueRange registers,
             function_ref<void(Value, ArrayRef<Value>)> storeRun) {
    for (int64_t first = 0; first < std::ssize(registers); first += length)
      storeRun(getAddress(first),
               SmallVector<Value>(registers.slice(first, length)));
  }

  SmallVector<Value> read() {
    SmallVector<Value> registers;
    while (std::ssize(registers) < fragment.values().size())
      registers.append(b.loadRun(getAddress(std::ssize(registers)),
                                 tile.getElementType(), length));
    return registers;
  }

private:
  Value getAddress(int64_t value) {
    return b.advance(
        own, b.i32(value * fragment.threads().size() * getElementBytes(tile)));
  }

  ThreadBuilder &b;
  RankedTensorType tile;
  Fragment fragment;
  int64_t length;
  Value own;
};
} // namespace

static Replacements lowerSend(ThreadBuilder &b, SendOp op,
                              Adaptor<SendOp> adaptor) {
  int64_t layer = b.getLaunch().getLayerSize();
  Value receiver = b.getBlockInCluster() % layer + Int(b, op.getRank()) * layer;
  auto there = [&](ValueRange pointer) -> Value {
    return NVVM::MapaOp::create(b, b.getPointerType(kClusterSpace),
                                pointer.front(), receiver);
  };
  Value barrier = there(adaptor.getBarrier());
  RankedTensorType tile = op.getValue().getType();
  Type word = b.getIntegerType(tile.getElementTypeBitWidth());
  RegisterImage(b, there(adaptor.getBuffer()), tile)
      .write(adaptor.getValue(), [&](Value address, ArrayRef<Value> run) {
        auto words = llvm::map_to_vector(
            run, [&](Value value) { return b.bitcast(value, word); });
        StoreAsyncOp::create(b, address, barrier, words);
      });
  return {};
}

static Replacements lowerReceive(ThreadBuilder &b, ReceiveOp op,
                                 Adaptor<ReceiveOp> adaptor) {
  return {RegisterImage(b, adaptor.getBuffer().front(), op.getType()).read()};
}

/// The address of an element of a compact memref.
static Value getElement(ThreadBuilder &b, Value memref, Int index) {
  ImplicitLocOpBuilder host(b.getLoc(), b);
  host.setInsertionPoint(b.getLaunch());
  Int address(host,
              memref::ExtractAlignedPointerAsIndexOp::create(host, memref));
  Value start = LLVM::IntToPtrOp::create(host, b.getPointerType(kGlobalSpace),
                                         Value(address.toI64()));
  return b.advance(start, index.toI64() * getElementBytes(memref.getType()));
}

template <typename Op>
static RegisterImage getStash(ThreadBuilder &b, Op op, RankedTensorType tile) {
  int64_t pitch = op.getRows().getType().getDimSize(1);
  Int index = Int(b, op.getRow()).toI64() * pitch + op.getOffset();
  return {b, getElement(b, op.getRows(), index), tile};
}

static Replacements lowerStash(ThreadBuilder &b, StashOp op,
                               Adaptor<StashOp> adaptor) {
  getStash(b, op, op.getValue().getType())
      .write(adaptor.getValue(), [&](Value address, ArrayRef<Value> run) {
        b.storeRun(address, run);
      });
  return {};
}

static Replacements lowerUnstash(ThreadBuilder &b, UnstashOp op,
                                 Adaptor<UnstashOp>) {
  return {getStash(b, op, op.getType()).read()};
}

/// One thread speaks for all: the barriers extend its fences to the others.
static Replacements lowerCount(ThreadBuilder &b, CountOp op,
                               Adaptor<CountOp> adaptor) {
  using LLVM::AtomicOrdering;
  constexpr StringLiteral kScope = "device";
  Value word = adaptor.getBuffer().front();
  SyncOp::create(b);
  buildIf(b, b.getThread().equals(0), [&] {
    Value counter = getElement(b, op.getCounters(), Int(b, op.getCounter()));
    if (op.getArrive())
      LLVM::FenceOp::create(b, AtomicOrdering::release, kScope);
    Value before = LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::add, counter,
                                             b.i32(op.getArrive() ? 1 : 0),
                                             AtomicOrdering::monotonic, kScope);
    LLVM::FenceOp::create(b, AtomicOrdering::acquire, kScope);
    b.storeRun(word, before);
  });
  SyncOp::create(b);
  return {b.loadRun(word, b.getI32Type(), 1)};
}

void tile::populatePartialSumPatterns(ThreadPatterns &patterns) {
  patterns.add<SendOp>(lowerSend);
  patterns.add<ReceiveOp>(lowerReceive);
  patterns.add<StashOp>(lowerStash);
  patterns.add<UnstashOp>(lowerUnstash);
  patterns.add<CountOp>(lowerCount);
}
