//===- LaunchInfo.h - Host code as JSON -------------------------*- C++ -*-===//

#ifndef TILEGEMM_EXPORT_LAUNCHINFO_H
#define TILEGEMM_EXPORT_LAUNCHINFO_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace tilegemm {

/// Tells a host with a runtime of its own how to launch the kernels of
/// `module`, which `compileKernels` has lowered. docs/ahead-of-time.md defines
/// the format. It rewrites the module, and a failure is a diagnostic.
mlir::FailureOr<std::string> emitLaunchInfo(mlir::ModuleOp module);

} // namespace tilegemm

#endif // TILEGEMM_EXPORT_LAUNCHINFO_H
