//===- Tile.h - The tile dialect --------------------------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_TILE_H
#define TILEGEMM_DIALECT_TILE_IR_TILE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tilegemm/Layout/Fragment.h"
#include "tilegemm/Layout/Swizzle.h"

namespace tilegemm {
llvm::hash_code hash_value(const Fragment &fragment); // NOLINT: LLVM's name.
} // namespace tilegemm

namespace tilegemm::tile {
/// The predicates behind the dialect's type constraints and traits.
bool isElementType(mlir::Type type);
bool isTileType(mlir::Type type);
bool isMatrixType(mlir::Type type);
bool isOffsetsType(mlir::Type type);
bool isLevelType(mlir::Type type);
bool isInLaunch(mlir::Operation *op);
} // namespace tilegemm::tile

#include "tilegemm/Dialect/Tile/IR/TileDialect.h.inc"
#include "tilegemm/Dialect/Tile/IR/TileEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tilegemm/Dialect/Tile/IR/TileAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "tilegemm/Dialect/Tile/IR/TileTypes.h.inc"
#define GET_OP_CLASSES
#include "tilegemm/Dialect/Tile/IR/TileOps.h.inc"

#endif // TILEGEMM_DIALECT_TILE_IR_TILE_H
