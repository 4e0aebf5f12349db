//===- Shapes.h - The sizes of an op's results ------------------*- C++ -*-===//
//
// Also the gate for ops on tensors: one that passes can be fused. Where the IR
// leaves it undefined that sizes disagree or that a slice is out of bounds, the
// host is made to check.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_SHAPES_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_SHAPES_H

#include "Conversion/LinalgToTile/Tensors.h"

namespace tilegemm::tile {

/// Defines the results of `op` in `tensors`, or says why it cannot be compiled.
mlir::LogicalResult defineResults(mlir::ImplicitLocOpBuilder &b,
                                  Tensors &tensors, mlir::Operation *op);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_SHAPES_H
