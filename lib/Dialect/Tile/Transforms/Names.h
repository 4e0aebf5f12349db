//===- Names.h - Matrices in messages to the caller -------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_NAMES_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_NAMES_H

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilegemm::tile {

/// The name by which the caller knows `matrix`.
inline std::string describeMatrix(mlir::Value matrix) {
  auto argument = llvm::dyn_cast<mlir::BlockArgument>(getRootMemRef(matrix));
  if (argument &&
      llvm::isa<mlir::func::FuncOp>(argument.getOwner()->getParentOp()))
    return "argument " + std::to_string(argument.getArgNumber());
  return "a computed tensor";
}

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_NAMES_H
