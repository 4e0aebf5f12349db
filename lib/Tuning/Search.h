//===- Search.h - The schedules that the cost model picks -------*- C++ -*-===//

#ifndef TILEGEMM_TUNING_SEARCH_H
#define TILEGEMM_TUNING_SEARCH_H

#include "Tuning/CostModel.h"

namespace tilegemm {

/// The schedules of one product, and which to launch.
struct Variants {
  /// What the host looks at: M, N, or the tiles of the last range's schedule.
  enum class Measure : uint8_t { Rows, Columns, Tiles };

  struct Range {
    /// The largest measure in the range; unused in the last.
    int64_t last = 0;
    size_t schedule = 0;
    /// For the sizes that it was chosen at, if the model covers the kernel.
    std::optional<Cost> cost;
  };

  /// Sizes that have a schedule of their own, whatever range they are in.
  struct Point {
    ProblemSizes sizes{};
    size_t schedule = 0;
  };

  llvm::SmallVector<Schedule, 1> schedules;
  Measure measure = Measure::Tiles;
  /// In increasing order.
  llvm::SmallVector<Range, 1> ranges;
  llvm::SmallVector<Point, 0> points = {};
};

/// Legal schedules with the fields of `given`: one if the sizes are known, and
/// else a few. Or the first rule that the fields break.
llvm::Expected<Variants> chooseVariants(tile::ScheduleAttr given,
                                        const Problem &problem,
                                        const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_SEARCH_H
