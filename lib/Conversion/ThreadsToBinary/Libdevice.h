//===- Libdevice.h - NVIDIA's library of math functions ---------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_THREADSTOBINARY_LIBDEVICE_H
#define TILEGEMM_CONVERSION_THREADSTOBINARY_LIBDEVICE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/IR/Module.h"

namespace tilegemm::tile {

/// Adds the functions that `kernels` call to `module`, their translation.
/// Kernels that call none need no libdevice.
mlir::LogicalResult linkLibdevice(mlir::gpu::GPUModuleOp kernels,
                                  llvm::Module &module);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_THREADSTOBINARY_LIBDEVICE_H
