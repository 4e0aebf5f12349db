//===- Tolerance.cpp - How far a right answer may be off ------------------===//
//
// The worst case of a long sum would hide a dropped step of K, so drawn data,
// whose errors cancel, is held to much less than the user's data is.
//
//===----------------------------------------------------------------------===//

#include "Execution/Tolerance.h"

#include <cmath>

using namespace tilegemm;
using namespace tilegemm::exec;

double exec::getRelativeError(const Summation &summation, DataKind data) {
  if (isInteger(summation.accumulator))
    return 0;
  bool isWorstCase = data == DataKind::Given;
  // Tensor cores truncate the sum once for every 8 or more products, so their
  // error grows with K, and not with its root.
  double roundings = double(summation.depth) / (isWorstCase ? 2 : 8) + 8;
  double error = roundings * getEpsilon(summation.accumulator);
  // Each factor keeps 11 bits.
  if (summation.roundsToTF32)
    error += 0x1p-10;
  // Each product between two promotions keeps 14 bits of their sum. That is
  // itself cut once for each 32 of them.
  if (double count = summation.countUnpromoted(); summation.hasFloat8Operands)
    error += (isWorstCase ? count : 28 + count / 32) * 0x1p-13;
  return error;
}

double exec::getNormShare(int64_t depth, DataKind data) {
  // No partial sum exceeds the product of the norms. With drawn data the sum
  // is a random walk, whose standard deviation is that over the root of K.
  return data == DataKind::Given ? 1 : std::fmin(1, 4 / std::sqrt(depth));
}

bool exec::isAcceptable(ElementType type, double observed, double exact,
                        double error) {
  auto isSame = [&](double value) {
    return observed == value || (std::isnan(observed) && std::isnan(value));
  };
  if (isSame(roundTo(type, exact)))
    return true;
  if (!std::isfinite(exact) || isInteger(type))
    return false;
  // Rounding is monotonic, but for a type that overflows to NaN.
  double low = roundTo(type, exact - error),
         high = roundTo(type, exact + error);
  return std::fabs(observed - exact) <= error || isSame(low) || isSame(high);
}
