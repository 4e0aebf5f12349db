//===- Steps.h - A host function as a list of steps -------------*- C++ -*-===//

#ifndef TILEGEMM_EXPORT_STEPS_H
#define TILEGEMM_EXPORT_STEPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/JSON.h"

namespace tilegemm {

/// An element of the "functions" of launch information. The views of `func`
/// must have been expanded, and its affine ops lowered.
mlir::FailureOr<llvm::json::Object>
describeFunction(mlir::func::FuncOp func, const mlir::SymbolTable &symbols);

} // namespace tilegemm

#endif // TILEGEMM_EXPORT_STEPS_H
