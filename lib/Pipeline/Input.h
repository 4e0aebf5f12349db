//===- Input.h - Reading a module -------------------------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_INPUT_H
#define TILEGEMM_PIPELINE_INPUT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace tilegemm {

/// Reads `path` ("-" for standard input) into a form that MLIR's parser can
/// take: with no byte-order mark, and not nested deeply enough to overflow it.
/// Gives null after a diagnostic.
std::unique_ptr<llvm::MemoryBuffer> readInput(llvm::StringRef path,
                                              mlir::MLIRContext &context);

/// Reads `path` into `sources`, and parses it. A failure is a diagnostic.
mlir::OwningOpRef<mlir::ModuleOp> parseInput(llvm::StringRef path,
                                             llvm::SourceMgr &sources,
                                             mlir::MLIRContext &context);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_INPUT_H
