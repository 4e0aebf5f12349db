//===- Passes.td - Passes within the tile dialect ----------*- tablegen -*-===//
//
// In the order of the pipeline. Each leaves alone what it has already done, or
// what is past its level, so the pipeline can start from the output of any.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_PASSES_TD
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tile_Pass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::tilegemm::tile::TileDialect"
  ];
}

def FitToTargetPass : Tile_Pass<"tile-fit-to-target"> {
  let summary = "Record the target, and widen operands that it cannot multiply";
  let options = [
    Option<"target", "target", "std::string", "",
           "The GPU, such as sm_90a; by default the module's 'tile.target'">,
    Option<"tf32", "tf32", "bool", "false",
           "Let f32 products round their operands to tf32">,
    Option<"fastAccumulation", "fast-accumulation", "bool", "false",
           "Let fp8 products keep their sums in the tensor cores">
  ];
}

def SelectSchedulePass : Tile_Pass<"tile-select-schedule"> {
  let summary = "Complete each product's schedule, and check it";
  let options = [
    Option<"schedule", "schedule", "std::string", "",
           "Fields that replace those in the IR, such as 'stages = 3'">,
    Option<"tuning", "tuning", "std::string", "",
           "A tuning database, for the products that have no fields given">,
    Option<"batchInvariant", "batch-invariant", "bool", "false",
           "Add each sum in an order that no size but K decides">
  ];
}

def CreateLoopsPass : Tile_Pass<"tile-create-loops"> {
  let summary = "Turn each tile.gemm and tile.elementwise into a kernel on tiles";
}

def PrepareOperandsPass : Tile_Pass<"tile-prepare-operands"> {
  let summary = "Check for overlap, and give kernels aligned matrices";
}

def SimplifyBroadcastsPass : Tile_Pass<"tile-simplify-broadcasts"> {
  let summary = "Load a bias without masking the rows that repeat it (optional)";
}

def SplitLaunchPass : Tile_Pass<"tile-split-launch"> {
  let summary = "Add the parts of a deep split in a second kernel (optional)";
}

def DistributeWorkPass : Tile_Pass<"tile-distribute-work"> {
  let summary = "Hand the tiles to clusters and blocks";
}

def PromoteToSharedPass : Tile_Pass<"tile-promote-to-shared"> {
  let summary = "Choose instructions, and put their operands in shared memory";
}

def MulticastPass : Tile_Pass<"tile-multicast"> {
  let summary = "Fetch once what several blocks of a cluster need (optional)";
}

def AssignLayoutsPass : Tile_Pass<"tile-assign-layouts"> {
  let summary = "Spread each tile over the threads";
}

def ScatterJoinsPass : Tile_Pass<"tile-scatter-joins"> {
  let summary = "Let the blocks that share a sum each finish some of its columns";
}

def SubtileEpiloguePass : Tile_Pass<"tile-subtile-epilogue"> {
  let summary = "Finish and store a tile a part at a time (optional)";
}

def StageStoresPass : Tile_Pass<"tile-stage-stores"> {
  let summary = "Store through shared memory, with TMA or coalesced (optional)";
}

def LowerConversionsPass : Tile_Pass<"tile-lower-conversions"> {
  let summary = "Change layouts through shared memory";
}

def LoadFragmentsPass : Tile_Pass<"tile-load-fragments"> {
  let summary = "Read operands into registers, one instruction deep at a time";
}

def MergeMmaPass : Tile_Pass<"tile-merge-mma"> {
  let summary = "Let one wide wgmma do two products that share A (optional)";
}

def FitSwizzlesPass : Tile_Pass<"tile-fit-swizzles"> {
  let summary = "Swizzle buffers to suit the threads that use them (optional)";
}

def FormRingsPass : Tile_Pass<"tile-form-rings"> {
  let summary = "Turn fetches into asynchronous copies through a ring";
}

def HintEvictionPass : Tile_Pass<"tile-hint-eviction"> {
  let summary = "Tell L2 which copies to forget first (optional)";
}

def SpecializeWarpsPass : Tile_Pass<"tile-specialize-warps"> {
  let summary = "Move the copies to a warpgroup of their own (optional)";
}

def FormTeamsPass : Tile_Pass<"tile-form-teams"> {
  let summary = "Let two teams take alternate tiles, in ping-pong (optional)";
}

def LowerJoinsPass : Tile_Pass<"tile-lower-joins"> {
  let summary = "Exchange partial sums through shared or device memory";
}

def HoistLoadsPass : Tile_Pass<"tile-hoist-loads"> {
  let summary = "Start the epilogue's loads as early as registers allow (optional)";
}

def PipelineLoopsPass : Tile_Pass<"tile-pipeline-loops"> {
  let summary = "Copy tiles some iterations before they are used (optional)";
}

def OverlapMmaPass : Tile_Pass<"tile-overlap-mma"> {
  let summary = "Keep multiplying while the next slot is awaited (optional)";
}

def SubtileProductsPass : Tile_Pass<"tile-subtile-products"> {
  let summary = "Form and add partial sums some rows at a time (optional)";
}

def DeferStoresPass : Tile_Pass<"tile-defer-stores"> {
  let summary = "Store a tile while the next one is multiplied (optional)";
}

def LowerRingsPass : Tile_Pass<"tile-lower-rings"> {
  let summary = "Turn rings into buffers, cursors and barriers";
}

def AllocateSharedPass : Tile_Pass<"tile-allocate-shared"> {
  let summary = "Place buffers and barriers in shared memory";
}

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_PASSES_TD
