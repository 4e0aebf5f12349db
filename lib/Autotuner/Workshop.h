//===- Workshop.h - Compiling candidates in parallel ------------*- C++ -*-===//
//
// Each candidate compiles in a worker process, as for the C API, so one that
// crashes the compiler is merely lost.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_AUTOTUNER_WORKSHOP_H
#define TILEGEMM_AUTOTUNER_WORKSHOP_H

#include "CAPI/Request.h"
#include "Execution/Jit.h"

#include "llvm/Support/ThreadPool.h"

#include <atomic>

namespace tilegemm::autotune {

struct Compiled {
  /// Null if the compiler failed.
  exec::JitFunction function;
  /// Its errors, or else its warnings.
  std::string diagnostics;

  /// Whether ptxas spilled registers, or serialised its products.
  bool isSlow() const {
    return function &&
           (diagnostics.find(" spills ") != std::string::npos ||
            diagnostics.find("warning: ptxas: ") != std::string::npos);
  }
  TileGemmEntry getEntry() const {
    return reinterpret_cast<TileGemmEntry>(function.get());
  }
};

class Workshop {
public:
  /// For `source`, whose module has a target, on `device`.
  Workshop(std::string source, llvm::StringRef target,
           const TileGemmDevice *device);
  /// Waits for the compilers that have started, and drops the other orders.
  ~Workshop() { close(); }
  void close() { isClosed = true; }

  std::shared_future<Compiled> order(std::string schedule);
  /// How many compile at once.
  size_t getWidth() const { return pool.getMaxConcurrency(); }

private:
  Compiled compile(std::string schedule) const;

  std::string source;
  capi::Request request;
  std::atomic<bool> isClosed = false;
  /// Last, so that its threads end before the rest does.
  llvm::DefaultThreadPool pool;
};

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_WORKSHOP_H
