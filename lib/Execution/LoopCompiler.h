//===- LoopCompiler.h - Compiling the reference -----------------*- C++ -*-===//
//
// None of TileGemm's passes or analyses has a part in this.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_LOOPCOMPILER_H
#define TILEGEMM_EXECUTION_LOOPCOMPILER_H

#include "Execution/LoopProgram.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilegemm::exec {

/// Compiles a copy of `function`, whose signature getSignature accepts. The
/// program reads constants in the function's context, which must outlive it.
llvm::Expected<LoopProgram> compileLoopProgram(mlir::func::FuncOp function);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_LOOPCOMPILER_H
