//===- Lifetimes.h - How far a buffer gets in host code ---------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_HOSTTOLLVM_LIFETIMES_H
#define TILEGEMM_CONVERSION_HOSTTOLLVM_LIFETIMES_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace tilegemm::tile {

/// The uses of every value that may lead to the bytes of `memref`: its views,
/// what branches and loops make of them, their addresses and tensor maps.
llvm::SmallVector<mlir::OpOperand *> getAliasingUses(mlir::Value memref);

/// When the bytes of an intermediate tensor are free again.
struct Lifetime {
  /// The op after which no kernel uses them; null if there is no telling.
  mlir::Operation *end = nullptr;
  /// Whether a loop allocates the next tensor while it still carries the last.
  bool overlapsNext = false;
};

Lifetime findLifetime(mlir::memref::AllocOp alloc);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_HOSTTOLLVM_LIFETIMES_H
