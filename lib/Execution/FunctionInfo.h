//===- FunctionInfo.h - What the harness reads from IR ----------*- C++ -*-===//
//
// Everything here looks at a function before it is compiled.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_FUNCTIONINFO_H
#define TILEGEMM_EXECUTION_FUNCTIONINFO_H

#include "Execution/MatmulForm.h"
#include "Execution/Signature.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::exec {

std::optional<ElementType> getElementType(mlir::Type type);

/// The function of that name, or with no name the only public one.
llvm::Expected<mlir::func::FuncOp> findFunction(mlir::ModuleOp module,
                                                llvm::StringRef name);

/// Fails, with a diagnostic, unless all are ranked tensors or memrefs, or
/// scalar arguments.
mlir::FailureOr<Signature> getSignature(mlir::func::FuncOp function);

/// Whether it has ops of ours or of a GPU, which no CPU can run.
bool isLowered(mlir::func::FuncOp function);

/// Counts the steps of the reductions in `function`. Sizes that only running it
/// would tell, and functions without linalg, are estimated from the arguments.
int64_t estimateMultiplyAdds(mlir::func::FuncOp function,
                             llvm::ArrayRef<Placement> arguments);

/// Recognises a function that is one matmul and nothing else.
std::optional<MatmulForm> matchMatmul(mlir::func::FuncOp function);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_FUNCTIONINFO_H
