//===- Factor.h - An operand of the reference matmul ------------*- C++ -*-===//
//
// Holds an operand as rows of doubles along K, so that each element of the
// product is a dot product of two rows.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_FACTOR_H
#define TILEGEMM_EXECUTION_FACTOR_H

#include "Execution/MatmulForm.h"

#include <vector>

namespace tilegemm::exec {

class Factor {
public:
  /// Gathers A, with `rowLoop` M, or B, with `rowLoop` N.
  Factor(const HostTensor &tensor, const MatrixView &view, PerLoop sizes,
         Loop rowLoop, bool isUnsigned);

  llvm::ArrayRef<double> getRow(int64_t batch, int64_t row) const {
    return {values.get() + flatten(batch, row) * depth, size_t(depth)};
  }
  double getNorm(int64_t batch, int64_t row) const {
    return norms[flatten(batch, row)];
  }

  /// Adds up every `length` consecutive rows, each times its sign.
  Factor fold(llvm::ArrayRef<double> signs, int64_t length) const;

private:
  Factor(int64_t batches, int64_t rows, int64_t depth);

  int64_t flatten(int64_t batch, int64_t row) const {
    return (batches == 1 ? 0 : batch) * rows + row;
  }

  /// An operand that all batches share is held once.
  int64_t batches, rows, depth;
  std::unique_ptr<double[]> values;
  std::vector<double> norms;
};

double dot(llvm::ArrayRef<double> a, llvm::ArrayRef<double> b);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_FACTOR_H
