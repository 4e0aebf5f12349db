//===- Replay.cpp - Running the steps of a trace --------------------------===//
//
// A sum is bounded from its factors' lines. Any other body logs its scalars,
// and is bounded op by op.
//
//===----------------------------------------------------------------------===//

#include "Execution/Replay.h"

#include "Execution/SumBounds.h"
#include "llvm/ADT/STLExtras.h"

#include <mutex>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

namespace {

class StepRunner {
public:
  StepRunner(const Trace &trace, const Step &step, ArrayRef<Run> runs)
      : trace(trace), step(step), nest(*step.nest), runs(runs) {
    for (unsigned loop : nest.serialLoops)
      depth *= step.sizes[loop];
  }

  std::optional<Stop> run();

private:
  bool keepsExactness() const;
  bool runLoops(const Shape &begin, int64_t length, bool withSerialLoops,
                double *log);
  void forEachGroup(function_ref<void(ArrayRef<Run>)> body) const;

  void runBodies();
  void boundBody(const Shape &start, int64_t point, const double *values,
                 MutableArrayRef<Estimate> estimates) const;

  void runSums();
  std::vector<LineSummary> summarize(const View &factor) const;

  const Trace &trace;
  const Step &step;
  const Nest &nest;
  ArrayRef<Run> runs;
  int64_t depth = 1;
  /// For each gathered access, the largest radius in its buffer.
  SmallVector<double> gatheredRadii;
  std::mutex mutex;
  std::optional<Stop> stop;
};

} // namespace

static void setEstimate(Buffer &buffer, int64_t element,
                        const Estimate &estimate) {
  // Pages of exact elements stay untouched.
  if (!estimate.isExact() || !buffer.estimates[element].isExact())
    buffer.estimates[element] = estimate;
}

static double findLargestRadius(const Buffer &buffer) {
  double radius = 0;
  if (buffer.estimates.get())
    for (const Estimate &x : ArrayRef(buffer.estimates.get(), buffer.size()))
      radius = std::max(radius, x.isUnbounded() ? INFINITY : x.getRadius());
  return radius;
}

bool StepRunner::keepsExactness() const {
  if (nest.sum && !isInteger(nest.sum->accumulator))
    return false;
  return none_of(
             step.views,
             [](const View &view) { return view.buffer->estimates.get(); }) &&
         all_of(nest.body, [](const auto &instruction) {
           return instruction.op.rule.keepsExactness();
         });
}

bool StepRunner::runLoops(const Shape &begin, int64_t length,
                          bool withSerialLoops, double *log) {
  Shape end = begin;
  for (int64_t &index : end)
    ++index;
  if (!nest.freeLoops.empty())
    end[nest.freeLoops.back()] += length - 1;
  if (withSerialLoops)
    for (unsigned loop : nest.serialLoops)
      end[loop] = step.sizes[loop];
  std::optional<Stop> failure = exec::runLoops(trace, step, begin, end, log);
  if (failure) {
    std::scoped_lock lock(mutex);
    stop = failure;
  }
  return !failure;
}

void StepRunner::forEachGroup(function_ref<void(ArrayRef<Run>)> body) const {
  int64_t grain = std::max<int64_t>((1 << 16) / depth / runs[0].length, 1);
  parallelForRanges(runs.size(), std::min<int64_t>(grain, 2048),
                    [&](int64_t begin, int64_t end) {
                      body(runs.slice(begin, end - begin));
                    });
}

