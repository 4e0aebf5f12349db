//===- LoopLowering.h - Linalg as loops on the CPU --------------*- C++ -*-===//
//
// Upstream's bufferisation and lowering, with none of our compiler's passes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_LOOPLOWERING_H
#define TILEGEMM_EXECUTION_LOOPLOWERING_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::exec {

/// What lowered code calls for fp8, which LLVM cannot convert:
/// `f64 decode(i32 type, i32 bits)` and `i32 encode(i32 type, f64 value)`.
inline constexpr llvm::StringLiteral kDecodeSymbol = "tilegemm_decode_float8";
inline constexpr llvm::StringLiteral kEncodeSymbol = "tilegemm_encode_float8";

/// Lowers `module` to the LLVM dialect. Tensors become compact memrefs, sums of
/// narrow floats are kept in f32, and memory comes from MLIR's generic
/// allocation functions.
mlir::LogicalResult lowerToLoops(mlir::ModuleOp module);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_LOOPLOWERING_H
