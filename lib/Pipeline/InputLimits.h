//===- InputLimits.h - What input is too deep to read -----------*- C++ -*-===//
//
// MLIR parses, verifies and prints by recursion. These checks use none, so they
// can refuse input that would overflow the stack.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PIPELINE_INPUTLIMITS_H
#define TILEGEMM_PIPELINE_INPUTLIMITS_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace tilegemm {

/// Checks text, or the text within bytecode, before the parser sees it.
mlir::LogicalResult checkSourceLimits(llvm::MemoryBufferRef source,
                                      mlir::MLIRContext &context);

/// A stack on which the parser survives any source that passed that check. How
/// deep the regions of bytecode nest shows only once it has been read.
unsigned getParserStackBytes(llvm::MemoryBufferRef source);

/// Where parsed IR nests too deeply, through aliases or in bytecode.
struct Excess {
  mlir::Operation *op;
  std::string message;
};
std::optional<Excess> findExcess(mlir::Block &block);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_INPUTLIMITS_H
