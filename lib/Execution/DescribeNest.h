//===- DescribeNest.h - What the host knows of a linalg op ------*- C++ -*-===//
//
// Restates a linalg.generic on memrefs for the code that bounds its errors.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_DESCRIBENEST_H
#define TILEGEMM_EXECUTION_DESCRIBENEST_H

#include "Execution/LoopProgram.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace tilegemm::exec {

struct NestDescription {
  /// Complete but for the layout of its frame.
  Nest nest;
  /// The memref of each access, and the value of each instruction.
  llvm::SmallVector<mlir::Value> memrefs, scalars;
};

mlir::FailureOr<NestDescription> describeNest(mlir::linalg::GenericOp op,
                                              std::optional<Nest::Sum> sum);

/// The bytes that an element of this type takes in a memref.
int64_t getStoredBytes(mlir::Type type);

/// Such as "in.mlir:3:8".
std::string formatLocation(mlir::Location location);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_DESCRIBENEST_H
