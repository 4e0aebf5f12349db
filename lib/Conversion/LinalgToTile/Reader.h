//===- Reader.h - One element of a tensor, as scalar ops --------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_READER_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_READER_H

#include "Conversion/LinalgToTile/Fusion.h"

namespace tilegemm::tile {

/// What the failed attempts at a plan have taught.
struct Lessons {
  Space space;
  Polynomials rootIndices;
  /// Those of the first product; nothing until one is met.
  std::optional<Polynomials> reductionIndices;
  /// Ops that the kernel cannot take in.
  llvm::DenseSet<mlir::Operation *> excluded;
};

/// Why an attempt ended.
struct Exclude {
  mlir::Operation *op = nullptr;
};
struct ReportedError {};
using Obstacle = std::variant<Need, Space::Split, Exclude, ReportedError>;

/// One attempt at a plan. After an obstacle, every read gives null.
class Reader {
public:
  Reader(Tensors &tensors, Lessons &lessons, mlir::Value root);

  mlir::Value read(mlir::Value tensor, const Polynomials &indices);
  /// The indices in `to` of the element that lies at `indices` in `from`, which
  /// is the same tensor reshaped.
  std::optional<Polynomials> reshape(mlir::Value from, mlir::Value to,
                                     const Polynomials &indices);

  Plan plan;
  /// The elements that depend on a sum, each after its operands.
  llvm::SmallVector<Plan::Element> dependents;
  std::optional<Obstacle> obstacle;

private:
  mlir::Value stop(Obstacle cause);
  bool admit(mlir::Value tensor, const Polynomials &indices);
  bool canPair(mlir::linalg::LinalgOp product) const;
  mlir::Value compute(mlir::Value tensor, const Polynomials &indices);
  mlir::Value load(mlir::Value tensor, mlir::Value memref, Polynomial address);
  mlir::Value readReshape(mlir::Value tensor, const Polynomials &indices);
  mlir::Value readSlice(mlir::tensor::ExtractSliceOp slice,
                        const Polynomials &indices);
  mlir::Value readElementwise(mlir::linalg::LinalgOp op, mlir::Value tensor,
                              const Polynomials &indices);
  mlir::Value readProduct(mlir::linalg::LinalgOp op,
                          const Polynomials &indices);
  mlir::Value readScalar(mlir::Value scalar);
  mlir::Value addInitial(mlir::Value sum, mlir::Value initial, bool isNegated);
  /// Clones the body of `op` for one iteration.
  bool evaluate(mlir::linalg::LinalgOp op, const Polynomials &loops,
                bool isProduct, mlir::IRMapping &mapping);
  void record(const Plan::Element &element, bool isDependent);

  Tensors &tensors;
  Lessons &lessons;
  mlir::Value root;
  Kernel &kernel;
  mlir::ImplicitLocOpBuilder &b;

  struct Known {
    mlir::Value value;
    bool isDependent = false;
  };
  std::map<std::pair<void *, std::vector<Polynomial>>, Known> known;
  mlir::IRMapping scalars;
  /// The products that have been admitted; the first is the root's.
  llvm::SetVector<mlir::Operation *> admitted;
  bool isInFactor = false;
  /// Counts the reads of dependent elements.
  size_t dependentReads = 0;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_READER_H
