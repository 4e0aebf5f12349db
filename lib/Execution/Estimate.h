//===- Estimate.h - A value, and how far a kernel may be off ----*- C++ -*-===//
//
// The reference computes one right value for each scalar. A right kernel may
// hold another: its sums run in another order, its math functions are off by an
// ulp, and what follows then rounds or compares the other way. An estimate
// holds the interval of all such values.
//
// Intervals alone would grow by the root of K in every product, since they take
// all errors to point the same way. So an estimate also holds the deviation,
// the typical size of the error, from which a sum derives its interval anew.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_ESTIMATE_H
#define TILEGEMM_EXECUTION_ESTIMATE_H

#include <algorithm>
#include <cmath>

namespace tilegemm::exec {

/// Integers count as signed, so `true` is -1.
struct Estimate {
  double value, low, high, deviation;

  static Estimate exact(double value) { return {value, value, value, 0}; }
  /// Anything is right, NaN too.
  static Estimate unbounded(double value) {
    return {value, -INFINITY, INFINITY, INFINITY};
  }
  /// The interval is widened to hold `value`, and `deviation` is fitted to it.
  static Estimate within(double value, double low, double high,
                         double deviation = INFINITY) {
    if (std::isnan(value) || std::isnan(low) || std::isnan(high))
      return unbounded(value);
    low = std::min(low, value);
    high = std::max(high, value);
    if (low == high)
      return exact(value);
    double radius = std::fmax(value - low, high - value);
    return {value, low, high,
            std::fmax(std::fmin(deviation, radius), radius / 16)};
  }

  bool isExact() const { return deviation == 0; }
  bool isExactNaN() const { return isExact() && std::isnan(value); }
  bool isUnbounded() const { return low == -INFINITY && high == INFINITY; }
  double getRadius() const {
    return isExact() ? 0 : std::fmax(value - low, high - value);
  }
  bool admits(double observed) const {
    if (std::isnan(observed))
      return isExactNaN() || isUnbounded();
    return low <= observed && observed <= high;
  }
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_ESTIMATE_H
