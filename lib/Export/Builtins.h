//===- Builtins.h - What the C compiler's library may lack ------*- C++ -*-===//

#ifndef TILEGEMM_EXPORT_BUILTINS_H
#define TILEGEMM_EXPORT_BUILTINS_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm {

/// Gives host code its own copies of the functions that LLVM calls to round to
/// bf16, which libgcc has only from version 13.
mlir::LogicalResult defineBuiltins(mlir::ModuleOp code);

} // namespace tilegemm

#endif // TILEGEMM_EXPORT_BUILTINS_H
