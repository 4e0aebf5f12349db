//===- TensorOps.cpp - Questions about ops on tensors ---------------------===//

#include "Conversion/LinalgToTile/TensorOps.h"

#include "Conversion/LinalgToTile/Contraction.h"
#include "Dialect/Tile/IR/Utils.h"

using namespace mlir;

namespace tilegemm::tile {

InFlightDiagnostic refuse(Operation *op) {
  return emitError(op->getLoc(), "cannot compile '") << op->getName() << "'";
}

Type getStoredType(Type element) {
  if (element.isIndex() || element.isSignlessInteger(1))
    return IntegerType::get(element.getContext(), element.isIndex() ? 64 : 8);
  return isElementType(element) ? element : nullptr;
}

bool readsElements(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto op = dyn_cast<linalg::LinalgOp>(user))
    return op.payloadUsesValueFromOperand(&use);
  if (isa<tensor::ReshapeOp>(user))
    return use.getOperandNumber() == 0;
  return isTensor(use.get().getType()) && !isa<tensor::DimOp>(user);
}

Value getReshapeSource(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, tensor::ReshapeOp>(op)
             ? op->getOperand(0)
             : nullptr;
}

/// The only tensor that the elementwise op behind `tensor` reads, or null.
static OpOperand *getSoleInput(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!op || op->getNumResults() != 1 || matchContraction(op))
    return nullptr;
  auto inputs =
      llvm::make_filter_range(op->getOpOperands(), [](OpOperand &use) {
        return isTensor(use.get().getType()) && readsElements(use);
      });
  return llvm::hasSingleElement(inputs) ? &*inputs.begin() : nullptr;
}

Value getViewSource(Value tensor) {
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>())
    return slice.getSource();
  OpOperand *input = getSoleInput(tensor);
  if (!input)
    return getReshapeSource(tensor);
  auto op = cast<linalg::LinalgOp>(input->getOwner());
  return op.getBlock()->getTerminator()->getOperand(0) ==
                 op.getMatchingBlockArgument(input)
             ? input->get()
             : nullptr;
}

static Value getNarrowerSource(Value tensor) {
  OpOperand *input = getSoleInput(tensor);
  if (!input)
    return nullptr;
  Type from = getElementTypeOrSelf(input->get());
  Type to = getElementTypeOrSelf(tensor);
  return isElementType(from) && isElementType(to) &&
                 getElementBytes(from) < getElementBytes(to)
             ? input->get()
             : nullptr;
}

Value getStoredForm(Value tensor) {
  Value collapsed;
  while (true) {
    Value source = getViewSource(tensor);
    if (!source)
      source = getNarrowerSource(tensor);
    if (!source)
      return tensor;
    auto op = tensor.getDefiningOp<linalg::LinalgOp>();
    if (collapsed && op && !llvm::all_equal(op.getIndexingMapsArray()))
      return collapsed;
    if (!collapsed &&
        isa<tensor::CollapseShapeOp, tensor::ReshapeOp>(tensor.getDefiningOp()))
      collapsed = tensor;
    tensor = source;
  }
}

static std::optional<Polynomial> evaluate(AffineExpr expr,
                                          ArrayRef<Polynomial> loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(expr))
    return loops[loop.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue() < 0
               ? std::nullopt
               : std::optional<Polynomial>(constant.getValue());
  bool adds = expr.getKind() == AffineExprKind::Add;
  if (!expr.isPureAffine() || (!adds && expr.getKind() != AffineExprKind::Mul))
    return std::nullopt;
  auto lhs = evaluate(cast<AffineBinaryOpExpr>(expr).getLHS(), loops);
  auto rhs = evaluate(cast<AffineBinaryOpExpr>(expr).getRHS(), loops);
  if (!lhs || !rhs)
    return std::nullopt;
  return adds ? *lhs + *rhs : *lhs * *rhs;
}

std::optional<Polynomials> applyMap(AffineMap map, ArrayRef<Polynomial> loops) {
  Polynomials indices;
  for (AffineExpr expr : map.getResults()) {
    std::optional<Polynomial> index = evaluate(expr, loops);
    if (!index)
      return std::nullopt;
    indices.push_back(*index);
  }
  return indices;
}

Polynomials invertMap(AffineMap map, ArrayRef<Polynomial> indices) {
  Polynomials loops(map.getNumDims());
  for (auto [expr, index] : llvm::zip_equal(map.getResults(), indices))
    if (auto loop = dyn_cast<AffineDimExpr>(expr))
      loops[loop.getPosition()] = index;
  return loops;
}

} // namespace tilegemm::tile
