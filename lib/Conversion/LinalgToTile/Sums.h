//===- Sums.h - Factors that tensor cores can multiply ----------*- C++ -*-===//
//
// The IR multiplies in the type of its result. Casts that keep every value are
// dropped, so that the product runs in the operands' own type, and zero points
// become corrections, so that it stays in int8:
//
//   sum (a - x)(b - y)  =  sum ab  -  y sum a  -  x sum b  +  K x y
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_SUMS_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_SUMS_H

#include "Conversion/LinalgToTile/Kernel.h"

namespace tilegemm::tile {

/// Extends or truncates between two floats, or between two signed integers.
mlir::Value resize(mlir::ImplicitLocOpBuilder &b, mlir::Value value,
                   mlir::Type type);

/// The sum of `lhs * rhs` over `reductions`, in the type that tile.gemm keeps.
/// Fails with an error if no instruction multiplies such factors. Gives null if
/// the sum does not share a factor with the kernel's others.
mlir::FailureOr<mlir::Value> addSum(Kernel &kernel, const Axes &reductions,
                                    mlir::Value lhs, mlir::Value rhs);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_SUMS_H
