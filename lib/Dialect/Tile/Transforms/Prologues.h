//===- Prologues.h - Elementwise work on a product's operands ---*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_PROLOGUES_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_PROLOGUES_H

#include "Dialect/Tile/IR/Utils.h"

namespace tilegemm::tile {

/// One side of a `tile.gemm`: A (0) or B (1).
struct Factor {
  Factor(GemmOp gemm, int side) : gemm(gemm), side(side) {}

  /// The dimension of its matrices that is K.
  int getKDim() const { return 1 - side; }
  mlir::Type getType() {
    return side == 0 ? gemm.getFactorTypeA() : gemm.getFactorTypeB();
  }
  /// `a`, or each `b`.
  llvm::MutableArrayRef<mlir::OpOperand> getOperands() {
    return gemm->getOpOperands().slice(side,
                                       side == 0 ? 1 : gemm.getB().size());
  }
  mlir::Region &getPrologue() {
    return side == 0 ? gemm.getAPrologue() : gemm.getBPrologue();
  }
  bool hasPrologue() { return !getPrologue().empty(); }
  mlir::MutableOperandRange getInputs() {
    return side == 0 ? gemm.getAInputsMutable() : gemm.getBInputsMutable();
  }
  /// The first operand and the prologue's inputs, in the order of its
  /// arguments.
  llvm::SmallVector<mlir::Value> getSources();

  GemmOp gemm;
  int side;
};

/// Turns D = A B into D^T = B^T A^T, on views of the same memory. There must be
/// a single B.
void transposeProduct(GemmOp gemm);

/// Moves the prologue to a `tile.elementwise` of its own, whose result lies in
/// the workspace and is contiguous along `dim`.
void splitPrologue(Factor factor, int dim);

/// Whether a stride of 0 repeats elements. Threads load what they need of such
/// a matrix themselves, since a tile of it would waste shared memory.
bool isBroadcast(mlir::Value matrix);

/// The uses of loads in the maps that compute `tile`; nothing unless it comes
/// from maps, and those from loads, iotas and fills alone.
std::optional<llvm::SmallVector<mlir::OpOperand *>>
findPrologueLoads(mlir::Value tile);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_PROLOGUES_H
