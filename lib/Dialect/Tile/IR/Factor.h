//===- Factor.h - One side of a tile.gemm -----------------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_FACTOR_H
#define TILEGEMM_DIALECT_TILE_IR_FACTOR_H

#include "Dialect/Tile/IR/Packing.h"

namespace tilegemm::tile {

/// A (0) or B (1).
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
  llvm::SmallVector<mlir::Value> getSources() {
    llvm::SmallVector<mlir::Value> sources = {getOperands().front().get()};
    llvm::append_range(sources, mlir::OperandRange(getInputs()));
    return sources;
  }

  /// The type of its levels; null unless it is packed.
  mlir::Type getLevel() {
    return (side == 0 ? gemm.getPackedA() : gemm.getPackedB())
        .value_or(mlir::Type());
  }
  /// The elements along K that one of the operand's stands for.
  int64_t getPacking() { return getLevel() ? getLevelsPerWord(getLevel()) : 1; }
  /// What an element of the prologue's inputs stands for.
  TileShape getRepeat() {
    return toShape(side == 0 ? gemm.getRepeatA() : gemm.getRepeatB());
  }
  bool hasRepeat() { return getRepeat() != TileShape{1, 1}; }
  /// Null if it has no block scales.
  mlir::Value getScale() {
    return side == 0 ? gemm.getAScale() : gemm.getBScale();
  }
  TileShape getScaleBlock() {
    return toShape(side == 0 ? gemm.getScaleBlockA() : gemm.getScaleBlockB());
  }

  GemmOp gemm;
  int side;

private:
  static TileShape toShape(std::optional<llvm::ArrayRef<int64_t>> sizes) {
    return sizes ? TileShape{(*sizes)[0], (*sizes)[1]} : TileShape{1, 1};
  }
};

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_IR_FACTOR_H
