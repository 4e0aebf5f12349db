//===- MatrixMove.cpp - ldmatrix and stmatrix -----------------------------===//
//
// Both move 8x8 matrices of 16-bit elements. Lane `8 * i + r` gives the address
// of row `r` of matrix `i`. Register `i` of lane `4 * r + c` holds elements
// `2 * c` and `2 * c + 1` of row `r`, or of column `r` if transposed.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

static constexpr uint32_t kRows = 8;
static constexpr uint32_t kElementBytes = 2;
static constexpr uint32_t kRowBytes = kRows * kElementBytes;

/// Calls `move(in memory, in register)` for each element.
template <typename Fn>
static void forEachElement(std::span<Thread> lanes, uint32_t count,
                           bool transposed, AccessKind kind, size_t firstSlot,
                           Fn move) {
  std::array<char *, kWarpSize> rows;
  for (Thread &lane : lanes.first(count * kRows)) {
    uint32_t address = lane.get(0);
    rows[lane.getLane()] = lane.block->shared.access(
        lane, address, kRowBytes, kRowBytes, {kind, lane.now});
    lane.machine->banks.record(lane, address, kRowBytes);
  }
  for (Thread &lane : lanes) {
    for (uint32_t half = 0; half < 2; ++half) {
      uint32_t row = lane.getLane() / 4, column = lane.getLane() % 4 * 2 + half;
      if (transposed)
        std::swap(row, column);
      for (uint32_t i = 0; i < count; ++i)
        move(rows[i * kRows + row] + column * kElementBytes,
             reinterpret_cast<char *>(&lane.slots[firstSlot + i]) +
                 half * kElementBytes);
    }
  }
}

Semantics loadMatrices(uint32_t count, bool transposed) {
  return [=](Thread &thread) {
    meetWarp(thread, [&](std::span<Thread> lanes) {
      forEachElement(lanes, count, transposed, AccessKind::Load, 0,
                     [](char *memory, char *reg) {
                       std::memcpy(reg, memory, kElementBytes);
                     });
    });
  };
}

Semantics storeMatrices(uint32_t count, bool transposed) {
  return [=](Thread &thread) {
    meetWarp(thread, [&](std::span<Thread> lanes) {
      forEachElement(lanes, count, transposed, AccessKind::Store, 1,
                     [](char *memory, char *reg) {
                       std::memcpy(memory, reg, kElementBytes);
                     });
    });
  };
}

} // namespace tilegemm::sim
