//===- ScalarBounds.h - Estimates through scalar ops ------------*- C++ -*-===//
//
// Interval arithmetic for the ops of a linalg body. Values are never computed
// here: they come from the lowered IR, and so does the result of any op whose
// operands are exact, whether it has a rule or not.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SCALARBOUNDS_H
#define TILEGEMM_EXECUTION_SCALARBOUNDS_H

#include "Execution/Elements.h"
#include "Execution/Estimate.h"
#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace tilegemm::exec {

struct ScalarType {
  /// Absent for an integer.
  std::optional<ElementType> real;
  int bits = 0;
};

/// How an op's result depends on its operands.
struct Rule {
  enum Kind {
    /// Nothing is known.
    Opaque,
    Select,
    Compare,
    /// `function` is monotonic in each operand, on either side of zero.
    Monotonic,
    /// The same, with results that are whole numbers.
    Stepped,
    /// Sine or cosine.
    Wave,
    Tangent,
  };
  /// Where the result is poison, or jumps through infinity.
  enum Hazard { None, ZeroBase, ZeroDivisor, LongShift, Overflow, Rescale };

  Kind kind = Opaque;
  double (*function)(double, double, double) = nullptr;
  Hazard hazard = None;
  bool isUnsigned = false;
  /// A GPU may miss the correctly rounded result.
  bool isApproximate = false;
  /// Its `afn` flag lets it use the hardware's approximation.
  bool isCoarse = false;

  bool keepsExactness() const { return !isApproximate && hazard == None; }
};

/// The rule for an op of this name, such as "arith.addf".
Rule getRule(llvm::StringRef name);

struct ScalarOp {
  Rule rule;
  ScalarType type, operandType;
};

/// Bounds a result of `op`, for which the reference got `value`.
Estimate boundScalar(const ScalarOp &op, double value,
                     llvm::ArrayRef<Estimate> operands);

/// Makes an estimate of an integer, whose interval may leave the type.
Estimate wrapInteger(Estimate estimate, int bits);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SCALARBOUNDS_H
