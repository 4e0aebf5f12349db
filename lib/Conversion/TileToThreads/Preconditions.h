//===- Preconditions.h - What threads can carry out -------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_PRECONDITIONS_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_PRECONDITIONS_H

#include "Dialect/Tile/IR/Utils.h"
#include "Target/Target.h"

namespace tilegemm::tile {

/// Checks what no single op's verifier can: that the launch has been through
/// every required pass, and suits its threads and the target. A user may have
/// written it at the pipeline level.
mlir::LogicalResult verifyReadyForThreads(LaunchOp launch,
                                          const Target &target);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_PRECONDITIONS_H
