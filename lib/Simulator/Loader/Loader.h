//===- Loader.h - From a kernel image to a program --------------*- C++ -*-===//
//
// The steps of loading, in the order they run: track accumulators, replace GPU
// instructions with calls to their models, and compile what is left for the
// host.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_LOADER_LOADER_H
#define TILEGEMM_SIMULATOR_LOADER_LOADER_H

#include "Simulator/Program.h"
#include "tilegemm/Runtime/ABI.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace tilegemm::sim {

llvm::Expected<Program> loadProgram(const TileGemmKernel &kernel);

/// Compiles the function `name`, whose last two parameters are the thread and
/// its slots. `passedByValue` tells for the others which are `byval`.
llvm::Expected<HostCode>
compileForHost(std::unique_ptr<llvm::LLVMContext> context,
               std::unique_ptr<llvm::Module> module, llvm::StringRef name,
               llvm::ArrayRef<bool> passedByValue);

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_LOADER_LOADER_H
