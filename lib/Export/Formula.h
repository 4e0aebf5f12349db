//===- Formula.h - Integer expressions of launch information ----*- C++ -*-===//
//
// A formula is JSON: a number, the name of a variable, or a list of an operator
// and its operands, such as ["mul", "arg0.size0", 2]. All are 64-bit integers.
// What is known at compile time folds, so static sizes give plain numbers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXPORT_FORMULA_H
#define TILEGEMM_EXPORT_FORMULA_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/JSON.h"

namespace tilegemm::formula {

using Formula = llvm::json::Value;

/// `name` is one of the binary operators in docs/ahead-of-time.md.
Formula apply(llvm::StringRef name, Formula lhs, Formula rhs);
Formula select(Formula condition, Formula yes, Formula no);

inline Formula add(Formula lhs, Formula rhs) {
  return apply("add", std::move(lhs), std::move(rhs));
}
inline Formula mul(Formula lhs, Formula rhs) {
  return apply("mul", std::move(lhs), std::move(rhs));
}
inline Formula equal(Formula lhs, Formula rhs) {
  return apply("eq", std::move(lhs), std::move(rhs));
}
/// Of conditions, which are 0 or 1.
Formula both(Formula lhs, Formula rhs);
Formula either(Formula lhs, Formula rhs);

/// A scalar is held as its bits, extended with zeros. These go from a signed
/// number to the bits of `type`, and back.
Formula toBits(Formula value, mlir::Type type);
Formula toSigned(Formula bits, mlir::Type type);

/// The result of a scalar op; nothing if formulas cannot express it.
std::optional<Formula> translate(mlir::Operation *op,
                                 llvm::ArrayRef<Formula> operands);

} // namespace tilegemm::formula

#endif // TILEGEMM_EXPORT_FORMULA_H
