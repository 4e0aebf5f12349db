//===- Normalize.h - Fewer ways to say the same -----------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_NORMALIZE_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_NORMALIZE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::tile {

/// Inlines calls, and drops the private functions and globals that then have no
/// use. Rewrites ops that upstream can express in linalg, tensor and arith.
mlir::LogicalResult normalize(mlir::ModuleOp module);

/// Erases the host's ops that have no effect and no use.
void eraseDeadOps(mlir::func::FuncOp func);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_NORMALIZE_H
