//===- Wgmma.cpp - wgmma and its descriptors ------------------------------===//
//
// The product is computed as soon as the warpgroup has issued it. It stays
// asynchronous to the checks: its reads of shared memory, and its results,
// count as finished only for a thread that has waited for it.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Arithmetic.h"
#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

static constexpr uint32_t kChunkBytes = 16;
static constexpr uint32_t kRowsPerWarp = 16;
static constexpr uint32_t kMaxN = 256;
static constexpr uint32_t kRegistersOfA = 4;

namespace {
/// A matrix in shared memory, as a descriptor gives it.
struct Operand {
  Operand(uint64_t descriptor, Element element, bool transposed)
      : start((descriptor & 0x3fff) << 4),
        leadingOffset((descriptor >> 16 & 0x3fff) << 4),
        strideOffset((descriptor >> 32 & 0x3fff) << 4),
        swizzleBytes(descriptor >> 62 ? 256 >> (descriptor >> 62) : 16),
        element(element), transposed(transposed) {}

  /// The address of 16 bytes of the matrix. `line` counts along the strided
  /// dimension (K if transposed), and `chunk` along the contiguous one.
  uint32_t getAddress(uint32_t line, uint32_t chunk) const;

  /// Reads `count` rows (along M or N) from `first` on, so that element
  /// `(row, k)` goes to `to[(row - first) * rowStride + k * kStride]`. With a
  /// null `to`, only checks that `thread` may read them.
  void read(Thread &thread, Stamp stamp, uint32_t first, uint32_t count,
            uint32_t k, float *to, uint32_t rowStride, uint32_t kStride) const;

  uint32_t start, leadingOffset, strideOffset, swizzleBytes;
  Element element;
  bool transposed;
};
} // namespace

uint32_t Operand::getAddress(uint32_t line, uint32_t chunk) const {
  // The matrix is tiled with atoms of 8 lines, each as wide as the swizzle.
  uint32_t chunksPerAtom = swizzleBytes / kChunkBytes;
  uint32_t lineStep = strideOffset, chunkStep = leadingOffset;
  if (transposed && chunksPerAtom == 1)
    std::swap(lineStep, chunkStep);
  return applySwizzle(start + line / 8 * lineStep + line % 8 * swizzleBytes +
                          chunk / chunksPerAtom * chunkStep +
                          chunk % chunksPerAtom * kChunkBytes,
                      swizzleBytes);
}

void Operand::read(Thread &thread, Stamp stamp, uint32_t first, uint32_t count,
                   uint32_t k, float *to, uint32_t rowStride,
                   uint32_t kStride) const {
  uint32_t width = kChunkBytes / getBytes(element);
  for (uint32_t row = 0; row < count; row += transposed ? width : 1) {
    for (uint32_t i = 0; i < k; i += transposed ? 1 : width) {
      uint32_t address = transposed ? getAddress(i, (first + row) / width)
                                    : getAddress(first + row, i / width);
      const char *chunk = thread.block->shared.access(
          thread, address, kChunkBytes, kChunkBytes,
          {AccessKind::AsyncRead, stamp, uint8_t(swizzleBytes)});
      if (to)
        widen(element, chunk, width, to + row * rowStride + i * kStride,
              transposed ? rowStride : kStride);
    }
  }
}

static Operand readDescriptor(std::span<Thread> threads, size_t slot,
                              Element element, bool transposed) {
  Thread &leader = threads.front();
  for (Thread &thread : threads)
    if (thread.instruction != leader.instruction ||
        thread.slots[slot] != leader.slots[slot])
      thread.fail(Fault::IllegalInstruction,
                  "is not issued alike by the whole warpgroup");
  if (leader.slots[slot] >> 49 & 7)
    leader.fail(Fault::IllegalInstruction,
                "has a descriptor with a base offset, which is not modelled");
  return {leader.slots[slot], element, transposed};
}

/// A warp's rows of A, from registers that are laid out as for mma.sync.
static void readRegisters(const Product &product, std::span<Thread> lanes,
                          size_t firstSlot, float *a) {
  uint32_t elements = 4 / getBytes(product.a);
  for (const Thread &lane : lanes) {
    for (uint32_t i = 0; i < kRegistersOfA; ++i) {
      uint32_t row = lane.getLane() / 4 + i % 2 * 8;
      uint32_t k = (lane.getLane() % 4 + i / 2 * 4) * elements;
      widen(product.a, &lane.slots[firstSlot + i], elements,
            a + row * product.k + k, 1);
    }
  }
}