std::optional<Stop> StepRunner::run() {
  if (keepsExactness()) {
    forEachGroup([&](ArrayRef<Run> group) {
      std::vector<double> log(kMaxRunLength * nest.body.size());
      for (const Run &run : group)
        runLoops(getStart(step, run), run.length, true, log.data());
    });
    return stop;
  }

  for (auto [access, view] : zip_equal(nest.accesses, step.views)) {
    gatheredRadii.push_back(access.isGathered ? findLargestRadius(*view.buffer)
                                              : 0);
    if (access.isWritten &&
        !view.buffer->estimates.allocate(view.buffer->size()))
      return Stop{nest.location + ": cannot allocate the bounds of a result"};
  }
  nest.sum ? runSums() : runBodies();
  return stop;
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

/// Bounds what the body wrote at `point` of the run that begins at `start`.
void StepRunner::boundBody(const Shape &start, int64_t point,
                           const double *values,
                           MutableArrayRef<Estimate> estimates) const {
  auto locate = [&](const View &view) {
    return view.at(start) + point * getRunStride(step, view);
  };
  SmallVector<Estimate, 3> operands;
  for (auto [index, instruction] : enumerate(nest.body)) {
    double value = values[index];
    operands.clear();
    for (unsigned operand : instruction.operands)
      operands.push_back(estimates[operand]);

    Estimate &result = estimates[index];
    if (!instruction.access) {
      result = operands.empty() ? Estimate::exact(value)
                                : boundScalar(instruction.op, value, operands);
    } else if (!nest.accesses[*instruction.access].isGathered) {
      const View &view = step.views[*instruction.access];
      result = view.buffer->getEstimate(locate(view), value);
    } else if (any_of(operands, [](auto &x) { return !x.isExact(); })) {
      result = Estimate::unbounded(value);
    } else if (double radius = gatheredRadii[*instruction.access]; radius > 0) {
      result = Estimate::within(value, value - radius, value + radius);
    } else {
      result = Estimate::exact(value);
    }
  }
  for (auto [access, view] : zip_equal(nest.accesses, step.views))
    if (access.isWritten)
      setEstimate(*view.buffer, locate(view), estimates[access.yielded]);
}

void StepRunner::runBodies() {
  size_t numValues = nest.body.size();
  forEachGroup([&](ArrayRef<Run> group) {
    std::vector<double> log(kMaxRunLength * numValues);
    std::vector<Estimate> estimates(numValues);
    for (const Run &run : group)
      forEachSerialPoint(step, getStart(step, run), [&](const Shape &start) {
        if (runLoops(start, run.length, false, log.data()))
          for (int64_t point = 0; point < run.length; ++point)
            boundBody(start, point, &log[point * numValues], estimates);
      });
  });
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

/// Summarises those lines of `factor` that the runs use.
std::vector<LineSummary> StepRunner::summarize(const View &factor) const {
  const Buffer &buffer = *factor.buffer;
  std::vector<LineSummary> lines(buffer.size() / depth);
  std::vector<bool> isUsed(lines.size());
  int64_t stride = getRunStride(step, factor) / depth;
  for (const Run &run : runs)
    for (int64_t i = 0, first = factor.at(getStart(step, run)) / depth;
         i < run.length; ++i)
      isUsed[first + i * stride] = true;

  int64_t grain = std::max<int64_t>((1 << 16) / depth, 1);
  parallelForRanges(lines.size(), grain, [&](int64_t begin, int64_t end) {
    std::vector<double> values(depth);
    for (int64_t line = begin; line < end; ++line) {
      if (!isUsed[line])
        continue;
      decode(nest.sum->accumulator,
             buffer.data + line * depth * buffer.elementBytes, 1, values.data(),
             depth);
      LineSummary summary;
      for (int64_t k = 0; k < depth; ++k)
        summary.add(buffer.getEstimate(line * depth + k, values[k]));
      lines[line] = summary;
    }
  });
  return lines;
}

void StepRunner::runSums() {
  const View &a = step.views[0], &b = step.views[1], &sum = step.views[2];
  std::vector<LineSummary> linesOfA = summarize(a), linesOfB = summarize(b);
  ElementType accumulator = nest.sum->accumulator;
  bool isSingle = accumulator == TILEGEMM_F32;
  Summation summation{.depth = depth,
                      .accumulator = accumulator,
                      .roundsToTF32 = isSingle && trace.shortcuts.tf32,
                      .hasFloat8Operands = isSingle && trace.program->hasFloat8,
                      .fastAccumulation = trace.shortcuts.fastAccumulation};

  forEachGroup([&](ArrayRef<Run> group) {
    double before[kMaxRunLength], after[kMaxRunLength];
    for (const Run &run : group) {
      Shape start = getStart(step, run);
      auto locate = [&](const View &view, int64_t point) {
        return view.at(start) + point * getRunStride(step, view);
      };
      auto readSums = [&](double *values) {
        decode(nest.sum->stored,
               sum.buffer->data + locate(sum, 0) * sum.buffer->elementBytes,
               getRunStride(step, sum), values, run.length);
      };
      readSums(before);
      runLoops(start, run.length, true, nullptr);
      readSums(after);
      for (int64_t i = 0; i < run.length; ++i)
        setEstimate(*sum.buffer, locate(sum, i),
                    boundSum(summation, trace.data, after[i],
                             sum.buffer->getEstimate(locate(sum, i), before[i]),
                             linesOfA[locate(a, i) / depth],
                             linesOfB[locate(b, i) / depth]));
    }
  });
}

std::optional<Stop> exec::replay(const Trace &trace, const Step &step,
                                 ArrayRef<Run> runs) {
  return runs.empty() ? std::nullopt : StepRunner(trace, step, runs).run();
}

std::optional<Stop> exec::replayAll(Trace &trace) {
  for (const Step &step : std::exchange(trace.steps, {})) {
    if (std::optional<Stop> stop = replay(trace, step, getAllRuns(step)))
      return stop;
    for (const View &view : step.views)
      view.buffer->awaitsRead = view.buffer->awaitsWrite = false;
  }
  return std::nullopt;
}
