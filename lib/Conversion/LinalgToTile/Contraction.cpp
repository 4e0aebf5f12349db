//===- Contraction.cpp - Recognising a sum of products --------------------===//

#include "Conversion/LinalgToTile/Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tilegemm::tile;

SmallVector<unsigned> tilegemm::tile::getSummedLoops(linalg::LinalgOp op) {
  AffineMap result = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  return llvm::filter_to_vector(
      llvm::seq(op.getNumLoops()),
      [&](unsigned loop) { return !result.isFunctionOfDim(loop); });
}

static Value stripNegations(Value value, bool &isNegated) {
  while (auto negation = value.getDefiningOp<arith::NegFOp>()) {
    value = negation.getOperand();
    isNegated = !isNegated;
  }
  return value;
}

/// The op whose first two operands are the factors that `update` adds to `sum`.
static Operation *findProduct(Operation *update, Value sum, bool &isNegated) {
  if (auto fma = dyn_cast<math::FmaOp>(update))
    return fma.getC() == sum ? update : nullptr;
  isNegated = isa<arith::SubFOp, arith::SubIOp>(update);
  if (!isNegated && !isa<arith::AddFOp, arith::AddIOp>(update))
    return nullptr;
  bool isFirst = update->getOperand(0) == sum;
  if (isNegated && !isFirst)
    return nullptr;
  Operation *product =
      stripNegations(update->getOperand(isFirst ? 1 : 0), isNegated)
          .getDefiningOp();
  return isa_and_present<arith::MulFOp, arith::MulIOp>(product) ? product
                                                                : nullptr;
}

static bool usesFirstInput(Block &body, Value value) {
  DenseSet<Value> derived = {body.getArgument(0)};
  auto isDerived = [&](Value operand) { return derived.contains(operand); };
  for (Operation &op : body)
    if (llvm::any_of(op.getOperands(), isDerived))
      derived.insert_range(op.getResults());
  return isDerived(value);
}

std::optional<Contraction>
tilegemm::tile::matchContraction(linalg::LinalgOp op) {
  if (op.getNumDpsInits() != 1 || getSummedLoops(op).empty())
    return std::nullopt;
  Value sum = op.getRegionOutputArgs().front();
  Operation *update =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  if (!sum.hasOneUse() || *sum.user_begin() != update)
    return std::nullopt;

  Contraction result;
  Operation *product = findProduct(update, sum, result.isNegated);
  if (!product)
    return std::nullopt;
  result.lhs = stripNegations(product->getOperand(0), result.isNegated);
  result.rhs = stripNegations(product->getOperand(1), result.isNegated);
  if (!usesFirstInput(*op.getBlock(), result.lhs))
    std::swap(result.lhs, result.rhs);
  return result;
}
