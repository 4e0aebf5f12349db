//===- ControlFlow.h - A kernel's control flow, without tiles ---*- C++ -*-===//
//
// No scalar depends on a tile. So threads that do only a part of a kernel's
// work can follow its loops and branches by themselves.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_CONTROLFLOW_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_CONTROLFLOW_H

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tilegemm::tile {

/// Clones the loops, branches and scalar arithmetic of `block`; what is not
/// needed dies later. Calls `visit` on every other op, with `b` in its place.
void cloneControlFlow(mlir::ImplicitLocOpBuilder &b, mlir::Block &block,
                      mlir::IRMapping &mapping,
                      llvm::function_ref<void(mlir::Operation &)> visit);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_CONTROLFLOW_H
