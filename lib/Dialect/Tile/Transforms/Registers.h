//===- Registers.h - What tiles cost a thread -------------------*- C++ -*-===//
//
// For the passes that keep tiles in registers while a loop over K runs.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_REGISTERS_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_REGISTERS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilegemm::tile {

/// The registers that a thread needs for `tile`; 0 if it is something else.
int64_t countRegisters(mlir::Value tile);

/// The registers that hold no tile while `loop` runs.
int64_t countSpareRegisters(mlir::scf::ForOp loop);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_REGISTERS_H
