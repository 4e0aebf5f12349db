//===- HostCalls.h - Handing control to the host ----------------*- C++ -*-===//
//
// Makes a bufferised module into the code that LoopProgram.h describes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_HOSTCALLS_H
#define TILEGEMM_EXECUTION_HOSTCALLS_H

#include "Execution/Jit.h"
#include "Execution/SplitSums.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilegemm::exec {

inline constexpr llvm::StringLiteral kEntrySymbol = "tilegemm_reference";

/// Rewrites the module of `function`, adds an entry that calls it, and fills in
/// the nests, globals and assertions of `program`.
mlir::LogicalResult insertHostCalls(mlir::func::FuncOp function,
                                    const SumOps &sums, LoopProgram &program);

/// LLVM cannot convert fp8, so the host does.
void replaceFloat8Conversions(mlir::ModuleOp module);

/// What these calls, and those that upstream's lowering adds, refer to.
llvm::SmallVector<JitSymbol> getHostSymbols();

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_HOSTCALLS_H
