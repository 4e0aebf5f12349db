//===- SumBounds.h - Estimates through sums of products ---------*- C++ -*-===//
//
// Bounds a sum from a summary of each factor's line along K, so that a bound
// costs far less than the sum.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SUMBOUNDS_H
#define TILEGEMM_EXECUTION_SUMBOUNDS_H

#include "Execution/Estimate.h"
#include "Execution/Tolerance.h"

namespace tilegemm::exec {

/// The elements of one factor that go into a sum.
struct LineSummary {
  /// Sums over the values, the radii and the deviations.
  double total = 0, squares = 0;
  double radii = 0, squaredRadii = 0;
  double deviations = 0, squaredDeviations = 0;
  /// The largest value, and the largest error that is at all likely.
  double peak = 0, peakError = 0;
  bool isWhole = true, hasExactNaN = false;

  void add(const Estimate &x) {
    total += x.value;
    squares += x.value * x.value;
    peak = std::max(peak, std::fabs(x.value));
    isWhole = isWhole && x.value == std::trunc(x.value);
    hasExactNaN |= x.isExactNaN();
    if (x.isExact())
      return;
    double radius = x.isUnbounded() ? INFINITY : x.getRadius();
    radii += radius;
    squaredRadii += radius * radius;
    deviations += x.deviation;
    squaredDeviations += x.deviation * x.deviation;
    peakError = std::max(peakError, std::min(radius, 2 * x.deviation));
  }
  bool isExact() const { return deviations == 0; }
};

/// Bounds `start` plus the products of `a` and `b`, which is `value` in f64.
/// The result is not yet rounded.
Estimate boundSum(const Summation &summation, DataKind data, double value,
                  const Estimate &start, const LineSummary &a,
                  const LineSummary &b);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SUMBOUNDS_H
