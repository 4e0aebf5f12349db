//===- Jit.h - Host code in this process ------------------------*- C++ -*-===//
//
// Compiles a module of the LLVM dialect for the CPU that we run on.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_JIT_H
#define TILEGEMM_EXECUTION_JIT_H

#include "mlir/IR/BuiltinOps.h"
#include "tilegemm/Runtime/Runtime.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace tilegemm::exec {

/// A function's address, which keeps its code alive.
using JitFunction = std::shared_ptr<void>;

struct JitSymbol {
  template <typename Function>
  JitSymbol(llvm::StringRef name, Function *function)
      : name(name), address(reinterpret_cast<void *>(function)) {}
  llvm::StringRef name;
  void *address;
};

/// Compiles `module` with optimisation, and returns `name` as a function that
/// takes an array of pointers to its arguments.
llvm::Expected<JitFunction> jitPacked(mlir::ModuleOp module,
                                      llvm::StringRef name,
                                      llvm::ArrayRef<JitSymbol> symbols);

/// Compiles the compiler's host code, and returns `name`, a TileGemmEntry. It
/// takes the values of large globals out of `module`.
llvm::Expected<JitFunction> jitEntry(mlir::ModuleOp module,
                                     llvm::StringRef name);

/// The same for host code that is already an object file.
llvm::Expected<JitFunction> linkEntry(llvm::StringRef object,
                                      llvm::StringRef name);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_JIT_H
