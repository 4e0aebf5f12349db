//===- Polynomial.cpp - Sizes, strides and addresses as formulas ----------===//

#include "Conversion/LinalgToTile/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace tilegemm::tile;

Polynomial::Polynomial(int64_t constant) { add({}, constant); }

Polynomial Polynomial::of(Variable variable) {
  Polynomial result;
  result.add({variable}, 1);
  return result;
}

Polynomial Polynomial::product(llvm::ArrayRef<Polynomial> factors) {
  Polynomial result = 1;
  for (const Polynomial &factor : factors)
    result = result * factor;
  return result;
}

void Polynomial::add(std::vector<Variable> variables, int64_t factor) {
  auto term = terms.try_emplace(std::move(variables), 0).first;
  llvm::AddOverflow(term->second, factor, term->second);
  if (term->second == 0)
    terms.erase(term);
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const auto &[variables, factor] : other.terms)
    sum.add(variables, factor);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial result;
  for (const auto &[left, leftFactor] : terms) {
    for (const auto &[right, rightFactor] : other.terms) {
      std::vector<Variable> both;
      std::ranges::merge(left, right, std::back_inserter(both));
      int64_t factor = 0;
      llvm::MulOverflow(leftFactor, rightFactor, factor);
      result.add(std::move(both), factor);
    }
  }
  return result;
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.empty())
    return 0;
  // The empty product sorts first.
  if (!terms.rbegin()->first.empty())
    return std::nullopt;
  return terms.begin()->second;
}

std::optional<Variable> Polynomial::getVariable() const {
  if (terms.size() != 1 || terms.begin()->first.size() != 1 ||
      terms.begin()->second != 1)
    return std::nullopt;
  return terms.begin()->first.front();
}

bool Polynomial::hasNegativeFactor() const {
  return llvm::any_of(terms, [](const auto &term) { return term.second < 0; });
}

Polynomial Polynomial::getCoefficient(Variable variable) const {
  return divide(of(variable)).first;
}

Polynomial Polynomial::substitute(Variable variable,
                                  const Polynomial &value) const {
  auto [quotient, rest] = divide(of(variable));
  if (quotient == 0)
    return rest;
  return quotient.substitute(variable, value) * value + rest;
}

std::pair<Polynomial, Polynomial>
Polynomial::divide(const Polynomial &divisor) const {
  if (divisor.terms.size() != 1 || divisor.hasNegativeFactor())
    return {0, *this};
  const auto &[divisorVariables, divisorFactor] = *divisor.terms.begin();
  Polynomial quotient, rest;
  for (const auto &[variables, factor] : terms) {
    if (factor % divisorFactor != 0 ||
        !std::ranges::includes(variables, divisorVariables)) {
      rest.add(variables, factor);
      continue;
    }
    std::vector<Variable> others;
    std::ranges::set_difference(variables, divisorVariables,
                                std::back_inserter(others));
    quotient.add(std::move(others), factor / divisorFactor);
  }
  return {quotient, rest};
}

std::optional<Polynomial>
Polynomial::divideExactly(const Polynomial &divisor) const {
  auto [quotient, rest] = divide(divisor);
  return rest == 0 && divisor != 0 ? std::optional(quotient) : std::nullopt;
}
