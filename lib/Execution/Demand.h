//===- Demand.h - The elements that a sample depends on ---------*- C++ -*-===//
//
// Follows wanted elements backwards through a trace. It looks only at which
// memory each step reads and writes, so it needs to know nothing of slices,
// reshapes or layers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_DEMAND_H
#define TILEGEMM_EXECUTION_DEMAND_H

#include "Execution/Trace.h"

namespace tilegemm::exec {

/// Consecutive points of a step's free loops, along the last of them.
struct Run {
  /// The row-major number of the first.
  int64_t first;
  int64_t length;
};
inline constexpr int64_t kMaxRunLength = 256;

/// The steps of every loop at the start of `run`.
Shape getStart(const Step &step, const Run &run);
/// The distance between the elements of `view` at two points of a run.
int64_t getRunStride(const Step &step, const View &view);
/// Calls `visit` with each setting of the serial loops of `point`, in order.
void forEachSerialPoint(const Step &step, Shape point,
                        llvm::function_ref<void(const Shape &)> visit);

/// The runs that cover all of `step`.
std::vector<Run> getAllRuns(const Step &step);

class Demand {
public:
  void want(const Buffer &buffer, int64_t element) {
    getMask(buffer)[element] = 1;
  }
  /// The runs of each step that the wanted elements need.
  std::vector<std::vector<Run>> findRuns(llvm::ArrayRef<Step> steps);

private:
  uint8_t *getMask(const Buffer &buffer);
  std::vector<Run> takeWanted(const Step &step);
  void wantOperand(const Step &step, const View &view,
                   llvm::ArrayRef<Run> runs);

  std::map<const Buffer *, LazyArray<uint8_t>> masks;
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_DEMAND_H
