//===- Contraction.h - Recognising a product in linalg ----------*- C++ -*-===//
//
// Maps, casts and body are all checked here. Upstream's matchers accept a
// negated body, and drop unsigned casts and transposed maps.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_CONTRACTION_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_CONTRACTION_H

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace tilegemm::tile {

/// `result += cast(a) * cast(b)`, over batches.
struct Contraction {
  struct Operand {
    mlir::Value value;
    /// Its dimensions in the order batch..., rows, columns.
    llvm::SmallVector<unsigned> order;
    /// The body's ops that take an element to the result's type, in order.
    llvm::SmallVector<mlir::Operation *> casts;
  };
  Operand a, b, result;
};

/// Fails, with an error that says why, if `op` is no such product.
mlir::FailureOr<Contraction> matchContraction(mlir::linalg::LinalgOp op);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_CONTRACTION_H
