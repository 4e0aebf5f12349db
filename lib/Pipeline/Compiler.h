//===- Compiler.h - From a file to host code with kernels -------*- C++ -*-===//
//
// The steps that the tools share around the pass pipeline. Every failure is
// reported as a diagnostic of the MLIR context.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PIPELINE_COMPILER_H
#define TILEGEMM_PIPELINE_COMPILER_H

#include "Target/Ptxas.h"

#include "mlir/IR/BuiltinOps.h"
#include "tilegemm/Conversion/Passes.h"
#include "tilegemm/Pipeline/Pipeline.h"

#include <string>
#include <vector>

namespace tilegemm {

struct CompileOptions : PipelineOptions {
  KernelFormat format = KernelFormat::Cubin;
  /// Receives each kernel's schedule and resources, if not null.
  llvm::raw_ostream *explain = nullptr;
};

/// The target whose code runs best on a GPU of this compute capability; empty
/// if the GPU is too old.
std::string getTargetForGPU(int major, int minor);

/// Whether cubins for `target` load on such a GPU. If not, its PTX may still.
bool cubinRunsOn(llvm::StringRef target, int major, int minor);

/// The user's tuning database for this model of GPU; empty if there is none.
std::string findTuning(llvm::StringRef gpu);

/// For the result of findTuning. Since nobody asked for it by name, a damaged
/// one is only warned of.
void useTuningIfSound(llvm::StringRef path, PipelineOptions &options,
                      mlir::MLIRContext *context);

/// Lowers `module`, which may be at any level, until its kernels are in a
/// `gpu.binary`.
mlir::LogicalResult compileKernels(mlir::ModuleOp module,
                                   const CompileOptions &options);

/// What a tool wants to know of a function after it has been compiled.
struct CompiledFunction {
  std::string name;
  /// The symbol of its `void(TileGemmCall *)` entry.
  std::string symbol;
  /// The memref arguments that it writes.
  std::vector<unsigned> writtenArguments;
  /// The rows and columns of a block's tile in its last product; 0 if unknown.
  int64_t tileRows = 0, tileColumns = 0;
};

/// Lowers `module`, which may be at any level, to host code in the LLVM dialect
/// that holds its kernels and calls the runtime.
mlir::FailureOr<std::vector<CompiledFunction>>
compileToHostCode(mlir::ModuleOp module, const CompileOptions &options);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_COMPILER_H
