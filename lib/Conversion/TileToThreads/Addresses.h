//===- Addresses.h - Where a thread finds an element ------------*- C++ -*-===//
//
// Both classes take a layout from threads to positions in a tile, and give the
// address of the element that lies a constant position further on.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_ADDRESSES_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_ADDRESSES_H

#include "Conversion/TileToThreads/ThreadBuilder.h"

namespace tilegemm::tile {

/// The address of an element of a memref of rank 1.
mlir::Value getAddress(ThreadBuilder &b, mlir::Value memref, mlir::Value index);

class GlobalAddresses {
public:
  /// For the tile at `indices` in `matrix`.
  GlobalAddresses(ThreadBuilder &b, mlir::Value matrix,
                  mlir::ValueRange indices, const Layout &threads);

  /// Takes the matrix to have no more than `end` rows (0) or columns (1).
  void endAt(mlir::Value end, int dim) {
    sizes[dim] = Int(b, sizes[dim]).min(end);
  }

  mlir::Value get(int64_t position);
  /// Whether that element lies inside the matrix.
  Int isInside(int64_t position);
  /// The same for its row (0) or column (1) alone.
  Int isInside(int64_t position, int dim);
  /// Whether the matrix has the tile's batch, and any rows (0) or columns (1).
  Int hasBatch() { return {b, batchIsInside}; }
  Int hasAny(int dim) { return Int(b, sizes[dim]).equals(0).equals(0); }

private:
  ThreadBuilder &b;
  mlir::Value origin, batchIsInside;
  /// By dimension: the thread's first coordinate and the size as i32, and the
  /// stride in bytes as i64.
  std::array<mlir::Value, 2> first, sizes, strides;
};

class SharedAddresses {
public:
  SharedAddresses(ThreadBuilder &b, mlir::Value buffer, BufferType type,
                  const Layout &threads);

  mlir::Value get(int64_t position);

private:
  /// The swizzled offset for one thread, and as code for all of them.
  int64_t getOffset(int64_t thread, int64_t position) const;
  mlir::Value getExact(int64_t position);

  ThreadBuilder &b;
  mlir::Value buffer;
  BufferType type;
  Layout threads, bytes;
  llvm::DenseMap<int64_t, mlir::Value> known;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_ADDRESSES_H
