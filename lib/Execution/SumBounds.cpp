//===- SumBounds.cpp - Estimates through sums of products -----------------===//
//
// A sum errs by its own roundings, and by e . b, where e holds the errors of
// the other factor. Cauchy and Schwarz bound that by |e| |b|, which is all that
// is known of the user's data. Drawn data does not point along e: the cosine
// between them exceeds c / sqrt(K) with a probability below 2 exp(-c^2 / 2).
//
//===----------------------------------------------------------------------===//

#include "Execution/SumBounds.h"

#include "Execution/ScalarBounds.h"

#include <limits>

using namespace tilegemm;
using namespace tilegemm::exec;

/// The c above.
static constexpr double kDeviations = 6;
/// A line's mean is taken for chance up to this many standard errors.
static constexpr double kChanceMean = 4;

/// Whether every partial sum, in any order, is a whole number that fits.
static bool isRoundingFree(const Summation &summation, const Estimate &start,
                           const LineSummary &a, const LineSummary &b) {
  if (!a.isWhole || !b.isWhole || start.value != std::trunc(start.value) ||
      !a.isExact() || !b.isExact() || !start.isExact())
    return false;
  if (summation.roundsToTF32 && std::max(a.peak, b.peak) > 0x1p11)
    return false;
  if (summation.hasFloat8Operands &&
      summation.countUnpromoted() * a.peak * b.peak > 0x1p13)
    return false;
  return std::fabs(start.value) + std::sqrt(a.squares * b.squares) <
         1 / getEpsilon(summation.accumulator);
}

static double getRoundingError(const Summation &summation, DataKind data,
                               double value, const Estimate &start,
                               const LineSummary &a, const LineSummary &b) {
  if (isInteger(summation.accumulator) || summation.depth == 0 ||
      isRoundingFree(summation, start, a, b))
    return 0;
  double partialSums =
      std::fabs(value) + std::fabs(start.value) +
      getNormShare(summation.depth, data) * std::sqrt(a.squares * b.squares);
  double error = getRelativeError(summation, data) * partialSums;
  // In f64, the reference errs as much as the kernel.
  if (summation.accumulator == TILEGEMM_F64)
    return 2 * error;
  using Float = std::numeric_limits<float>;
  if (partialSums > Float::max())
    return INFINITY;
  return error + double(summation.depth) * Float::denorm_min();
}

namespace {
struct CarriedError {
  double radius = 0, deviation = 0;
};
} // namespace

/// What the errors of `a` do to `products`, its sum of products with `b`.
static CarriedError carry(const LineSummary &a, const LineSummary &b,
                          double depth, double products, DataKind data) {
  if (a.isExact())
    return {};
  double worst = std::sqrt(a.squaredRadii) *
                 (std::sqrt(b.squares) + std::sqrt(b.squaredRadii));
  if (data == DataKind::Given)
    return {worst, worst};

  double noise =
      std::sqrt(a.squaredDeviations * (b.squares + b.squaredRadii) / depth);
  // Three kinds of error do not cancel: a bias against the mean of b, as after
  // a ReLU; one that is in proportion to a; and one that stands alone.
  double mean =
      std::max(std::fabs(b.total) - kChanceMean * std::sqrt(b.squares), 0.0) /
      depth;
  double scale = a.squares > 0 ? std::sqrt(a.squaredDeviations / a.squares) : 0;
  double radius = kDeviations * noise + mean * a.radii +
                  scale * std::fabs(products) + a.peakError * b.peak;
  return {std::min(worst, radius), noise + mean * a.deviations};
}

Estimate exec::boundSum(const Summation &summation, DataKind data, double value,
                        const Estimate &start, const LineSummary &a,
                        const LineSummary &b) {
  bool hasExactTerms = a.isExact() && b.isExact() && start.isExact();
  if (a.hasExactNaN || b.hasExactNaN || start.isExactNaN() ||
      (hasExactTerms && !std::isfinite(value)))
    return Estimate::exact(value);

  double own = getRoundingError(summation, data, value, start, a, b);
  if (hasExactTerms && own == 0)
    return Estimate::exact(value);
  auto depth = double(summation.depth);
  CarriedError fromA = carry(a, b, depth, value - start.value, data);
  CarriedError fromB = carry(b, a, depth, value - start.value, data);
  double radius = own + fromA.radius + fromB.radius + start.getRadius();
  if (!std::isfinite(value + radius + a.radii + b.radii))
    return Estimate::unbounded(value);

  // The bound on the roundings is itself several deviations.
  double deviation =
      std::hypot(own / 4, fromA.deviation + fromB.deviation, start.deviation);
  Estimate sum =
      Estimate::within(value, value - radius, value + radius, deviation);
  return isInteger(summation.accumulator)
             ? wrapInteger(sum, 8 * getBytes(summation.accumulator))
             : sum;
}
