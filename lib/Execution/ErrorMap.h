//===- ErrorMap.h - Where a result is wrong ---------------------*- C++ -*-===//
//
// Collects wrong elements, and sums them up by tile, row and column, since the
// pattern is what points at the fault.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_ERRORMAP_H
#define TILEGEMM_EXECUTION_ERRORMAP_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace tilegemm::exec {

/// The tile of a block; 0 if unknown.
struct TileSize {
  int64_t rows = 0, columns = 0;
};

class ErrorMap {
public:
  ErrorMap(int64_t batches, int64_t rows, int64_t columns);

  /// Any thread may mark any element, also more than once.
  void mark(int64_t batch, int64_t row, int64_t column);
  int64_t count() const { return numWrong; }

  struct Element {
    double observed;
    /// Absent if it was not computed.
    std::optional<double> expected;
  };
  /// Both take a batch, a row and a column.
  using Lookup = llvm::function_ref<Element(int64_t, int64_t, int64_t)>;
  using Predicate = llvm::function_ref<bool(int64_t, int64_t, int64_t)>;

  /// Some lines on the marked elements; empty if there are none.
  std::string describe(TileSize tile, Lookup lookup, Predicate isPoison) const;

private:
  int64_t batches, rows, columns;
  /// From calloc, so that a right result touches none of it.
  std::unique_ptr<uint8_t[], decltype(&std::free)> isWrong;
  std::atomic<int64_t> numWrong = 0;
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_ERRORMAP_H
