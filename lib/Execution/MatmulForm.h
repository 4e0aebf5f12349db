//===- MatmulForm.h - A function that is one matmul -------------*- C++ -*-===//
//
// Says which elements of its tensors such a function multiplies and writes:
// enough for a reference, or for cuBLASLt, to do the same.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_MATMULFORM_H
#define TILEGEMM_EXECUTION_MATMULFORM_H

#include "Execution/HostTensor.h"

#include <array>
#include <optional>

namespace tilegemm::exec {

enum Loop { LoopBatch, LoopM, LoopN, LoopK };
using PerLoop = std::array<int64_t, 4>;

/// The element at (batch, m, n, k) lies at `offset` plus each index times its
/// stride.
struct MatrixView {
  int64_t offset = 0;
  PerLoop strides = {};

  int64_t at(int64_t batch, int64_t m, int64_t n) const {
    return offset + batch * strides[LoopBatch] + m * strides[LoopM] +
           n * strides[LoopN];
  }
};

/// A window of one of the function's tensors, and the loops that index it.
struct MatmulOperand {
  /// Counts the arguments, and then the results.
  unsigned tensor = 0;

  /// One for each dimension of the tensor.
  struct Axis {
    int64_t start = 0, step = 1;
    /// Absent for the whole dimension.
    std::optional<int64_t> size;
    /// Absent where the window drops the dimension.
    std::optional<Loop> loop;
  };
  llvm::SmallVector<Axis, 3> axes;

  /// Where the window lies in a tensor with these strides.
  MatrixView locate(llvm::ArrayRef<int64_t> strides) const {
    MatrixView view;
    for (size_t d = 0; d < axes.size(); ++d) {
      view.offset += axes[d].start * strides[d];
      if (axes[d].loop)
        view.strides[*axes[d].loop] += axes[d].step * strides[d];
    }
    return view;
  }
};

/// result = (addend or fill) + a * b, rounded once.
struct MatmulForm {
  MatmulOperand a, b, result;
  std::optional<MatmulOperand> addend;
  double fill = 0;
  bool isUnsigned = false;

  /// The length of each loop. `tensors` holds the arguments and the results.
  PerLoop getSizes(llvm::ArrayRef<Placement> tensors) const {
    PerLoop sizes = {1, 1, 1, 1};
    for (const MatmulOperand *operand : {&result, &a, &b})
      for (size_t d = 0; d < operand->axes.size(); ++d)
        if (const MatmulOperand::Axis &axis = operand->axes[d]; axis.loop)
          sizes[*axis.loop] =
              axis.size.value_or(tensors[operand->tensor].shape[d]);
    return sizes;
  }
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_MATMULFORM_H
