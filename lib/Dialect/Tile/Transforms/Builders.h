//===- Builders.h - IR that several passes build ----------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_BUILDERS_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_BUILDERS_H

#include "Dialect/Tile/IR/Utils.h"
#include "Dialect/Tile/Transforms/Int.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilegemm::tile {

using ElementFn =
    llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &, mlir::Value)>;

/// The size of a memref's dimension; a negative `dim` counts from the end.
Int getSize(mlir::ImplicitLocOpBuilder &b, mlir::Value memref, int64_t dim);

/// Runs `body` under `condition`, with no `scf.if` when that is a constant.
void buildIf(mlir::ImplicitLocOpBuilder &b, mlir::Value condition,
             llvm::function_ref<void()> body);
/// Builds an `scf.if` with both branches, which return what they yield.
mlir::ValueRange
buildIfElse(mlir::ImplicitLocOpBuilder &b, mlir::Value condition,
            llvm::function_ref<llvm::SmallVector<mlir::Value>()> thenBody,
            llvm::function_ref<llvm::SmallVector<mlir::Value>()> elseBody);
/// Runs `body` in one thread: in a `tile.elect`, unless already inside one.
void buildElected(mlir::ImplicitLocOpBuilder &b,
                  llvm::function_ref<void()> body);

/// Allocates `count` buffers at the start of the launch around `op`.
mlir::Value allocateBuffers(mlir::Operation *op, BufferType type,
                            int64_t count);

mlir::Value buildZeros(mlir::ImplicitLocOpBuilder &b, mlir::Type tileType);
bool isZeros(mlir::Value tile);
/// Maps `tiles` to one tile, with the element that `body` builds from theirs.
mlir::Value buildMap(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange tiles,
                     llvm::function_ref<mlir::Value(mlir::ValueRange)> body);
/// `lhs + rhs`, for integers or floats.
mlir::Value buildAdd(mlir::ImplicitLocOpBuilder &b, mlir::Value lhs,
                     mlir::Value rhs);
/// Adds `tiles`, from the first to the last.
mlir::Value buildSum(mlir::ImplicitLocOpBuilder &b, mlir::ValueRange tiles);
/// Prepares an f32 tile so that tensor cores take its nearest tf32 values.
mlir::Value roundToTF32(mlir::ImplicitLocOpBuilder &b, mlir::Value tile);

/// Moves the tile of a load, store or iota along its rows (0) or columns (1).
/// Other ops stay as they are.
void shiftTile(mlir::Operation *op, int dim, Int::Operand offset);

/// `first`, and the products of its shape right after it that multiply the same
/// A into sums of their own.
llvm::SmallVector<MmaOp> findSiblingProducts(MmaOp first);

/// The result of the loop around `mma` that it accumulates, if nothing else
/// touches that sum.
mlir::OpResult getAccumulatedResult(MmaOp mma);

/// The dimension to treat as contiguous; rows, if the type does not tell.
inline int guessContiguousDim(mlir::Value matrix) {
  return getContiguousDim(llvm::cast<mlir::MemRefType>(matrix.getType()))
      .value_or(1);
}

/// A view of `matrix` with its rows and columns exchanged.
mlir::Value buildTranspose(mlir::ImplicitLocOpBuilder &b, mlir::Value matrix);

/// Allocates a matrix like `matrix` in the workspace, contiguous along `dim`.
/// With `pad`, that dimension is lengthened until the result is aligned.
mlir::Value allocateCopy(mlir::ImplicitLocOpBuilder &b, mlir::Value matrix,
                         int dim, bool pad, mlir::Type elementType);

/// Builds a launch that visits the tiles of `matrix`, and moves `b` into it.
/// Returns the indices of a tile.
mlir::ValueRange buildTileLoop(mlir::ImplicitLocOpBuilder &b,
                               mlir::Value matrix, TileShape shape,
                               ScheduleAttr schedule = nullptr);

/// Gives `tiles` a first dimension, with a step of 1, and returns its index.
mlir::Value addOuterDim(ForTilesOp tiles, mlir::Value bound);

/// Copies `matrix` to the workspace with a kernel of its own, and returns the
/// copy, which is contiguous along `dim`. With `pad`, zeros lengthen that
/// dimension until the copy is aligned. `convert` may change each element.
mlir::Value buildWorkspaceCopy(mlir::ImplicitLocOpBuilder &b,
                               mlir::Value matrix, int dim, bool pad,
                               mlir::Type elementType,
                               ElementFn convert = nullptr);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_BUILDERS_H
