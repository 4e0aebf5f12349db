//===- TensorOps.h - Questions about ops on tensors -------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_TENSOROPS_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_TENSOROPS_H

#include "Conversion/LinalgToTile/Polynomial.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace tilegemm::tile {

inline bool isTensor(mlir::Type type) {
  return llvm::isa<mlir::TensorType>(type);
}

/// Starts the error for an op that cannot be compiled.
mlir::InFlightDiagnostic refuse(mlir::Operation *op);

/// The type that holds `element` in memory; null if there is none.
mlir::Type getStoredType(mlir::Type element);

/// Whether the user needs the elements of a tensor, and not just its sizes.
bool readsElements(mlir::OpOperand &use);

/// The tensor that has the same elements in the same order; null if `tensor` is
/// no reshape.
mlir::Value getReshapeSource(mlir::Value tensor);
/// The same for any op that only moves or repeats elements.
mlir::Value getViewSource(mlir::Value tensor);

/// What to keep in memory so that `tensor` is cheap to read: the source of its
/// views and widening casts, unless strides cannot undo those.
mlir::Value getStoredForm(mlir::Value tensor);

/// The indices that `map` gives for `loops`; nothing if they are not sums of
/// multiples of those.
std::optional<Polynomials> applyMap(mlir::AffineMap map,
                                    llvm::ArrayRef<Polynomial> loops);
/// The loops for which `map` gives `indices`, with 0 for those that it lacks.
/// Its results are distinct loops or 0.
Polynomials invertMap(mlir::AffineMap map, llvm::ArrayRef<Polynomial> indices);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_TENSOROPS_H