/// Warp `w` holds rows `16 * w` onwards, as a row of 16x8 accumulators that
/// are laid out as for mma.sync.
static void multiplyRows(const Wgmma &fields, const float *a, const float *b,
                         std::span<Thread> lanes) {
  const Product &product = fields.product;
  for (uint32_t row = 0; row < kRowsPerWarp; ++row) {
    for (uint32_t strip = 0; strip < product.n / kStrip; ++strip) {
      auto sums = multiplyStrip(a + row * product.k, b + strip * kStrip,
                                product.k, product.n);
      for (uint32_t column = 0; column < kStrip; ++column) {
        Slot &slot = lanes[row % 8 * 4 + column / 2]
                         .slots[strip * 4 + row / 8 * 2 + column % 2];
        slot = accumulate(product, fields.accumulates ? slot : 0,
                          fields.negates ? -sums[column] : sums[column]);
      }
    }
  }
}

static void multiply(const Wgmma &fields, std::span<Thread> threads,
                     Stamp stamp) {
  const Product &product = fields.product;
  size_t slotOfA = product.n / 2;
  std::optional<Operand> operandA;
  if (!fields.aInRegisters)
    operandA = readDescriptor(threads, slotOfA, product.a, fields.transposeA);
  Operand operandB =
      readDescriptor(threads, slotOfA + (operandA ? 1 : kRegistersOfA),
                     product.b, fields.transposeB);

  // Not on the stack, of which each thread would touch its own 32 KB.
  static thread_local float b[kMaxK * kMaxN];
  float a[kRowsPerWarp * kMaxK];
  for (uint32_t warp = 0; warp < kWarpgroupSize / kWarpSize; ++warp) {
    // Each warp reads all of B, and must itself know that B is there.
    std::span<Thread> lanes = threads.subspan(warp * kWarpSize, kWarpSize);
    if (operandA)
      operandA->read(lanes.front(), stamp, warp * kRowsPerWarp, kRowsPerWarp,
                     product.k, a, product.k, 1);
    else
      readRegisters(product, lanes, slotOfA, a);
    operandB.read(lanes.front(), stamp, 0, product.n, product.k,
                  warp == 0 ? b : nullptr, 1, product.n);
    multiplyRows(fields, a, b, lanes);
  }
}

static Warpgroup &getWarpgroup(Thread &thread) {
  return thread.block->warpgroups[thread.index / kWarpgroupSize];
}

Semantics wgmma(Wgmma fields) {
  return [=](Thread &thread) {
    meetWarp(thread);
    Warpgroup &group = getWarpgroup(thread);
    Stamp stamp{group.actor, ++thread.wgmmas.issued};
    if (++group.arrived < kWarpgroupSize)
      return group.phase.wait(
          thread, [] { return std::string("the rest of the warpgroup"); });
    Thread *first = &thread - thread.index % kWarpgroupSize;
    multiply(fields, {first, kWarpgroupSize}, stamp);
    group.arrived = 0;
    group.phase.advance();
    thread.yield();
  };
}

Semantics fenceWgmma() {
  return [](Thread &thread) { thread.wgmmaFenced = true; };
}

Semantics commitWgmmas() {
  return [](Thread &thread) { thread.wgmmas.commit(); };
}

Semantics waitForWgmmas(uint32_t pendingGroups) {
  return [=](Thread &thread) {
    thread.wgmmas.wait(pendingGroups);
    meetWarp(thread, [&](std::span<Thread> lanes) {
      thread.acquire(Stamp{getWarpgroup(thread).actor, thread.wgmmas.retired});
      for (Thread &lane : lanes)
        lane.seen = thread.seen;
    });
  };
}

Semantics takeTicket() {
  return [](Thread &thread) { thread.set(0, thread.wgmmas.issued); };
}

Semantics touchAccumulator() {
  return [](Thread &thread) {
    uint32_t ticket = thread.get(0);
    if (ticket > thread.wgmmas.retired)
      thread.fail(Fault::AccumulatorTouched,
                  "uses the result of the thread's wgmma number {0}, but has "
                  "waited for only {1}",
                  ticket, thread.wgmmas.retired);
    if (ticket)
      thread.wgmmaFenced = false;
  };
}

Semantics checkWgmmaFence() {
  return [](Thread &thread) {
    // Accumulators that come straight from a wgmma need no fence.
    if (!thread.get(0) && !thread.wgmmaFenced)
      thread.fail(
          Fault::MissingWgmmaFence,
          "takes accumulators that were written with no wgmma.fence since");
  };
}

} // namespace tilegemm::sim
