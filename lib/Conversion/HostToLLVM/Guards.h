//===- Guards.h - Host code that cannot trap or hang ------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_HOSTTOLLVM_GUARDS_H
#define TILEGEMM_CONVERSION_HOSTTOLLVM_GUARDS_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::tile {

/// Makes a bad divisor or step of a loop fail the call, not the process.
void guardArithmetic(mlir::ModuleOp module);

/// Turns each `tile.require_aligned` into a `cf.assert`.
void assertAlignment(mlir::ModuleOp module);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_HOSTTOLLVM_GUARDS_H
