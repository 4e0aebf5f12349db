//===- Factor.cpp - An operand of the reference matmul --------------------===//
//
// The loops that the time of a large check goes into.
//
//===----------------------------------------------------------------------===//

#include "Execution/Factor.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <numeric>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

double exec::dot(ArrayRef<double> a, ArrayRef<double> b) {
  // Independent sums let the compiler use vectors without reassociating.
  constexpr size_t kLanes = 8;
  double sums[kLanes] = {};
  const double *x = a.data(), *y = b.data();
  size_t k = 0;
  for (; k + kLanes <= a.size(); k += kLanes)
    for (size_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += x[k + lane] * y[k + lane];
  return std::inner_product(x + k, x + a.size(), y + k,
                            std::accumulate(sums, sums + kLanes, 0.0));
}

Factor::Factor(int64_t batches, int64_t rows, int64_t depth)
    : batches(batches), rows(rows), depth(depth),
      values(std::make_unique_for_overwrite<double[]>(batches * rows * depth)),
      norms(batches * rows) {}

Factor::Factor(const HostTensor &tensor, const MatrixView &view, PerLoop sizes,
               Loop rowLoop, bool isUnsigned)
    : Factor(view.strides[LoopBatch] == 0 ? 1 : sizes[LoopBatch],
             sizes[rowLoop], sizes[LoopK]) {
  // Blocks keep the cache lines of a transposed operand for all their rows.
  constexpr int64_t kBlock = 64;
  parallelForRanges(batches * rows, kBlock, [&](int64_t begin, int64_t end) {
    for (int64_t k = 0; k < depth; k += kBlock) {
      for (int64_t i = begin; i < end; ++i) {
        int64_t first = view.offset + i / rows * view.strides[LoopBatch] +
                        i % rows * view.strides[rowLoop] +
                        k * view.strides[LoopK];
        decode(tensor.getType(), tensor.data(first), view.strides[LoopK],
               &values[i * depth + k], std::min(kBlock, depth - k), isUnsigned);
      }
    }
    for (int64_t i = begin; i < end; ++i) {
      ArrayRef<double> row = getRow(i / rows, i % rows);
      norms[i] = std::sqrt(dot(row, row));
    }
  });
}

Factor Factor::fold(ArrayRef<double> signs, int64_t length) const {
  Factor folded(batches, divideCeil(rows, length), depth);
  parallelForRanges(batches * folded.rows, 1, [&](int64_t index, int64_t) {
    double *sum = folded.values.get() + index * depth;
    std::fill_n(sum, depth, 0.0);
    int64_t first = index % folded.rows * length;
    for (int64_t row = first; row < std::min(rows, first + length); ++row) {
      const double *term = getRow(index / folded.rows, row).data();
      double sign = signs[row];
      for (int64_t k = 0; k < depth; ++k)
        sum[k] += sign * term[k];
    }
  });
  return folded;
}
