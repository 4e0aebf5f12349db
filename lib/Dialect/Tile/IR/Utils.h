//===- Utils.h - Questions about tile IR ------------------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_UTILS_H
#define TILEGEMM_DIALECT_TILE_IR_UTILS_H

#include "tilegemm/Dialect/Tile/IR/Tile.h"

namespace tilegemm::tile {

constexpr int64_t kWarpThreads = 32;
constexpr int64_t kWarpgroupThreads = 128;
constexpr int64_t kMaxBlockThreads = 1024;
/// The widest access of a thread, and the unit of TMA, ldmatrix and swizzles.
constexpr int64_t kChunkBytes = 16;

/// No matrix has this many rows or columns. Kernels count them in 32 bits, and
/// may overhang by a cluster.
constexpr int64_t kMaxSize = (int64_t{1} << 31) - 8 * kPositionPitch;

/// The bytes in an element of `type`, which may be a tile, buffer or memref.
int64_t getElementBytes(mlir::Type type);
inline int64_t getChunkElements(mlir::Type type) {
  return kChunkBytes / getElementBytes(type);
}
/// These two take a tile or a buffer.
mlir::Type getTileElementType(mlir::Type type);
TileShape getTileShape(mlir::Type type);

/// The fragment of a tile that has one.
Fragment getFragment(mlir::Type type);
/// A tile of `elementType` that is spread as `fragment` says.
mlir::RankedTensorType getTileType(const Fragment &fragment,
                                   mlir::Type elementType);

/// The type in which products of `a` and `b` are summed; null if the two cannot
/// be multiplied.
mlir::Type getSumType(mlir::Type a, mlir::Type b);

/// The memref dimension that holds a matrix's rows (0) or columns (1).
inline int64_t getMemRefDim(mlir::Value matrix, int dim) {
  return llvm::cast<mlir::MemRefType>(matrix.getType()).getRank() - 2 + dim;
}
/// Whether the type says that a matrix's columns (0) or rows (1) are
/// contiguous.
std::optional<int> getContiguousDim(mlir::MemRefType type);
/// The dimension along which `matrix` is known to be aligned.
std::optional<int> getAlignedDim(mlir::Value matrix);
/// The same, if the tile at `indices` is also known to start on a chunk.
std::optional<int> getAlignedDim(mlir::Value matrix, mlir::ValueRange indices);
/// The largest power of two that divides `size` and is known to divide `index`.
int64_t getCommonDivisor(mlir::Value index, int64_t size);
/// Whether `index` is the one that a `tile.for_tiles` counts from a group's
/// start.
bool startsWithGroup(mlir::Value index);
/// The memref of which `matrix` is a view.
mlir::Value getRootMemRef(mlir::Value matrix);

/// The threads of a block that run an op together.
struct ThreadGroup {
  int64_t first = 0, count = 0;
  /// So many such groups follow each other, and run the op independently.
  int64_t teams = 1;

  int64_t end() const { return first + count * teams; }
};
/// The threads of the role that is or holds `op`, or else of the whole block.
ThreadGroup getThreadGroup(mlir::Operation *op);

/// For each block of the cluster, the mask of the blocks that differ from it
/// only along `dims`. Blocks are numbered with M fastest.
llvm::SmallVector<int64_t> getPeerMasks(TileShape cluster,
                                        llvm::ArrayRef<int64_t> dims);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_IR_UTILS_H
