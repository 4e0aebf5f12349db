//===- Wgmma.h - Hopper's warpgroup product ---------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_WGMMA_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_WGMMA_H

#include "Conversion/TileToThreads/ThreadBuilder.h"
#include "Target/Instruction.h"

namespace tilegemm::tile {

/// Issues one group of wgmma for `op`. `lhs` is a buffer or a tile's registers,
/// and `rhs` a buffer. Waits for the group unless `op` is asynchronous.
llvm::SmallVector<mlir::Value> buildWgmma(ThreadBuilder &b, MmaOp op,
                                          const Instruction &instruction,
                                          mlir::ValueRange lhs, mlir::Value rhs,
                                          mlir::ValueRange sums);

/// Ties `sums` to the wait that was just built.
llvm::SmallVector<mlir::Value> pin(ThreadBuilder &b, mlir::ValueRange sums);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_WGMMA_H
