//===- HostObject.h - Host code as an object file ---------------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_HOSTOBJECT_H
#define TILEGEMM_PIPELINE_HOSTOBJECT_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace tilegemm {

/// Compiles `module`, host code in the LLVM dialect, to a position-independent
/// object file that runs on every CPU of this machine's architecture. A failure
/// is a diagnostic.
mlir::FailureOr<std::string> emitHostObject(mlir::ModuleOp module);

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_HOSTOBJECT_H
