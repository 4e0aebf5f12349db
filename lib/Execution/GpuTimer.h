//===- GpuTimer.h - Timing work on a GPU ------------------------*- C++ -*-===//
//
// Captures calls into CUDA graphs, and times their replays with events. This is
// the part of the driver that the runtime has no use for.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_GPUTIMER_H
#define TILEGEMM_EXECUTION_GPUTIMER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <vector>

namespace tilegemm::exec {

struct GpuProperties {
  int major, minor, multiprocessors;
  double clockHertz, memoryBytesPerSecond;
  int64_t cacheBytes;
};

class GpuTimer {
public:
  /// Makes the GPU's primary context current, for as long as the timer lives.
  static llvm::Expected<std::unique_ptr<GpuTimer>> create(int ordinal);
  virtual ~GpuTimer() = default;

  virtual GpuProperties getProperties() const = 0;

  /// Names a captured graph, which lives as long as its timer.
  using Graph = size_t;
  /// Captures what `enqueue` puts on the stream that it is given.
  virtual llvm::Expected<Graph>
  capture(llvm::function_ref<llvm::Error(void *stream)> enqueue) = 0;

  struct Turn {
    Graph graph;
    int64_t replays = 1;
  };
  /// Runs the turns back to back, and returns the seconds of each.
  virtual llvm::Expected<std::vector<double>>
  time(llvm::ArrayRef<Turn> turns) = 0;
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_GPUTIMER_H
