//===- RelaxBarriers.h - A cheaper start for a cluster ----------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_RELAXBARRIERS_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_RELAXBARRIERS_H

#include "tilegemm/Dialect/Tile/IR/Tile.h"

namespace tilegemm::tile {

/// Relaxes the cluster barriers before which threads only initialise mbarriers.
/// `launch` holds code for threads.
void relaxFirstClusterBarriers(LaunchOp launch);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_RELAXBARRIERS_H
