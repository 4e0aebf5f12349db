//===- Fusion.h - What one kernel can compute -------------------*- C++ -*-===//
//
// A kernel is planned from the tensor that it must store, the root, by asking
// for the element at symbolic indices. A view passes other indices to its
// source, an elementwise op asks for its operands, and memory answers with a
// load. A product answers with a sum, whose factors are asked for in turn. So
// prologues, epilogues, transposes and gated pairs need no patterns.
//
// A product is computed once. Whatever else depends on its sums is therefore
// computed here too, or is stored for later.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_FUSION_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_FUSION_H

#include "Conversion/LinalgToTile/Kernel.h"
#include "Conversion/LinalgToTile/Tensors.h"

namespace tilegemm::tile {

/// Work that earlier kernels must do.
struct Need {
  enum Kind : uint8_t {
    /// The tensor is in memory.
    Stored,
    /// It can be read without computing a product.
    Settled
  };
  Kind kind = Stored;
  mlir::Value tensor;
  /// Completes "is kept in memory, since"; empty if that needs no remark.
  llvm::StringRef reason;
};

struct Plan {
  /// One element of a tensor.
  struct Element {
    mlir::Value tensor;
    Polynomials indices;
    mlir::Value value;
  };

  Space space;
  /// Complete but for its outputs.
  std::unique_ptr<Kernel> kernel;
  /// What to store. The first is the root.
  llvm::SmallVector<Element, 1> results;
  llvm::SetVector<mlir::Operation *> products;
  /// The other ops, by whether they work on factors.
  llvm::SetVector<mlir::Operation *> prologue, epilogue;
  /// Whether the root has uses that only memory can serve.
  bool rootEscapes = false;
};

/// Plans the kernel that stores `root`, or names what must come first. The
/// kernel will be in `scope`, and itself serves `use`, which may be null.
mlir::FailureOr<std::variant<Plan, Need>> planKernel(Tensors &tensors,
                                                     mlir::Value root,
                                                     mlir::OpOperand *use,
                                                     mlir::Block *scope);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_FUSION_H
