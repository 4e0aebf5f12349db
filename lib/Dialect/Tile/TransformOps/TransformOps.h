//===- TransformOps.h - Ops for the transform dialect -----------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMOPS_TRANSFORMOPS_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMOPS_TRANSFORMOPS_H

#include "mlir/IR/DialectRegistry.h"

namespace tilegemm::tile {

/// Adds `transform.tile.set_schedule` to the transform dialect, should that be
/// loaded.
void registerTransformOps(mlir::DialectRegistry &registry);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMOPS_TRANSFORMOPS_H
