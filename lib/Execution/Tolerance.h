//===- Tolerance.h - How far a right answer may be off ----------*- C++ -*-===//
//
// Bounds the error of a sum of products before its result is rounded, and
// judges a rounded result against such a bound.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_TOLERANCE_H
#define TILEGEMM_EXECUTION_TOLERANCE_H

#include "Execution/RandomData.h"

namespace tilegemm::exec {

/// The accuracy that the user lets products give up.
struct Shortcuts {
  bool tf32 = false, fastAccumulation = false;
};

/// How a sum of `depth` products is computed.
struct Summation {
  int64_t depth;
  ElementType accumulator = TILEGEMM_F32;
  bool roundsToTF32 = false;
  bool hasFloat8Operands = false, fastAccumulation = false;

  /// The fp8 products that are added between two promotions to f32.
  double countUnpromoted() const {
    return fastAccumulation && depth > 128 ? double(depth) : 128;
  }
};

/// The error that a right kernel stays within, as a share of the magnitude that
/// the sum's partial results reach.
double getRelativeError(const Summation &summation, DataKind data);

/// How large the partial sums of a dot product get, as a share of the product
/// of the norms.
double getNormShare(int64_t depth, DataKind data);

/// Whether some value within `error` of `exact` rounds to `observed`. NaN and
/// infinities must be just where `exact` has them.
bool isAcceptable(ElementType type, double observed, double exact,
                  double error);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_TOLERANCE_H
