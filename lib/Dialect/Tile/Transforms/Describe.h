//===- Describe.h - A product, as schedules and tuners see it ---*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_DESCRIBE_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_DESCRIBE_H

#include "Tuning/Legality.h"

namespace tilegemm::tile {

Problem describe(GemmOp gemm);
Problem::Matrix describeMatrix(mlir::Value matrix);
/// The matrices among `sources` whose tiles pass through the ring.
Problem::Matrices describePrologue(llvm::ArrayRef<mlir::Value> sources);

/// Whether `op` is beyond the units that add and multiply.
bool isSpecialFunction(mlir::Operation &op);
/// About the instructions that a thread spends on an element in `region`.
int64_t estimateInstructions(mlir::Region &region);

/// Whether the type leaves it to the launch which dimension is contiguous.
bool hasOpenLayout(mlir::Value matrix);

/// The fields that follow for `gemm` where none is given: operands that may lie
/// either way are not swapped.
ScheduleAttr getImpliedFields(GemmOp gemm);

/// The key of `gemm` in a tuning database, such as
/// "a=bf16:k b=bf16:k out=bf16:n epilogue=truncf". Users store it, so it must
/// stay as it is.
std::string nameProduct(GemmOp gemm);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_DESCRIBE_H
