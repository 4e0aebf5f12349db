//===- Storing.h - Bringing tensors into memory -----------------*- C++ -*-===//
//
// Builds the kernels that a tensor needs, and those that they need, at the
// insertion point. A list of needs stands in for recursion, since a function
// may have thousands of layers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_STORING_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_STORING_H

#include "Conversion/LinalgToTile/Fusion.h"

#include "mlir/IR/SymbolTable.h"

namespace tilegemm::tile {

/// The module's constants, one global for each distinct value.
class Constants {
public:
  explicit Constants(mlir::SymbolTable &symbols) : symbols(symbols) {}

  mlir::FailureOr<mlir::Value> get(mlir::ImplicitLocOpBuilder &b,
                                   mlir::arith::ConstantOp constant);

private:
  mlir::SymbolTable &symbols;
  llvm::DenseMap<mlir::Attribute, mlir::memref::GlobalOp> globals;
};

class Storing {
public:
  Storing(mlir::ImplicitLocOpBuilder &b, Tensors &tensors, Constants &constants)
      : b(b), tensors(tensors), constants(constants) {}

  mlir::LogicalResult satisfy(const Need &need) { return run({need}); }
  /// Writes `tensor` to `memref`, which has its shape, on behalf of `use`.
  mlir::LogicalResult write(mlir::Value tensor, mlir::Value memref,
                            mlir::OpOperand *use);
  /// A new memref in the workspace that can hold `tensor`.
  mlir::FailureOr<mlir::Value> allocate(mlir::Value tensor);

  /// How many have been built.
  unsigned kernels = 0;

private:
  struct Task {
    Need need;
    /// If not null, the place for the tensor, which is then no new memref.
    mlir::Value memref = nullptr;
    Strided window = {};
    mlir::OpOperand *use = nullptr;
  };

  mlir::LogicalResult run(Task first);
  bool isDone(const Task &task) const;
  mlir::LogicalResult assemble(mlir::tensor::InsertSliceOp last);
  mlir::LogicalResult build(const Task &task, Plan &plan);

  mlir::ImplicitLocOpBuilder &b;
  Tensors &tensors;
  Constants &constants;
  llvm::SmallVector<Task, 0> tasks;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_STORING_H
