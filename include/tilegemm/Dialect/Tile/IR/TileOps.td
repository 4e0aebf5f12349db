//===- TileOps.td - Every op of the dialect ----------------*- tablegen -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_TILEOPS_TD
#define TILEGEMM_DIALECT_TILE_IR_TILEOPS_TD

include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilegemm/Dialect/Tile/IR/TileTypes.td"

include "tilegemm/Dialect/Tile/IR/ProblemLevel.td"
include "tilegemm/Dialect/Tile/IR/TileLevel.td"
include "tilegemm/Dialect/Tile/IR/PipelineLevel.td"
include "tilegemm/Dialect/Tile/IR/ThreadLevel.td"
include "tilegemm/Dialect/Tile/IR/Joins.td"
include "tilegemm/Dialect/Tile/IR/HostLevel.td"

#endif // TILEGEMM_DIALECT_TILE_IR_TILEOPS_TD
