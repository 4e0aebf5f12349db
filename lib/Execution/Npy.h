//===- Npy.h - NumPy's .npy files -------------------------------*- C++ -*-===//
//
// Every error names the file and the cause.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_NPY_H
#define TILEGEMM_EXECUTION_NPY_H

#include "Execution/HostTensor.h"
#include "llvm/Support/Error.h"

namespace tilegemm::exec {

/// Reads an array of booleans, integers or floats, in either order and byte
/// order, and converts it to `type`. Floats round. An integer type takes only
/// whole numbers that fit its bits, signed or unsigned.
llvm::Expected<HostTensor> readNpy(llvm::StringRef path, ElementType type,
                                   Narrow narrow = Narrow::None);

/// Replaces `path` atomically. Types that NumPy lacks are written as f32.
llvm::Error writeNpy(llvm::StringRef path, const HostTensor &tensor);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_NPY_H
