//===- Tensors.h - A function's tensors, computed or not --------*- C++ -*-===//
//
// An op on tensors computes nothing where it stands. Its result stays a formula
// until something needs it in memory, and most never are.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_TENSORS_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_TENSORS_H

#include "Conversion/LinalgToTile/Sizes.h"
#include "Conversion/LinalgToTile/TensorOps.h"

namespace tilegemm::tile {

class Tensors {
public:
  explicit Tensors(Sizes &sizes) : sizes(sizes) {}

  /// Adds the result of an op whose operands are known.
  void define(mlir::Value tensor, Polynomials shape);
  /// Adds a tensor that `memref` holds from the start.
  void bind(mlir::Value tensor, mlir::Value memref);
  void setLoops(mlir::linalg::LinalgOp op, Polynomials shape) {
    loops[op] = std::move(shape);
  }

  bool isKnown(mlir::Value tensor) const { return entries.contains(tensor); }
  /// Tensors that are defined later have larger numbers.
  size_t getNumber(mlir::Value tensor) const {
    return entries.at(tensor).number;
  }
  Polynomials getSizes(mlir::Value tensor) const {
    return sizes.update(entries.at(tensor).shape);
  }
  Polynomials getLoops(mlir::linalg::LinalgOp op) const {
    return sizes.update(loops.at(op));
  }
  /// Null if the tensor is still a formula.
  mlir::Value getMemory(mlir::Value tensor) const {
    return progress.memory.lookup(tensor);
  }
  /// The last product that `tensor` is an elementwise function of, if no kernel
  /// has computed that yet.
  mlir::Operation *getPendingProduct(mlir::Value tensor) const;
  /// Whether the formula has grown too long to be part of a longer one.
  bool isTooLong(mlir::Value tensor) const;

  Sizes &sizes;
  /// The scalars that only a kernel can compute, numbered in program order.
  llvm::DenseMap<mlir::Value, size_t> deviceScalars;

  /// What the kernels so far have done. It holds until the end of their region.
  struct Progress {
    llvm::DenseMap<mlir::Value, mlir::Value> memory;
    llvm::DenseSet<mlir::Operation *> products;
  } progress;

private:
  struct Entry {
    size_t number = 0;
    Polynomials shape;
    mlir::Operation *product = nullptr;
    /// The size of the formula, written as a tree.
    int64_t length = 0;
  };
  llvm::DenseMap<mlir::Value, Entry> entries;
  llvm::DenseMap<mlir::Operation *, Polynomials> loops;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_TENSORS_H
