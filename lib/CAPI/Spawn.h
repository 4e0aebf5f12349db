//===- Spawn.h - Running the worker -----------------------------*- C++ -*-===//
//
// MLIR and LLVM end the process on some bad input, and when memory or stack
// runs out. A library cannot catch that without taking over its host's signals,
// so the compiler runs in a process of its own.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CAPI_SPAWN_H
#define TILEGEMM_CAPI_SPAWN_H

#include "CAPI/Request.h"

namespace tilegemm::capi {

struct Reply {
  Record fields;
  /// False if the installation was replaced while this process ran.
  bool isFromThisBuild;
};

/// An error holds the compiler's diagnostics.
llvm::Expected<Reply> runWorker(const Request &request, llvm::StringRef source);

} // namespace tilegemm::capi

#endif // TILEGEMM_CAPI_SPAWN_H
