//===- Prefetch.h - Load scales some iterations ahead -----------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_PREFETCH_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_PREFETCH_H

#include "Dialect/Tile/IR/Utils.h"

namespace tilegemm::tile {

/// So many lanes take turns to load an element that they all need.
constexpr int64_t kSharingLanes = 4;

/// Each aligned set of kSharingLanes lanes that lie `spacing` apart must `load`
/// the same element, and that must be harmless past the end of the loop.
void markForPrefetch(mlir::Operation *load, int64_t spacing);

/// Moves the marked loads into earlier iterations, and removes the marks.
void prefetchMarkedLoads(LaunchOp launch);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_PREFETCH_H
