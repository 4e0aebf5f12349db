//===- Sizes.cpp - What is known of the host's numbers --------------------===//

#include "Conversion/LinalgToTile/Sizes.h"

#include "tilegemm/Runtime/ABI.h"

#include <numeric>

using namespace mlir;
using namespace tilegemm::tile;

Polynomial Strided::getAddress(ArrayRef<Polynomial> indices) const {
  Polynomial address = offset;
  for (auto [index, stride] : llvm::zip_equal(indices, strides))
    address = address + index * stride;
  return address;
}

Strided Strided::contiguous(ArrayRef<Polynomial> sizes) {
  Strided layout{0, Polynomials(sizes), Polynomials(sizes.size())};
  Polynomial stride = 1;
  for (size_t dim : llvm::reverse(llvm::seq(sizes.size()))) {
    layout.strides[dim] = stride;
    // A stride of 0 would read as a broadcast.
    if (sizes[dim] != 0)
      stride = stride * sizes[dim];
  }
  return layout;
}

/// Whether `size` is a product of no more sizes than a tensor has.
static bool isModest(const Polynomial &size) {
  return llvm::all_of(size.getTerms(), [](const auto &term) {
    return term.first.size() <= TILEGEMM_MAX_RANK;
  });
}

void Sizes::study(Operation *op) {
  auto isWide = [](Type type) { return type.isIndex() || type.isInteger(64); };
  if (!llvm::all_of(op->getOperandTypes(), isWide) ||
      !llvm::all_of(op->getResultTypes(), isWide))
    return;
  auto operand = [&](unsigned index) { return get(op->getOperand(index)); };
  std::optional<Polynomial> result;
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    result = operand(0);
  else if (isa<arith::MulIOp>(op))
    result = operand(0) * operand(1);
  else if (isa<arith::DivSIOp, arith::FloorDivSIOp>(op))
    result = operand(0).divideExactly(operand(1));
  if (result && isModest(*result))
    formulas[op->getResult(0)] = *result;
}

Polynomial Sizes::get(OpFoldResult number) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return *constant;
  auto value = cast<Value>(number);
  auto [known, isNew] =
      formulas.try_emplace(value, Polynomial::of(values.size()));
  if (isNew)
    values.push_back(value);
  return update(known->second);
}

Polynomials Sizes::get(ArrayRef<OpFoldResult> numbers) {
  return llvm::map_to_vector<0>(numbers,
                                [&](OpFoldResult each) { return get(each); });
}

Strided Sizes::describe(Value memref) {
  auto [known, isNew] = facts.memrefs.try_emplace(memref);
  Strided &layout = known->second;
  if (isNew) {
    layout =
        Strided::contiguous(get(memref::getMixedSizes(b, b.getLoc(), memref)));
    if (!cast<MemRefType>(memref.getType()).getLayout().isIdentity()) {
      auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
      layout.offset = get(metadata.getConstifiedMixedOffset());
      layout.strides = get(metadata.getConstifiedMixedStrides());
    }
  }
  return {update(layout.offset), update(layout.sizes), update(layout.strides)};
}

Polynomial Sizes::update(const Polynomial &formula) const {
  Polynomial result = formula;
  for (const auto &[variables, factor] : formula.getTerms())
    for (Variable variable : variables)
      if (auto equal = facts.equalities.find(variable);
          equal != facts.equalities.end())
        result = result.substitute(variable, update(equal->second));
  return result;
}

Polynomials Sizes::update(ArrayRef<Polynomial> formulas) const {
  return llvm::map_to_vector<0>(
      formulas, [&](const Polynomial &formula) { return update(formula); });
}

Int Sizes::materialize(const Polynomial &formula) {
  Int sum = Int::index(b, 0);
  for (const auto &[variables, factor] : formula.getTerms()) {
    Int term = Int::index(b, factor);
    for (Variable variable : variables) {
      Value value = values[variable];
      if (!value.getType().isIndex())
        value = arith::IndexCastOp::create(b, b.getIndexType(), value);
      term = Int(b, value) * term;
    }
    sum = term + sum;
  }
  if (!formula.getConstant())
    formulas.try_emplace(sum, formula);
  return sum;
}

OpFoldResult Sizes::fold(const Polynomial &formula) {
  if (std::optional<int64_t> constant = formula.getConstant())
    return b.getIndexAttr(*constant);
  return Value(materialize(formula));
}

Value Sizes::allocate(ArrayRef<Polynomial> shape, Type element) {
  auto lengths = llvm::map_to_vector(
      shape, [&](const Polynomial &size) { return fold(size); });
  auto alloc = memref::AllocOp::create(b, lengths, element);
  alloc.setAlignment(TILEGEMM_WORKSPACE_ALIGNMENT);
  facts.memrefs[alloc] = Strided::contiguous(shape);
  return alloc;
}

Value Sizes::getOrigin(const Polynomial &size) const {
  std::optional<Variable> variable = size.getVariable();
  auto dim =
      variable ? values[*variable].getDefiningOp<memref::DimOp>() : nullptr;
  return dim ? dim.getSource() : nullptr;
}

void Sizes::requireEqual(const Polynomial &lhs, const Polynomial &rhs,
                         const Twine &message) {
  Polynomial first = update(lhs), second = update(rhs);
  if (first == second)
    return;
  Value left = materialize(first), right = materialize(second);
  RequireEqualOp::create(b, left, right, message.str());

  // 24 n = 96 q, from a reshape, says that n is 4 q.
  uint64_t common = 0;
  for (const Polynomial &side : {first, second})
    for (int64_t factor : llvm::make_second_range(side.getTerms()))
      common = std::gcd(common, llvm::AbsoluteValue(factor));
  if (!first.hasNegativeFactor() && !second.hasNegativeFactor()) {
    first = first.divide(static_cast<int64_t>(common)).first;
    second = second.divide(static_cast<int64_t>(common)).first;
  }
  // The newer variable gives way, so that chains of equalities stay short.
  if (first.getVariable() > second.getVariable())
    std::swap(first, second);
  if (std::optional<Variable> variable = second.getVariable();
      variable && !first.uses(*variable) && isModest(first))
    facts.equalities[*variable] = first;
}
