//===- Constants.h - The bytes of a constant --------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_HOSTTOLLVM_CONSTANTS_H
#define TILEGEMM_CONVERSION_HOSTTOLLVM_CONSTANTS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace tilegemm::tile {

struct ConstantData {
  /// One element, for a splat. It lives as long as the context.
  llvm::StringRef data;
  /// The size of the whole constant.
  int64_t bytes = 0;
};

/// Reads the value of `global`, or reports why it is no constant of ours.
mlir::FailureOr<ConstantData> readConstant(mlir::memref::GlobalOp global);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_HOSTTOLLVM_CONSTANTS_H
