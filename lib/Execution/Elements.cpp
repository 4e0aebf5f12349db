//===- Elements.cpp - Element types on the host ---------------------------===//
//
// APFloat would take minutes over the 10^8 elements of a large problem, so the
// narrow floats are converted here, and tested against it.
//
//===----------------------------------------------------------------------===//

#include "Execution/Elements.h"

#include "llvm/Support/ErrorHandling.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

using namespace tilegemm;
using namespace tilegemm::exec;

namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;

constexpr double powerOfTwo(int exponent) {
  return std::bit_cast<double>(uint64_t(exponent + kDoubleBias)
                               << kDoubleFractionBits);
}

/// An IEEE-like float. Without infinities, only all ones is NaN.
template <typename Bits, int FractionBits, bool HasInfinity = true>
struct NarrowFloat {
  using Storage = Bits;
  static constexpr double epsilon = powerOfTwo(-FractionBits);

  static constexpr int signShift = 8 * sizeof(Bits) - 1;
  static constexpr int bias = (1 << (signShift - FractionBits - 1)) - 1;
  static constexpr int droppedBits = kDoubleFractionBits - FractionBits;
  static constexpr uint64_t rebias = uint64_t(kDoubleBias - bias)
                                     << FractionBits;
  static constexpr uint64_t nan = (1 << signShift) - 1;
  static constexpr uint64_t overflow =
      HasInfinity ? nan >> FractionBits << FractionBits : nan;
  static constexpr double smallestNormal = powerOfTwo(1 - bias);
  static constexpr double smallest = smallestNormal * epsilon;

  static double decodeMagnitude(uint64_t bits) {
    if (bits >= overflow)
      return HasInfinity && bits == overflow ? INFINITY : NAN;
    if (bits >> FractionBits == 0)
      return double(bits) * smallest;
    return std::bit_cast<double>((bits + rebias) << droppedBits);
  }

  static uint64_t encodeMagnitude(double value) {
    if (std::isnan(value))
      return nan;
    if (value < smallestNormal)
      return std::lrint(value / smallest);
    // Adding just under half a unit, plus the last kept bit, breaks ties to
    // even. A carry moves on into the exponent, as it should.
    auto bits = std::bit_cast<uint64_t>(value);
    bits += (uint64_t(1) << (droppedBits - 1)) - 1 + (bits >> droppedBits & 1);
    return std::min((bits >> droppedBits) - rebias, overflow);
  }

  static double decode(Bits bits) {
    return std::bit_cast<double>(
        std::bit_cast<uint64_t>(decodeMagnitude(bits & nan)) |
        uint64_t(bits >> signShift) << 63);
  }
  static Bits encode(double value) {
    return encodeMagnitude(std::fabs(value)) | uint64_t(std::signbit(value))
                                                   << signShift;
  }
};

template <typename T>
struct Native {
  using Storage = T;
  static constexpr double epsilon = std::numeric_limits<T>::epsilon();

  static double decode(T value) { return double(value); }
  static T encode(double value) {
    if constexpr (std::is_integral_v<T>)
      return T(std::fabs(value) < 0x1p63 ? int64_t(value) : INT64_MIN);
    else
      return T(value);
  }
};

template <typename Function>
auto withFormat(ElementType type, bool isUnsigned, Function function) {
  switch (type) {
  case TILEGEMM_F16:
    return function(NarrowFloat<uint16_t, 10>());
  case TILEGEMM_BF16:
    return function(NarrowFloat<uint16_t, 7>());
  case TILEGEMM_F8E4M3:
    return function(NarrowFloat<uint8_t, 3, /*HasInfinity=*/false>());
  case TILEGEMM_F8E5M2:
    return function(NarrowFloat<uint8_t, 2>());
  case TILEGEMM_F32:
    return function(Native<float>());
  case TILEGEMM_F64:
    return function(Native<double>());
  case TILEGEMM_I8:
    return isUnsigned ? function(Native<uint8_t>())
                      : function(Native<int8_t>());
  case TILEGEMM_I16:
    return isUnsigned ? function(Native<uint16_t>())
                      : function(Native<int16_t>());
  case TILEGEMM_I32:
    return isUnsigned ? function(Native<uint32_t>())
                      : function(Native<int32_t>());
  case TILEGEMM_I64:
    return isUnsigned ? function(Native<uint64_t>())
                      : function(Native<int64_t>());
  }
  llvm_unreachable("unknown element type");
}

} // namespace

double exec::getEpsilon(ElementType type) {
  return withFormat(type, false, [](auto format) { return format.epsilon; });
}

void exec::decode(ElementType type, const std::byte *from, int64_t stride,
                  double *to, int64_t count, bool isUnsigned) {
  withFormat(type, isUnsigned, [=]<typename Format>(Format) {
    for (int64_t i = 0; i < count; ++i) {
      typename Format::Storage bits;
      std::memcpy(&bits, from + i * stride * sizeof bits, sizeof bits);
      to[i] = Format::decode(bits);
    }
  });
}

void exec::encode(ElementType type, const double *from, std::byte *to,
                  int64_t count) {
  withFormat(type, false, [=]<typename Format>(Format) {
    for (int64_t i = 0; i < count; ++i) {
      typename Format::Storage bits = Format::encode(from[i]);
      std::memcpy(to + i * sizeof bits, &bits, sizeof bits);
    }
  });
}

double exec::roundTo(ElementType type, double value) {
  return withFormat(type, false, [=](auto format) {
    return format.decode(format.encode(value));
  });
}
