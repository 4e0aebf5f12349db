//===- Prologues.h - Elementwise work on a product's operands ---*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_PROLOGUES_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_PROLOGUES_H

#include "Dialect/Tile/IR/Factor.h"

namespace tilegemm::tile {

/// Turns D = A B into D^T = B^T A^T, on views of the same memory. There must be
/// a single B.
void transposeProduct(GemmOp gemm);

/// Whether a `tile.elementwise` could read the prologue's matrices.
inline bool canSplitPrologue(Factor factor) {
  return !factor.getLevel() && !factor.hasRepeat();
}

/// Moves the prologue to a `tile.elementwise` of its own, whose result lies in
/// the workspace and is contiguous along `dim`.
void splitPrologue(Factor factor, int dim);

/// Whether a stride of 0 repeats elements. Threads load what they need of such
/// a matrix themselves, since a tile of it would waste shared memory.
bool isBroadcast(mlir::Value matrix);

/// The uses of loads in the maps that compute `tile`; nothing unless it comes
/// from maps and unpacking, and those from loads, repeats, iotas and fills
/// alone.
std::optional<llvm::SmallVector<mlir::OpOperand *>>
findPrologueLoads(mlir::Value tile);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_PROLOGUES_H
