//===- Backend.h - From NVVM ops to PTX -------------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_THREADSTOBINARY_BACKEND_H
#define TILEGEMM_CONVERSION_THREADSTOBINARY_BACKEND_H

#include "Target/Target.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace tilegemm::tile {

enum class BackendOutput { LLVM, PTX };

/// Translates and optimises `kernels`, and gives the text of the result.
mlir::FailureOr<std::string> runBackend(mlir::gpu::GPUModuleOp kernels,
                                        const Target &target,
                                        BackendOutput output);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_THREADSTOBINARY_BACKEND_H
