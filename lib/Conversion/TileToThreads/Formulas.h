//===- Formulas.h - The functions that activations use ----------*- C++ -*-===//
//
// Each is a short run of f32 arithmetic with no branch, around an instruction
// of the GPU's special function unit. Such an instruction is an op with `afn`.
// docs/targets.md lists the errors.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_FORMULAS_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_FORMULAS_H

#include "Conversion/TileToThreads/Real.h"

namespace tilegemm::tile {

/// The type that the operands came from, and that the result is rounded to.
enum class Grade {
  F32,
  /// Few bits, but the range of f32, subnormals included.
  BF16,
  /// More bits, and nothing near the ends of f32's range.
  F16,
};

Real buildExp(Real x, Grade grade);
Real buildExp2(Real x, Grade grade);
Real buildLog(Real x, Grade grade);
Real buildSqrt(Real x, Grade grade);
Real buildRsqrt(Real x, Grade grade);
Real buildTanh(Real x, Grade grade);
Real buildErf(Real x, Grade grade);

/// The special function unit's 1 / x, which takes subnormals as zero.
Real buildRoughReciprocal(Real x);
/// Both give a value that rounds as the true quotient does.
Real buildQuotient(Real x, Real y, Grade grade);
Real buildQuotient(Real x, double y, Grade grade);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_FORMULAS_H
