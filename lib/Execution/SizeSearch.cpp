//===- SizeSearch.cpp - Sizes that a function accepts ---------------------===//
//
// Starts from unrelated sizes, and mends one failed check at a time. The two
// numbers that disagreed suggest new sizes; a change is kept if the call then
// gets further.
//
//===----------------------------------------------------------------------===//

#include "Execution/SizeSearch.h"

#include "Execution/Errors.h"
#include "Execution/Trace.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

/// Ragged, and small enough for the simulator in any number.
static constexpr int64_t kMatrixSizes[] = {37, 72, 45, 56, 29, 40, 53, 24};
static constexpr int64_t kBatchSizes[] = {3, 2, 5, 4};
static constexpr int64_t kLargestSize = 1 << 20;
static constexpr int kMaxAttempts = 20000;

namespace {

class Search {
public:
  Search(const LoopProgram &program, ArrayRef<TensorSpec> given);
  Expected<std::vector<Placement>> run();

private:
  struct Outcome {
    std::optional<Stop> stop;
    int64_t progress;
  };
  Expected<std::vector<Placement>> placeAll(ArrayRef<int64_t> values);
  Outcome attempt(ArrayRef<int64_t> values);
  bool mend(Outcome &outcome);
  bool tryChange(int64_t from, int64_t to, Outcome &outcome);

  const LoopProgram &program;
  std::vector<TensorSpec> specs;
  /// Where each unknown goes in `specs`, and its present value.
  SmallVector<int64_t *> slots;
  Shape unknowns;
  int numAttempts = 0;
};

} // namespace

Search::Search(const LoopProgram &program, ArrayRef<TensorSpec> given)
    : program(program), specs(given) {
  size_t numMatrixSizes = 0, numBatchSizes = 0;
  auto addUnknown = [&](int64_t &slot, bool isSmall) {
    slots.push_back(&slot);
    unknowns.push_back(
        isSmall ? kBatchSizes[numBatchSizes++ % std::size(kBatchSizes)]
                : kMatrixSizes[numMatrixSizes++ % std::size(kMatrixSizes)]);
  };
  for (auto [type, spec] : zip_equal(program.signature.arguments, specs)) {
    if (type.scalar && !spec.scalar)
      addUnknown(spec.scalar.emplace(), /*isSmall=*/true);
    if (type.scalar || spec.shape)
      continue;
    for (auto [index, size] : enumerate(spec.shape.emplace(type.shape)))
      if (size == TILEGEMM_DYNAMIC)
        addUnknown(size, index + 2 < type.shape.size());
  }
}

Expected<std::vector<Placement>> Search::placeAll(ArrayRef<int64_t> values) {
  for (auto [slot, value] : zip_equal(slots, values))
    *slot = value;
  std::vector<Placement> placements;
  for (auto [index, type] : enumerate(program.signature.arguments)) {
    Expected<Placement> placement = place(type, specs[index]);
    if (!placement)
      return makeError("argument {0} {1}", index,
                       toString(placement.takeError()));
    placements.push_back(*placement);
  }
  return placements;
}

Search::Outcome Search::attempt(ArrayRef<int64_t> values) {
  ++numAttempts;
  Expected<std::vector<Placement>> placements = placeAll(values);
  if (!placements)
    return {Stop{toString(placements.takeError())}, -1};
  Trace trace;
  trace.record(program, *placements);
  return {trace.stop, trace.stop ? trace.numChecksPassed : INT64_MAX};
}

/// Changes all unknowns that are `from`, as they may have to stay equal, or
/// else one of them.
bool Search::tryChange(int64_t from, int64_t to, Outcome &outcome) {
  if (to < 1 || to > kLargestSize || to == from)
    return false;
  auto tryValues = [&](const Shape &values) {
    if (numAttempts >= kMaxAttempts)
      return false;
    Outcome next = attempt(values);
    if (next.progress <= outcome.progress)
      return false;
    unknowns = values;
    outcome = next;
    return true;
  };
  Shape values = unknowns;
  replace(values, from, to);
  if (tryValues(values))
    return true;
  if (count(unknowns, from) == 1)
    return false;
  for (size_t i = 0; i < unknowns.size(); ++i) {
    values = unknowns;
    if (std::exchange(values[i], to) == from && tryValues(values))
      return true;
  }
  return false;
}

bool Search::mend(Outcome &outcome) {
  auto [least, most] =
      std::minmax({std::clamp<int64_t>(outcome.stop->left, 0, INT32_MAX),
                   std::clamp<int64_t>(outcome.stop->right, 0, INT32_MAX)});
  SetVector<int64_t> present(unknowns.begin(), unknowns.end());
  auto tryEach = [&](auto suggest) {
    return any_of(present, [&](int64_t size) {
      return tryChange(size, suggest(size), outcome);
    });
  };

  // A number is an unknown itself, a multiple of one, or a sum with one.
  for (auto [from, to] : {std::pair(most, least), std::pair(least, most)})
    if (present.contains(from) && tryChange(from, to, outcome))
      return true;
  for (auto [from, to] : {std::pair(least, most), std::pair(most, least)})
    if (tryEach([&](int64_t size) { return from ? size * to / from : 0; }) ||
        tryEach([&](int64_t size) { return size + to - from; }))
      return true;

  // Else it must be a multiple of a constant, or lie on one side of one.
  for (int64_t constant : program.constants)
    if (tryEach([&](int64_t size) { return alignTo(size, constant); }))
      return true;
  for (int64_t constant : reverse(program.constants))
    if (tryEach([&](int64_t) { return constant; }) ||
        tryEach([&](int64_t size) { return size + constant; }))
      return true;
  return tryEach([](int64_t) { return 1; });
}

Expected<std::vector<Placement>> Search::run() {
  Outcome outcome = attempt(unknowns);
  while (outcome.stop)
    if (!mend(outcome))
      return makeError("found no sizes that the function accepts; give them "
                       "with --input. The best stopped at {0}",
                       outcome.stop->message);
  return placeAll(unknowns);
}

Expected<std::vector<Placement>> exec::chooseSizes(const LoopProgram &program,
                                                   ArrayRef<TensorSpec> specs) {
  return Search(program, specs).run();
}
