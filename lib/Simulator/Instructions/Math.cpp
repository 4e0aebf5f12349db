//===- Math.cpp - The special function unit, and libdevice ----------------===//
//
// An approximation gives the true result, rounded so coarsely that its error
// reaches the bound in the PTX ISA. Code that is accurate here relies on no
// more than that bound, and on exact results staying exact.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace tilegemm::sim {

static double flush(double x) {
  return std::abs(x) < 0x1p-126 ? std::copysign(0.0, x) : x;
}

/// Rounds so that the relative error is at most 2^-bits.
static double coarsen(double x, int bits) {
  int exponent = 0;
  double fraction = std::frexp(x, &exponent);
  return std::ldexp(std::nearbyint(std::ldexp(fraction, bits)),
                    exponent - bits);
}

static double approximate(Approximation function, double x) {
  switch (function) {
  case Approximation::Exp2:
    return flush(coarsen(std::exp2(flush(x)), 22));
  case Approximation::Log2:
    // Near 1 the bound is on the absolute error.
    return x > 0.5 && x < 2 ? std::nearbyint(std::log2(x) * 0x1p21) * 0x1p-21
                            : coarsen(std::log2(flush(x)), 22);
  case Approximation::Reciprocal:
    return flush(coarsen(1 / flush(x), 23));
  case Approximation::Rsqrt:
    return coarsen(1 / std::sqrt(flush(x)), 23);
  case Approximation::Sqrt:
    return coarsen(std::sqrt(flush(x)), 23);
  case Approximation::Tanh:
    return coarsen(std::tanh(x), 11);
  }
  llvm_unreachable("unknown approximation");
}

Semantics approximate(Approximation function) {
  return [=](Thread &thread) {
    thread.set(0, float(approximate(function, thread.get<float>(0))));
  };
}

using Unary = double (*)(double);
using Binary = double (*)(double, double);

static Unary findUnary(llvm::StringRef name) {
  return llvm::StringSwitch<Unary>(name)
      .Case("acos", ::acos)
      .Case("acosh", ::acosh)
      .Case("asin", ::asin)
      .Case("asinh", ::asinh)
      .Case("atan", ::atan)
      .Case("atanh", ::atanh)
      .Case("cbrt", ::cbrt)
      .Case("cos", ::cos)
      .Case("cosh", ::cosh)
      .Case("erf", ::erf)
      .Case("erfc", ::erfc)
      .Case("exp", ::exp)
      .Case("exp2", ::exp2)
      .Case("expm1", ::expm1)
      .Case("log", ::log)
      .Case("log10", ::log10)
      .Case("log1p", ::log1p)
      .Case("log2", ::log2)
      .Case("rsqrt", [](double x) { return 1 / std::sqrt(x); })
      .Case("sin", ::sin)
      .Case("sinh", ::sinh)
      .Case("tan", ::tan)
      .Case("tanh", ::tanh)
      .Default(nullptr);
}

static Binary findBinary(llvm::StringRef name) {
  return llvm::StringSwitch<Binary>(name)
      .Case("atan2", ::atan2)
      .Case("fmod", ::fmod)
      .Case("pow", ::pow)
      .Default(nullptr);
}

template <typename T>
static Semantics callLibrary(llvm::StringRef name, size_t operands) {
  if (Unary function = findUnary(name); function && operands == 1)
    return
        [=](Thread &thread) { thread.set(0, T(function(thread.get<T>(0)))); };
  if (Binary function = findBinary(name); function && operands == 2)
    return [=](Thread &thread) {
      thread.set(0, T(function(thread.get<T>(0), thread.get<T>(1))));
    };
  return nullptr;
}

Semantics callLibdevice(llvm::StringRef name, bool isF32, size_t operands) {
  if (!name.consume_front("__nv_") || (isF32 && !name.consume_back("f")))
    return nullptr;
  return isF32 ? callLibrary<float>(name, operands)
               : callLibrary<double>(name, operands);
}

} // namespace tilegemm::sim
