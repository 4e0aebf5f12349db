//===- Explain.h - What was compiled, in words ------------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_EXPLAIN_H
#define TILEGEMM_PIPELINE_EXPLAIN_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm {

/// Prints the schedule and resources of each kernel that `module` dispatches.
void explain(mlir::ModuleOp module, llvm::raw_ostream &os);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_EXPLAIN_H
