//===- Demand.cpp - The elements that a sample depends on -----------------===//
//
// Liveness analysis, with one flag for each element of each buffer.
//
//===----------------------------------------------------------------------===//

#include "Execution/Demand.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <atomic>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

Shape exec::getStart(const Step &step, const Run &run) {
  Shape point(step.sizes.size(), 0);
  int64_t rest = run.first;
  for (unsigned loop : reverse(step.nest->freeLoops)) {
    point[loop] = rest % step.sizes[loop];
    rest /= step.sizes[loop];
  }
  return point;
}

int64_t exec::getRunStride(const Step &step, const View &view) {
  ArrayRef<unsigned> loops = step.nest->freeLoops;
  return loops.empty() ? 0 : view.strides[loops.back()];
}

void exec::forEachSerialPoint(const Step &step, Shape point,
                              function_ref<void(const Shape &)> visit) {
  auto advance = [&](unsigned loop) {
    if (++point[loop] == step.sizes[loop])
      point[loop] = 0;
    return point[loop] != 0;
  };
  do
    visit(point);
  while (any_of(reverse(step.nest->serialLoops), advance));
}

/// The free points, as rows along the last free loop.
static std::pair<int64_t, int64_t> getRowsAndColumns(const Step &step) {
  if (is_contained(step.sizes, 0))
    return {0, 1};
  Shape sizes = {1};
  for (unsigned loop : step.nest->freeLoops)
    sizes.push_back(step.sizes[loop]);
  return {countElements(ArrayRef(sizes).drop_back()), sizes.back()};
}

std::vector<Run> exec::getAllRuns(const Step &step) {
  auto [rows, columns] = getRowsAndColumns(step);
  std::vector<Run> runs;
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < columns; column += kMaxRunLength)
      runs.push_back(
          {row * columns + column, std::min(kMaxRunLength, columns - column)});
  return runs;
}

uint8_t *Demand::getMask(const Buffer &buffer) {
  LazyArray<uint8_t> &mask = masks[&buffer];
  if (!mask.allocate(buffer.size()))
    report_bad_alloc_error("cannot allocate the mask of a buffer");
  return mask.get();
}

/// Finds the points that write a wanted element. What was there before is no
/// longer wanted, unless the step reads it.
std::vector<Run> Demand::takeWanted(const Step &step) {
  SmallVector<std::pair<const View *, uint8_t *>> outputs;
  for (auto [access, view] : zip_equal(step.nest->accesses, step.views)) {
    if (!access.isWritten)
      continue;
    // Among several outputs, one may span loops that another sums over.
    if (any_of(step.nest->serialLoops,
               [&](unsigned loop) { return view.strides[loop] != 0; }))
      return getAllRuns(step);
    outputs.emplace_back(&view, getMask(*view.buffer));
  }

  auto [rows, columns] = getRowsAndColumns(step);
  int64_t grain = std::max<int64_t>((1 << 18) / columns, 1);
  std::vector<std::vector<Run>> parts(rows / grain + 1);
  parallelForRanges(rows, grain, [&](int64_t begin, int64_t end) {
    std::vector<Run> &runs = parts[begin / grain];
    std::vector<uint8_t> isWanted(columns);
    for (int64_t row = begin; row < end; ++row) {
      Shape start = getStart(step, {row * columns, columns});
      for (auto [view, mask] : outputs) {
        uint8_t *flag = mask + view->at(start);
        int64_t stride = getRunStride(step, *view);
        for (int64_t column = 0; column < columns; ++column, flag += stride)
          if (*flag)
            isWanted[column] = std::exchange(*flag, 0);
      }
      for (auto it = isWanted.begin();
           (it = std::find(it, isWanted.end(), 1)) != isWanted.end();) {
        Run run{row * columns + (it - isWanted.begin()), 0};
        for (; it != isWanted.end() && *it && run.length < kMaxRunLength; ++it)
          run.length += std::exchange(*it, 0);
        runs.push_back(run);
      }
    }
  });
  std::vector<Run> runs;
  for (const std::vector<Run> &part : parts)
    append_range(runs, part);
  return runs;
}

void Demand::wantOperand(const Step &step, const View &view,
                         ArrayRef<Run> runs) {
  uint8_t *mask = getMask(*view.buffer);
  auto mark = [&](int64_t element) {
    std::atomic_ref(mask[element]).store(1, std::memory_order_relaxed);
  };
  int64_t stride = getRunStride(step, view);
  if (step.nest->serialLoops.empty()) {
    parallelForRanges(runs.size(), 1024, [&](int64_t begin, int64_t end) {
      for (const Run &run : runs.slice(begin, end - begin))
        for (int64_t i = 0, first = view.at(getStart(step, run));
             i < run.length; ++i)
          mark(first + i * stride);
    });
    return;
  }

  // Many sums read the same line of a factor.
  DenseSet<int64_t> distinct;
  for (const Run &run : runs)
    for (int64_t i = 0, first = view.at(getStart(step, run));
         i < (stride == 0 ? 1 : run.length); ++i)
      distinct.insert(first + i * stride);
  std::vector<int64_t> starts(distinct.begin(), distinct.end()), line;
  forEachSerialPoint(step, Shape(step.sizes.size(), 0), [&](const Shape &at) {
    int64_t distance = view.at(at) - view.offset;
    if (line.empty() || line.back() != distance)
      line.push_back(distance);
  });
  parallelForRanges(starts.size(), 64, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      for (int64_t distance : line)
        mark(starts[i] + distance);
  });
}

std::vector<std::vector<Run>> Demand::findRuns(ArrayRef<Step> steps) {
  std::vector<std::vector<Run>> allRuns(steps.size());
  for (size_t i = steps.size(); i-- > 0;) {
    const Step &step = steps[i];
    allRuns[i] = takeWanted(step);
    if (allRuns[i].empty())
      continue;
    for (auto [access, view] : zip_equal(step.nest->accesses, step.views)) {
      if (access.isGathered)
        std::fill_n(getMask(*view.buffer), view.buffer->size(), 1);
      else if (access.isRead)
        wantOperand(step, view, allRuns[i]);
    }
  }
  return allRuns;
}
