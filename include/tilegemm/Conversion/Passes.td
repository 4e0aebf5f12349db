//===- Passes.td - Passes into and out of the tile dialect -*- tablegen -*-===//

#ifndef TILEGEMM_CONVERSION_PASSES_TD
#define TILEGEMM_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

class Tile_Conversion<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::affine::AffineDialect",
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::gpu::GPUDialect", "::mlir::memref::MemRefDialect",
    "::mlir::nvgpu::NVGPUDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect", "::tilegemm::tile::TileDialect"
  ];
}

def RaiseLinalgPass : Tile_Conversion<"tile-raise-linalg"> {
  let summary = "Turn linalg's products into tile.gemm, and tensors into memrefs";
}

def VerifyHostCodePass : Tile_Conversion<"tile-verify-host-code"> {
  let summary = "Reject whatever the rest of the pipeline would not compile";
}

def ExpandMathPass : Tile_Conversion<"tile-expand-math"> {
  let summary = "Turn the scalar ops that a GPU lacks into those that it has";
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect"
  ];
}

def ShareLaunchesPass : Tile_Conversion<"tile-share-launches"> {
  let summary = "Move equal launches into one function, to be compiled once";
}

def ExpandFp8Pass : Tile_Conversion<"tile-expand-fp8"> {
  let summary = "Turn conversions from and to fp8 into integer arithmetic";
}

def DistributeThreadsPass : Tile_Conversion<"tile-distribute-threads"> {
  let summary = "Turn ops on tiles into what each thread does";
}

def StartEarlyPass : Tile_Conversion<"tile-start-early"> {
  let summary = "Prepare a kernel while the one before it ends (optional)";
}

def OutlineKernelsPass : Tile_Conversion<"tile-outline-kernels"> {
  let summary = "Move each launch's body into a gpu.module";
}

def ConvertToNVVMPass : Tile_Conversion<"tile-convert-to-nvvm"> {
  let summary = "Lower kernels to the LLVM and NVVM dialects";
}

def SerializePass : Tile_Conversion<"tile-serialize"> {
  let summary = "Replace the gpu.module with a gpu.binary";
  let options = [
    Option<"format", "format", "::tilegemm::KernelFormat",
           "::tilegemm::KernelFormat::PTX", "What the binary holds",
           [{::llvm::cl::values(
             clEnumValN(::tilegemm::KernelFormat::PTX, "ptx", "PTX"),
             clEnumValN(::tilegemm::KernelFormat::Cubin, "cubin",
                        "Machine code from ptxas"),
             clEnumValN(::tilegemm::KernelFormat::Simulator, "simulator",
                        "NVVM ops as bytecode, for the simulator"))}]>
  ];
}

def LowerHostCodePass : Tile_Conversion<"tile-lower-host-code"> {
  let summary = "Turn functions into entries that call the runtime";
}

#endif // TILEGEMM_CONVERSION_PASSES_TD
