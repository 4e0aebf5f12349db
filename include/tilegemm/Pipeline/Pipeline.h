//===- Pipeline.h - From linalg to PTX --------------------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_PIPELINE_H
#define TILEGEMM_PIPELINE_PIPELINE_H

#include "mlir/Pass/PassManager.h"
#include "tilegemm/Conversion/Passes.h"

namespace tilegemm {

struct PipelineOptions {
  /// Such as "sm_90a". Empty takes the module's `tile.target`.
  std::string target;
  /// Schedule fields, such as "block = [128, 192, 64], stages = 4".
  std::string schedule;
  /// Optional passes to leave out, by flag name.
  std::vector<std::string> skip;
  /// Lets f32 products round their operands to tf32.
  bool tf32 = false;
  /// The file of a tuning database, or empty for none.
  std::string tuning;
  /// Gives a row of a product the same bits whatever rows are beside it.
  bool batchInvariant = false;
  /// Lets fp8 products keep their sums in the tensor cores.
  bool fastAccumulation = false;
};

/// Adds the passes that take a module at any level to kernels in the LLVM and
/// NVVM dialects, inside a `gpu.module`.
void buildGemmToNVVMPipeline(mlir::OpPassManager &passes,
                             const PipelineOptions &options);

/// The same, and on to PTX in a `gpu.binary`.
void buildGemmToPTXPipeline(mlir::OpPassManager &passes,
                            const PipelineOptions &options);

/// For a host's module: compiles the functions that have `tile.compile`, and
/// leaves all else alone. They keep their signatures, and call the function of
/// Invoke.h.
std::unique_ptr<mlir::Pass>
createCompileMarkedPass(const PipelineOptions &options,
                        KernelFormat format = KernelFormat::PTX);

/// Adds the dialects that the pipelines read and write, and our op of the
/// transform dialect.
void registerDialects(mlir::DialectRegistry &registry);

/// Gives every pass its flag, and adds `gemm-to-nvvm` and `gemm-to-ptx`.
void registerPasses();

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_PIPELINE_H
