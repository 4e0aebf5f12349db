//===- Contraction.cpp - Recognising a product in linalg ------------------===//

#include "Conversion/LinalgToTile/Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilegemm::tile;

/// Follows casts from `value` back to an argument of the body.
static BlockArgument stripCasts(Value value, SmallVector<Operation *> &casts) {
  while (isa_and_present<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp,
                         arith::ExtUIOp, arith::TruncIOp, arith::SIToFPOp,
                         arith::UIToFPOp>(value.getDefiningOp())) {
    casts.insert(casts.begin(), value.getDefiningOp());
    value = casts.front()->getOperand(0);
  }
  return dyn_cast<BlockArgument>(value);
}

static LogicalResult matchBody(Block &body, Contraction &contraction) {
  Operation *sum = body.getTerminator()->getOperand(0).getDefiningOp();
  Value old = body.getArgument(2);
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      !llvm::is_contained(sum->getOperands(), old))
    return failure();
  Operation *product =
      sum->getOperand(sum->getOperand(0) == old ? 1 : 0).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product))
    return failure();

  BlockArgument lhs = stripCasts(product->getOperand(0), contraction.a.casts);
  BlockArgument rhs = stripCasts(product->getOperand(1), contraction.b.casts);
  if (lhs == body.getArgument(1)) {
    std::swap(lhs, rhs);
    std::swap(contraction.a.casts, contraction.b.casts);
  }
  return success(lhs == body.getArgument(0) && rhs == body.getArgument(1) &&
                 llvm::all_of(body.without_terminator(),
                              [](Operation &op) { return isPure(&op); }));
}

/// Orders the dimensions of `map` as `batch`, if it has them, and then
/// `matrix`.
static LogicalResult orderDims(AffineMap map, ArrayRef<AffineExpr> batch,
                               ArrayRef<AffineExpr> matrix,
                               SmallVector<unsigned> &order) {
  if (map.getNumResults() == matrix.size())
    batch = {};
  for (AffineExpr loop : llvm::concat<const AffineExpr>(batch, matrix)) {
    std::optional<unsigned> dim = map.getResultPosition(loop);
    if (!dim)
      return failure();
    order.push_back(*dim);
  }
  return success(order.size() == map.getNumResults());
}

static LogicalResult matchMaps(linalg::LinalgOp op, Contraction &contraction) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (reductions.size() != 1 ||
      maps[2].getNumResults() + 1 != op.getNumLoops() ||
      !llvm::all_of(maps,
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return failure();
  AffineExpr k = getAffineDimExpr(reductions.front(), op.getContext());

  // Of several loops that only A has, the last is M and the others are batches
  // that share B; likewise for N.
  AffineExpr m, n;
  for (AffineExpr loop : maps[2].getResults()) {
    bool inA = maps[0].getResultPosition(loop).has_value();
    bool inB = maps[1].getResultPosition(loop).has_value();
    if (inA != inB)
      (inA ? m : n) = loop;
  }
  if (!m || !n || maps[2].getResultPosition(k))
    return failure();
  auto batch =
      llvm::filter_to_vector(maps[2].getResults(), [&](AffineExpr loop) {
        return loop != m && loop != n;
      });
  return success(
      succeeded(orderDims(maps[0], batch, {m, k}, contraction.a.order)) &&
      succeeded(orderDims(maps[1], batch, {k, n}, contraction.b.order)) &&
      succeeded(orderDims(maps[2], batch, {m, n}, contraction.result.order)));
}

FailureOr<Contraction> tilegemm::tile::matchContraction(linalg::LinalgOp op) {
  auto refuse = [&]() -> InFlightDiagnostic {
    return emitError(op.getLoc(), "cannot compile '") << op->getName() << "': ";
  };
  Contraction contraction;
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      failed(matchBody(*op.getBlock(), contraction)))
    return refuse() << "it is not a sum of products";
  if (failed(matchMaps(op, contraction)))
    return refuse() << "its maps are not those of a batch of matrix products";
  contraction.a.value = op->getOperand(0);
  contraction.b.value = op->getOperand(1);
  contraction.result.value = op->getOperand(2);
  return contraction;
}
