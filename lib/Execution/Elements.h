//===- Elements.h - Element types on the host -------------------*- C++ -*-===//
//
// Converts every element type to and from double, which holds each value
// exactly, but for i64 beyond 2^53.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_ELEMENTS_H
#define TILEGEMM_EXECUTION_ELEMENTS_H

#include "Runtime/ElementTypes.h"
#include "llvm/ADT/StringRef.h"

#include <cstddef>

namespace tilegemm::exec {

using ElementType = TileGemmType;

/// The types that are held in the low bits of an i8.
enum class Narrow : uint8_t { None, I4, F4E2M1, F8E8M0 };

inline int64_t getBytes(ElementType type) {
  return tilegemmGetElementBytes(type);
}
inline llvm::StringRef getName(ElementType type) {
  return tilegemmGetTypeInfo(type)->name;
}
inline bool isInteger(ElementType type) { return type >= TILEGEMM_I8; }
inline bool isFloat8(ElementType type) {
  return type == TILEGEMM_F8E4M3 || type == TILEGEMM_F8E5M2;
}

/// The distance from 1 to the next value of a float type; 0 for integers.
double getEpsilon(ElementType type);

/// The byte that fills guards and unwritten results. Repeated, it is a NaN in
/// every float type, and an unlikely integer.
inline std::byte getPoison(ElementType type) {
  return std::byte(isInteger(type) ? 0xA5 : 0xFF);
}

/// Reads `count` elements that lie `stride` elements apart.
void decode(ElementType type, const std::byte *from, int64_t stride, double *to,
            int64_t count, bool isUnsigned = false);

/// Floats round to nearest even, and integers wrap.
void encode(ElementType type, const double *from, std::byte *to, int64_t count);

/// The value that storing `value` as `type` leaves.
double roundTo(ElementType type, double value);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_ELEMENTS_H
