//===- TensorCopy.cpp - TMA loads and stores ------------------------------===//
//
// cp.async.bulk.tensor in tile mode. A box lies densely in shared memory,
// innermost dimension first, and is swizzled by its addresses there. Elements
// outside the tensor are loaded as zeros and are not stored.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"
#include "Simulator/Instructions/TensorMap.h"

namespace tilegemm::sim {

static constexpr uint32_t kChunkBytes = 16;
static constexpr uint32_t kSharedAlignment = 128;

namespace {
/// The part of a tensor that one instruction copies.
struct Box {
  Box(Thread &thread, uint32_t rank, size_t firstCoordinateSlot);

  /// The parts of its rows that are inside the tensor.
  std::vector<BulkStore::Row> getRows(Thread &thread) const;

  TileGemmTensorMapRecipe map;
  std::array<int64_t, 5> start = {};
  uint32_t rowBytes, bytes;
};
} // namespace

Box::Box(Thread &thread, uint32_t rank, size_t firstCoordinateSlot) {
  auto decoded = decodeTensorMap(thread.get<const void *>(1));
  if (!decoded)
    thread.fail(Fault::IllegalInstruction,
                "uses a tensor map that was never encoded");
  map = *decoded;
  if (uint32_t(map.rank) != rank)
    thread.fail(Fault::IllegalInstruction,
                "has {0} coordinates for a tensor map of rank {1}", rank,
                map.rank);
  uint64_t total = map.elementBytes;
  for (uint32_t i = 0; i < rank; ++i) {
    start[i] = thread.get<int32_t>(firstCoordinateSlot + i);
    total *= map.box[i];
  }
  if (total >> 20)
    thread.fail(Fault::OutOfBounds,
                "has a box of {0} bytes, more than any shared memory", total);
  bytes = total;
  rowBytes = map.box[0] * map.elementBytes;
  if (start[0] * map.elementBytes % kChunkBytes)
    thread.fail(Fault::Misaligned,
                "starts at column {0}, which is not a multiple of 16 bytes",
                start[0]);
  if (rowBytes < uint32_t(map.swizzleBytes))
    thread.fail(Fault::WrongSwizzle,
                "has rows of {0} bytes, which do not fill its {1}-byte swizzle",
                rowBytes, map.swizzleBytes);
}

std::vector<BulkStore::Row> Box::getRows(Thread &thread) const {
  std::vector<BulkStore::Row> rows;
  int64_t first = std::max<int64_t>(start[0], 0);
  int64_t end = std::min<int64_t>(start[0] + map.box[0], map.sizes[0]);
  if (first >= end)
    return rows;
  uint32_t skipped = (first - start[0]) * map.elementBytes;
  uint32_t kept = (end - first) * map.elementBytes;
  for (uint32_t row = 0; row < bytes / rowBytes; ++row) {
    uint64_t address = uint64_t(map.data) + first * map.elementBytes;
    bool inside = true;
    for (uint32_t i = 1, rest = row; i < uint32_t(map.rank); ++i) {
      uint64_t coordinate = start[i] + rest % map.box[i];
      rest /= map.box[i];
      inside &= coordinate < map.sizes[i];
      address += coordinate * map.strideBytes[i - 1];
    }
    if (inside)
      rows.push_back({thread.machine->global.access(thread, address, kept, 1),
                      row * rowBytes + skipped, kept});
  }
  return rows;
}

/// Copies a box into or out of the swizzled form that it has at `address`. A
/// swizzle is its own inverse.
static void copySwizzled(char *to, const char *from, const Box &box,
                         uint32_t address) {
  for (uint32_t i = 0; i < box.bytes; i += kChunkBytes)
    std::memcpy(to + applySwizzle(address + i, box.map.swizzleBytes) - address,
                from + i, kChunkBytes);
}

/// Rounds each f32 to the nearest tf32, ties to even.
static void roundToTF32(std::span<char> data) {
  constexpr uint32_t kDropped = (1 << 13) - 1, kInfinity = 0x7f800000;
  for (size_t i = 0; i < data.size(); i += sizeof(uint32_t)) {
    uint32_t bits;
    std::memcpy(&bits, &data[i], sizeof(bits));
    bool isNaN = (bits & 0x7fffffff) > kInfinity;
    bits = (isNaN ? 0x7fffffff : bits + kDropped / 2 + (bits >> 13 & 1)) &
           ~kDropped;
    std::memcpy(&data[i], &bits, sizeof(bits));
  }
}

static void deliver(Thread &thread, const Box &box, const char *data,
                    SharedPointer to, uint32_t barrierAddress) {
  MBarrier &barrier = getMBarrier(thread, {to.block, barrierAddress});
  char *memory =
      to.block.shared.access(thread, to.address, box.bytes, kSharedAlignment,
                             {AccessKind::TensorCopy, Stamp::inFlight(),
                              uint8_t(box.map.swizzleBytes)});
  copySwizzled(memory, data, box, to.address);
  startTrackedCopy(thread, to, box.bytes, barrier);
}

Semantics loadTensor(uint32_t rank, bool multicast) {
  return [=](Thread &thread) {
    Box box(thread, rank, 3);
    std::vector<char> data(box.bytes);
    for (BulkStore::Row row : box.getRows(thread))
      std::memcpy(&data[row.offset], row.global, row.bytes);
    if (box.map.roundToTF32)
      roundToTF32(data);

    SharedPointer to = getSharedPointer(thread, 0);
    uint32_t barrier = getSharedPointer(thread, 2).address;
    if (!multicast)
      return deliver(thread, box, data.data(), to, barrier);
    // Each block gets the data, and the signal, at the same addresses.
    uint32_t mask = thread.get<uint16_t>(3 + rank);
    for (uint32_t peer = 0; mask >> peer; ++peer)
      if (mask >> peer & 1)
        deliver(thread, box, data.data(), {getPeer(thread, peer), to.address},
                barrier);
  };
}

Semantics storeTensor(uint32_t rank) {
  return [=](Thread &thread) {
    Box box(thread, rank, 2);
    if (*llvm::min_element(box.start) < 0)
      thread.fail(Fault::OutOfBounds, "starts at a negative coordinate");
    if (!thread.bulkActor)
      thread.bulkActor = thread.block->cluster.numActors++;
    ++thread.bulkWrites.issued;
    Stamp stamp{*thread.bulkActor, ++thread.bulkReads.issued};
    thread.lastBulkStore = thread.getOrigin();

    uint32_t address = thread.get(0);
    const char *memory = thread.block->shared.access(
        thread, address, box.bytes, kSharedAlignment,
        {AccessKind::AsyncRead, stamp});
    auto store = std::make_shared<BulkStore>();
    store->rows = box.getRows(thread);
    store->data.resize(box.bytes);
    copySwizzled(store->data.data(), memory, box, address);
    thread.pendingBulkStores.push_back(store);
    thread.machine->schedule([store] { store->finish(); });
  };
}

Semantics commitBulkStores() {
  return [](Thread &thread) {
    thread.bulkReads.commit();
    thread.bulkWrites.commit();
  };
}

Semantics waitForBulkStores(uint32_t pendingGroups, bool onlyReads) {
  return [=](Thread &thread) {
    thread.bulkReads.wait(pendingGroups);
    if (thread.bulkActor)
      thread.acquire(Stamp{*thread.bulkActor, thread.bulkReads.retired});
    if (onlyReads)
      return;
    AsyncGroups &writes = thread.bulkWrites;
    writes.wait(pendingGroups);
    auto &pending = thread.pendingBulkStores;
    auto end = pending.end() - (writes.issued - writes.retired);
    for (auto &store : llvm::make_range(pending.begin(), end))
      store->finish();
    pending.erase(pending.begin(), end);
  };
}

} // namespace tilegemm::sim
