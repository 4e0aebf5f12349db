//===- Errors.h - Messages for the user -------------------------*- C++ -*-===//
//
// Failures that have no place in a source file travel as llvm::Error.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_ERRORS_H
#define TILEGEMM_EXECUTION_ERRORS_H

#include "tilegemm/Runtime/Runtime.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace tilegemm::exec {

template <typename... Values>
llvm::Error makeError(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

/// The runtime's last error, if `status` is a failure.
inline llvm::Error toError(TileGemmStatus status) {
  if (status == TILEGEMM_SUCCESS)
    return llvm::Error::success();
  return makeError("{0}", tilegemmGetLastError());
}

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_ERRORS_H
