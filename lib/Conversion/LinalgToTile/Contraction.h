//===- Contraction.h - Recognising a sum of products ------------*- C++ -*-===//
//
// The body is checked here, op by op. Upstream's matchers accept a negated
// body, and drop unsigned casts.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_CONTRACTION_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_CONTRACTION_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace tilegemm::tile {

/// A body that yields `sum + lhs * rhs`, or `sum - lhs * rhs`.
struct Contraction {
  /// Any values that do not depend on the sum. The first input is on the left,
  /// so that a schedule's M is the op's.
  mlir::Value lhs, rhs;
  bool isNegated = false;
};

/// The loops that do not index the first result.
llvm::SmallVector<unsigned> getSummedLoops(mlir::linalg::LinalgOp op);

/// Nothing unless `op` has such a body, and sums over some loop.
std::optional<Contraction> matchContraction(mlir::linalg::LinalgOp op);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_CONTRACTION_H
