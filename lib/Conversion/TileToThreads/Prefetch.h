//===- Prefetch.h - Load scales an iteration ahead --------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_PREFETCH_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_PREFETCH_H

#include "Dialect/Tile/IR/Utils.h"

namespace tilegemm::tile {

/// `load` must be harmless in an iteration past the end of its loop.
void markForPrefetch(mlir::Operation *load);

/// Moves the marked loads into the iteration before, and removes the marks.
void prefetchMarkedLoads(LaunchOp launch);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_PREFETCH_H
