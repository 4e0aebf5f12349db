//===- Explain.h - What was compiled, in words ------------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_EXPLAIN_H
#define TILEGEMM_PIPELINE_EXPLAIN_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm {

/// Prints the schedule and resources of each kernel that `module` dispatches.
void explain(mlir::ModuleOp module, llvm::raw_ostream &os);

/// While it lives, the passes' remarks go to `os`, unless that is
/// null or the context has its own use for remarks.
class RemarkPrinter {
public:
  RemarkPrinter(mlir::MLIRContext *context, llvm::raw_ostream *os);
  RemarkPrinter(const RemarkPrinter &) = delete;
  RemarkPrinter &operator=(const RemarkPrinter &) = delete;
  ~RemarkPrinter();

private:
  mlir::MLIRContext *enabled = nullptr;
};

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_EXPLAIN_H
