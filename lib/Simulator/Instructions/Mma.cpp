//===- Mma.cpp - mma.sync -------------------------------------------------===//
//
// All shapes share one layout. Lane `4 * g + t` holds parts of row `g` (and
// `g + 8`) of A and C, and of column `g` of B. A register of A or B holds `e`
// consecutive elements along K, starting at `t * e`; further registers go to
// the second half of the rows first, and then `4 * e` onwards along K. The
// accumulators are columns `2 * t` and `2 * t + 1`.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Arithmetic.h"
#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

namespace {
struct Fragments {
  explicit Fragments(const Product &product)
      : elements(std::max(1u, 4 / getBytes(product.a))), halves(product.m / 8),
        steps(product.k / (4 * elements)) {}

  uint32_t getFirstB() const { return halves * steps; }
  uint32_t getFirstC() const { return getFirstB() + steps; }

  uint32_t elements; ///< In a register.
  uint32_t halves;   ///< Groups of 8 rows.
  uint32_t steps;    ///< Registers along K.
};
} // namespace

uint32_t countMmaOperands(Product product) {
  Fragments fragments(product);
  bool isF64 = product.a == Element::F64;
  bool typesMatch = product.a == product.b ||
                    (getBytes(product.a) == 1 && getBytes(product.b) == 1 &&
                     isInteger(product.a) == isInteger(product.b));
  uint32_t maxSteps = product.m == 8 ? 1 : isF64 ? 4 : 2;
  bool hasRows =
      product.m == 16 || (product.m == 8 && (isF64 || isInteger(product.a)));
  if (!typesMatch || !hasRows || product.n != kStrip ||
      product.k != fragments.steps * 4 * fragments.elements ||
      !std::has_single_bit(fragments.steps) || fragments.steps > maxSteps)
    return 0;
  return fragments.getFirstC() + 2 * fragments.halves;
}

template <typename T>
static void multiply(const Product &product, std::span<Thread> lanes) {
  Fragments fragments(product);
  auto [elements, halves, steps] = fragments;
  T a[16][kMaxK], b[kMaxK * kStrip];
  for (const Thread &lane : lanes) {
    uint32_t g = lane.getLane() / 4, t = lane.getLane() % 4;
    for (uint32_t step = 0; step < steps; ++step) {
      uint32_t k = (4 * step + t) * elements;
      for (uint32_t half = 0; half < halves; ++half)
        widen(product.a, &lane.slots[step * halves + half], elements,
              &a[g + 8 * half][k], 1);
      widen(product.b, &lane.slots[fragments.getFirstB() + step], elements,
            &b[k * kStrip + g], kStrip);
    }
  }
  for (uint32_t row = 0; row < product.m; ++row) {
    auto sums = multiplyStrip(a[row], b, product.k, kStrip);
    for (uint32_t column = 0; column < kStrip; ++column) {
      std::vector<Slot> &slots = lanes[row % 8 * 4 + column / 2].slots;
      uint32_t i = row / 8 * 2 + column % 2;
      slots[i] =
          accumulate(product, slots[fragments.getFirstC() + i], sums[column]);
    }
  }
}

Semantics mma(Product product) {
  return [=](Thread &thread) {
    meetWarp(thread, [&](std::span<Thread> lanes) {
      if (product.a == Element::F64)
        multiply<double>(product, lanes);
      else
        multiply<float>(product, lanes);
    });
  };
}

Semantics dp4a(bool signedA, bool signedB) {
  return [=](Thread &thread) {
    auto getByte = [&](size_t operand, int index, bool isSigned) {
      auto byte = uint8_t(thread.slots[operand] >> 8 * index);
      return isSigned ? int32_t{int8_t(byte)} : int32_t{byte};
    };
    auto sum = uint32_t(thread.slots[2]);
    for (int i = 0; i < 4; ++i)
      sum += uint32_t(getByte(0, i, signedA) * getByte(1, i, signedB));
    thread.slots[0] = sum;
  };
}

} // namespace tilegemm::sim
