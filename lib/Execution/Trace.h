//===- Trace.h - One call of a loop program ---------------------*- C++ -*-===//
//
// A trace holds the buffers of a call, and the linalg ops that wait to run on
// them. Making one is cheap at any size, so it also tells whether sizes fit.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_TRACE_H
#define TILEGEMM_EXECUTION_TRACE_H

#include "Execution/LoopProgram.h"
#include "Execution/Tolerance.h"

#include <map>

namespace tilegemm::exec {

/// From calloc, so that what is never touched costs nothing.
template <typename T>
class LazyArray {
public:
  bool allocate(size_t count) {
    if (!elements)
      elements.reset(static_cast<T *>(std::calloc(count + 1, sizeof(T))));
    return elements != nullptr;
  }
  T *get() const { return elements.get(); }
  T &operator[](size_t index) const { return elements[index]; }

private:
  std::unique_ptr<T[], decltype(&std::free)> elements{nullptr, &std::free};
};

struct Buffer {
  std::byte *data = nullptr;
  int64_t bytes = 0;
  /// 0 until the buffer is first viewed.
  int64_t elementBytes = 0;
  LazyArray<std::byte> storage;
  /// For each element; absent while all are exact.
  LazyArray<Estimate> estimates;
  bool isWritten = false;
  /// By a step that has not run yet.
  bool awaitsRead = false, awaitsWrite = false;

  int64_t size() const { return bytes / elementBytes; }
  /// The estimate of an element that holds `value`.
  Estimate getEstimate(int64_t element, double value) const;
};

/// Elements of a buffer, by the dimensions of a tensor or the loops of a step.
struct View {
  Buffer *buffer;
  int64_t offset;
  Shape sizes, strides;

  int64_t at(llvm::ArrayRef<int64_t> point) const {
    int64_t element = offset;
    for (size_t d = 0; d < point.size(); ++d)
      element += point[d] * strides[d];
    return element;
  }
};

/// A nest, with its operands.
struct Step {
  const Nest *nest;
  std::vector<int64_t> frame;
  Shape sizes;
  /// One for each access.
  llvm::SmallVector<View> views;
};

/// Why a call stopped.
struct Stop {
  std::string message;
  /// The two numbers that disagreed, where there are such.
  int64_t left = 0, right = 0;
};

struct Trace {
  /// What the bounds depend on.
  DataKind data = DataKind::Normal;
  Shortcuts shortcuts = {};

  const LoopProgram *program = nullptr;
  std::map<const std::byte *, Buffer> buffers;
  /// The arguments, and then the results.
  std::vector<View> tensors;
  std::vector<Step> steps;
  int64_t multiplyAdds = 0;

  std::optional<Stop> stop;
  /// The assertions and sizes that were found in order before that.
  int64_t numChecksPassed = 0;

  /// Calls `program`. With no `inputs`, the tensors hold zeros.
  void record(const LoopProgram &program, llvm::ArrayRef<Placement> arguments,
              llvm::ArrayRef<HostTensor> inputs = {});
};

/// Runs the loops of `step` from `begin` to `end`, on this thread.
std::optional<Stop> runLoops(const Trace &trace, const Step &step,
                             const Shape &begin, const Shape &end, double *log);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_TRACE_H
