//===- Invocation.h - The new body of a marked function ---------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_INVOCATION_H
#define TILEGEMM_PIPELINE_INVOCATION_H

#include "Conversion/HostToLLVM/RuntimeCalls.h"
#include "Pipeline/HostLinker.h"

namespace tilegemm {

/// Declares `tilegemmInvoke`. Null after an error.
mlir::LLVM::LLVMFuncOp declareInvoke(HostLinker &linker,
                                     mlir::MLIRContext *context);

/// Replaces the body of `func` with a call of `invoke` on `entry`, which it was
/// compiled to.
void buildInvocation(tile::HostModule &module, mlir::func::FuncOp func,
                     mlir::LLVM::LLVMFuncOp invoke,
                     mlir::LLVM::LLVMFuncOp entry);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_INVOCATION_H
