//===- Input.h - Reading a module -------------------------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_INPUT_H
#define TILEGEMM_PIPELINE_INPUT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/SourceMgr.h"

namespace tilegemm {

/// Reads `path` ("-" for standard input) into `sources`, and parses and
/// verifies it. A failure is a diagnostic.
mlir::OwningOpRef<mlir::ModuleOp> parseInput(llvm::StringRef path,
                                             llvm::SourceMgr &sources,
                                             mlir::MLIRContext &context);

/// Reads `path` for a tool that parses it by itself. Gives null, after a
/// message on standard error, if it is past a limit or has an op that MLIR
/// removed.
std::unique_ptr<llvm::MemoryBuffer>
readInput(llvm::StringRef path, const mlir::DialectRegistry &registry);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_INPUT_H
