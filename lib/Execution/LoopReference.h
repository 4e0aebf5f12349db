//===- LoopReference.h - Checking any linalg function -----------*- C++ -*-===//
//
// Runs the function on the CPU, and compares every element.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_LOOPREFERENCE_H
#define TILEGEMM_EXECUTION_LOOPREFERENCE_H

#include "Execution/Reference.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace tilegemm::exec {

/// The loops run on one core, so this takes some tens of seconds.
inline constexpr int64_t kMaxLoopMultiplyAdds = int64_t(1) << 34;

using ReferenceFactory =
    std::function<std::unique_ptr<Reference>(const ReferenceInputs &)>;

/// Compiles a copy of `function`, whose signature getSignature accepts.
llvm::Expected<ReferenceFactory>
compileLoopReference(mlir::func::FuncOp function);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_LOOPREFERENCE_H
