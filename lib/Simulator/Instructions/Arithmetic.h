//===- Arithmetic.h - What tensor cores compute -----------------*- C++ -*-===//
//
// The element types and the sums that mma.sync and wgmma have in common. One
// instruction's products are summed in f32, which is exact for 8-bit integers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_INSTRUCTIONS_ARITHMETIC_H
#define TILEGEMM_SIMULATOR_INSTRUCTIONS_ARITHMETIC_H

#include "Simulator/Instructions/Instructions.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

namespace tilegemm::sim {

template <typename T>
T readAs(const void *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

inline float widenF16(uint16_t bits) {
  uint32_t sign = uint32_t(bits >> 15) << 31, rest = bits & 0x7fff;
  uint32_t wide = (rest << 13) + ((127 - 15) << 23);
  if (rest >= 0x7c00)
    wide |= 0x7f800000;
  else if (rest < 0x400)
    wide = std::bit_cast<uint32_t>(float(rest) * 0x1p-24f);
  return std::bit_cast<float>(sign | wide);
}

inline float widenE4M3(uint8_t bits) {
  if ((bits & 0x7f) == 0x7f)
    return std::numeric_limits<float>::quiet_NaN();
  // The same fields in an f16, whose exponent bias is greater by 8.
  return widenF16((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
}

/// Widens the `count` elements at `from` to every `stride`th element of `to`.
template <typename T>
void widen(Element element, const void *from, uint32_t count, T *to,
           uint32_t stride) {
  auto convert = [&]<typename Bits>(Bits, auto fn) {
    for (uint32_t i = 0; i < count; ++i)
      to[i * stride] =
          fn(readAs<Bits>(static_cast<const char *>(from) + i * sizeof(Bits)));
  };
  auto asFloat = [](uint32_t bits) { return std::bit_cast<float>(bits); };
  switch (element) {
  case Element::F16:
    return convert(uint16_t(), widenF16);
  case Element::BF16:
    return convert(uint16_t(), [&](uint32_t x) { return asFloat(x << 16); });
  case Element::TF32: // The hardware ignores the low bits, and does not round.
    return convert(uint32_t(),
                   [&](uint32_t x) { return asFloat(x & ~0x1fffu); });
  case Element::F64:
    return convert(double(), std::identity());
  case Element::E4M3:
    return convert(uint8_t(), widenE4M3);
  case Element::E5M2:
    return convert(uint8_t(), [](uint8_t x) { return widenF16(x << 8); });
  case Element::S8:
    return convert(int8_t(), std::identity());
  case Element::U8:
    return convert(uint8_t(), std::identity());
  }
}

/// The columns of a product are computed in strips of this many.
inline constexpr uint32_t kStrip = 8;
/// The largest K of an instruction.
inline constexpr uint32_t kMaxK = 32;

/// Multiplies a row of A by a strip of B, whose rows are `stride` apart.
template <typename T>
std::array<T, kStrip> multiplyStrip(const T *a, const T *b, uint32_t k,
                                    uint32_t stride) {
  using Strip = T __attribute__((vector_size(kStrip * sizeof(T))));
  Strip sums = {};
  for (uint32_t i = 0; i < k; ++i) {
    Strip row;
    std::memcpy(&row, b + i * stride, sizeof(row));
    sums += a[i] * row;
  }
  return readAs<std::array<T, kStrip>>(&sums);
}

/// Adds `sum` to an accumulator.
template <typename T>
Slot accumulate(const Product &product, Slot accumulator, T sum) {
  if (isInteger(product.a)) {
    int64_t total = int64_t(int32_t(accumulator)) + int64_t(sum);
    return product.saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX)
                             : total;
  }
  sum += readAs<T>(&accumulator);
  std::memcpy(&accumulator, &sum, sizeof(T));
  return accumulator;
}

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_INSTRUCTIONS_ARITHMETIC_H
