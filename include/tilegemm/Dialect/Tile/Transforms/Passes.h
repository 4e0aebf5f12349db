//===- Passes.h - Passes within the tile dialect ----------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_PASSES_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tilegemm::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_PASSES_H
