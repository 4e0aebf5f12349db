//===- Polynomial.h - Sizes, strides and addresses as formulas --*- C++ -*-===//
//
// An element of a G x M x 48 tensor lies at `48*M*g + 48*m + n`. Such a formula
// has one normal form, which an AffineExpr with products of symbols has not. So
// equality proves, with sizes unknown, that g and m can be one dimension.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_POLYNOMIAL_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_POLYNOMIAL_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>
#include <vector>

namespace tilegemm::tile {

/// A number that the host knows at launch, or an axis of a kernel.
using Variable = unsigned;

/// A polynomial over the integers modulo 2^64.
class Polynomial {
public:
  /// From a sorted product of variables to its factor, which is not 0.
  using Terms = std::map<std::vector<Variable>, int64_t>;

  Polynomial(int64_t constant = 0); // NOLINT: meant to convert.
  static Polynomial of(Variable variable);
  static Polynomial product(llvm::ArrayRef<Polynomial> factors);

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator*(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const {
    return *this + other * -1;
  }
  auto operator<=>(const Polynomial &other) const = default;

  const Terms &getTerms() const { return terms; }
  std::optional<int64_t> getConstant() const;
  /// The variable, if the polynomial is just that.
  std::optional<Variable> getVariable() const;
  bool hasNegativeFactor() const;

  /// What multiplies `variable`.
  Polynomial getCoefficient(Variable variable) const;
  bool uses(Variable variable) const { return getCoefficient(variable) != 0; }
  Polynomial substitute(Variable variable, const Polynomial &value) const;

  /// The quotient of the terms that `divisor` divides, and the other terms.
  /// Only a single term divides anything.
  std::pair<Polynomial, Polynomial> divide(const Polynomial &divisor) const;
  std::optional<Polynomial> divideExactly(const Polynomial &divisor) const;

private:
  void add(std::vector<Variable> variables, int64_t factor);

  Terms terms;
};

using Polynomials = llvm::SmallVector<Polynomial, 0>;

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_POLYNOMIAL_H
