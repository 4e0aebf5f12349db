//===- Object.h - An object file and its header -----------------*- C++ -*-===//

#ifndef TILEGEMM_EXPORT_OBJECT_H
#define TILEGEMM_EXPORT_OBJECT_H

#include "Pipeline/Compiler.h"

namespace tilegemm {

struct ObjectFiles {
  std::string object, header;
};

/// Compiles `module` for each of `targets`, or else for its own. The entry of a
/// function picks among them when it is called. A failure is a diagnostic.
mlir::FailureOr<ObjectFiles> emitObject(mlir::ModuleOp module,
                                        llvm::ArrayRef<std::string> targets,
                                        CompileOptions options);

} // namespace tilegemm

#endif // TILEGEMM_EXPORT_OBJECT_H
