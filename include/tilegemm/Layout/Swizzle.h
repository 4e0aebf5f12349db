//===- Swizzle.h - The XOR that spreads rows over banks ---------*- C++ -*-===//
//
// Shared memory has 128 bytes of banks, so the same 16-byte chunk of eight
// 128-byte rows would collide eight ways. A swizzle XORs the number of the
// 128-byte line into the number of the chunk:
//
//   line 0: chunks 0 1 2 3 4 5 6 7
//   line 1: chunks 1 0 3 2 5 4 7 6
//   line 2: chunks 2 3 0 1 6 7 4 5
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LAYOUT_SWIZZLE_H
#define TILEGEMM_LAYOUT_SWIZZLE_H

#include <bit>
#include <cstdint>

namespace tilegemm {

/// XORs `bits` bits of an offset, from bit `base + shift`, into those from bit
/// `base`.
struct Swizzle {
  int bits = 0, base = 0, shift = 0;

  /// The swizzle of byte offsets for rows of up to 128 bytes. It moves whole
  /// atoms, so a row of one atom has none. TMA and wgmma have atoms of 16.
  static constexpr Swizzle forRowBytes(int64_t bytes, int64_t atomBytes = 16) {
    auto log2 = [](int64_t n) {
      return std::countr_zero(static_cast<uint64_t>(n));
    };
    return {log2(bytes / atomBytes), log2(atomBytes), log2(128 / atomBytes)};
  }

  /// The bits that change.
  constexpr int64_t mask() const { return ((int64_t{1} << bits) - 1) << base; }
  /// The distance after which the pattern repeats.
  constexpr int64_t period() const {
    return int64_t{1} << (base + shift + bits);
  }
  constexpr int64_t operator()(int64_t offset) const {
    return offset ^ ((offset >> shift) & mask());
  }
};

} // namespace tilegemm

#endif // TILEGEMM_LAYOUT_SWIZZLE_H
