//===- LoopReference.cpp - Checking any linalg function -------------------===//
//
// A large function is computed only where some rows and columns of its outputs
// cross. They lie an odd distance apart, so that they fall on ever other places
// in the tiles, and close enough for every tile to hold one.
//
//===----------------------------------------------------------------------===//

#include "Execution/LoopReference.h"

#include "Execution/Errors.h"
#include "Execution/Replay.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

static constexpr int64_t kWidestSpacing = 31;
/// Shorter dimensions are likely batches or heads, and are taken whole.
static constexpr int64_t kShortestSampled = 64;
/// The time that bounding one scalar op takes, in multiply-adds.
static constexpr double kScalarOpCost = 4;

namespace {

/// A result, or an argument that is written.
struct Output {
  View view;
  ElementType type;
  /// For each dimension, the distance between the indices that are computed.
  Shape spacings;

  bool isSampled() const {
    return any_of(spacings, [](int64_t spacing) { return spacing > 1; });
  }
  /// The place in the buffer of a row-major index, if it is computed.
  std::optional<int64_t> locate(int64_t index) const;
  void forEachComputed(function_ref<void(int64_t)> visit) const;
  Estimate getEstimate(int64_t element) const;
};

class LoopReference : public Reference {
public:
  Error compute(const LoopProgram &program, const ReferenceInputs &inputs,
                int64_t exhaustiveLimit);

  bool writes(unsigned tensor) const override {
    return outputs[tensor].has_value();
  }
  bool isExact() const override { return allAreExact; }
  std::string findErrors(unsigned tensor, const HostTensor &observed,
                         TileSize tile) const override;
  std::vector<Note> getNotes() const override { return notes; }

private:
  std::optional<Stop> replaySample();
  void review(unsigned tensor, const Output &output);

  Trace trace;
  std::vector<std::optional<Output>> outputs;
  std::vector<Note> notes;
  bool allAreExact = true, mayHoldNaN = false;
};

} // namespace

std::optional<int64_t> Output::locate(int64_t index) const {
  int64_t element = view.offset;
  for (size_t d = spacings.size(); d-- > 0; index /= view.sizes[d]) {
    int64_t i = index % view.sizes[d];
    if (i % spacings[d] != 0 && i != view.sizes[d] - 1)
      return std::nullopt;
    element += i * view.strides[d];
  }
  return element;
}

void Output::forEachComputed(function_ref<void(int64_t)> visit) const {
  auto descend = [&](auto &self, size_t d, int64_t element) -> void {
    if (d == spacings.size())
      return visit(element);
    int64_t last = view.sizes[d] - 1;
    for (int64_t i = 0; i < last + spacings[d] && last >= 0; i += spacings[d])
      self(self, d + 1, element + std::min(i, last) * view.strides[d]);
  };
  descend(descend, 0, view.offset);
}

Estimate Output::getEstimate(int64_t element) const {
  double value;
  decode(type, view.buffer->data + element * getBytes(type), 1, &value, 1);
  return view.buffer->getEstimate(element, value);
}

static double estimateWork(ArrayRef<Step> steps) {
  double work = 0;
  for (const Step &step : steps)
    work += double(countElements(step.sizes)) *
            (1 + kScalarOpCost * double(step.nest->body.size()));
  return work;
}

/// Samples the last two dimensions that are long.
static Shape chooseSpacings(ArrayRef<int64_t> sizes, TileSize tile) {
  // A result may be transposed, and a gated pair halves the tile's columns.
  int64_t spacing = kWidestSpacing;
  if (tile.rows > 0 && tile.columns > 0)
    spacing = (std::min({spacing, tile.rows, (tile.columns + 1) / 2}) - 1) | 1;
  Shape spacings(sizes.size(), 1);
  for (size_t d = sizes.size(), numSampled = 0; d-- > 0 && numSampled < 2;) {
    if (sizes[d] >= kShortestSampled) {
      spacings[d] = spacing;
      ++numSampled;
    }
  }
  return spacings;
}

std::optional<Stop> LoopReference::replaySample() {
  Demand demand;
  for (const std::optional<Output> &output : outputs)
    if (output)
      output->forEachComputed(
          [&](int64_t element) { demand.want(*output->view.buffer, element); });
  for (auto [step, runs] : zip_equal(trace.steps, demand.findRuns(trace.steps)))
    if (std::optional<Stop> stop = replay(trace, step, runs))
      return stop;
  return std::nullopt;
}

/// Notes what is checked of an output, and how closely.
void LoopReference::review(unsigned tensor, const Output &output) {
  double radii = 0, magnitudes = 0;
  int64_t numComputed = 0, numExact = 0, numUnbounded = 0;
  output.forEachComputed([&](int64_t element) {
    Estimate x = output.getEstimate(element);
    ++numComputed;
    numExact += x.isExact();
    numUnbounded += x.isUnbounded();
    mayHoldNaN |= x.admits(NAN);
    if (std::isfinite(x.low) && std::isfinite(x.high)) {
      radii += x.getRadius();
      magnitudes += std::fabs(x.value);
    }
  });

  if (output.isSampled()) {
    SmallVector<std::string> parts;
    for (auto [size, spacing] : zip_equal(output.view.sizes, output.spacings))
      parts.push_back(itostr(divideCeil(size - 1, spacing) + 1));
    notes.push_back({"sampled", tensor,
                     formatv("elements={0} of={1} spacing={2}",
                             join(parts, "x"), formatShape(output.view.sizes),
                             *max_element(output.spacings))});
  }
  if (numExact == numComputed)
    return;
  allAreExact = false;
  notes.push_back({"bound", tensor,
                   formatv("relative={0:e1} exact={1} unbounded={2} of={3}",
                           magnitudes > 0 ? radii / magnitudes : radii,
                           numExact, numUnbounded, numComputed)});
}

Error LoopReference::compute(const LoopProgram &program,
                             const ReferenceInputs &inputs,
                             int64_t exhaustiveLimit) {
  auto fail = [](const Stop &stop) {
    return makeError("the reference stopped at {0}", stop.message);
  };
  trace.data = inputs.data;
  trace.shortcuts = inputs.shortcuts;
  trace.record(program, inputs.placements, inputs.arguments);
  if (trace.stop)
    return fail(*trace.stop);

  const auto &[arguments, results] = program.signature;
  bool isSampled = estimateWork(trace.steps) > double(exhaustiveLimit);
  for (auto [index, view] : enumerate(trace.tensors)) {
    bool isArgument = index < arguments.size();
    std::optional<Output> &output = outputs.emplace_back();
    if (isArgument && !view.buffer->isWritten)
      continue;
    output = Output{
        view,
        (isArgument ? arguments[index] : results[index - arguments.size()])
            .element,
        isSampled ? chooseSpacings(view.sizes, inputs.tile)
                  : Shape(view.sizes.size(), 1)};
  }
  if (std::optional<Stop> stop = isSampled ? replaySample() : replayAll(trace))
    return fail(*stop);
  for (auto [index, output] : enumerate(outputs))
    if (output)
      review(index, *output);
  return Error::success();
}

std::string LoopReference::findErrors(unsigned tensor,
                                      const HostTensor &observed,
                                      TileSize tile) const {
  const Output &output = *outputs[tensor];
  // Poison is wrong without any computing, where no right value looks like it.
  bool poisonIsWrong =
      !mayHoldNaN && !isInteger(output.type) && !isFloat8(output.type);
  auto isRight = [&](int64_t index) {
    std::optional<int64_t> element = output.locate(index);
    if (!element)
      return !poisonIsWrong || !observed.isPoison(index);
    Estimate estimate = output.getEstimate(*element);
    // A double does not hold every i64.
    if (isInteger(output.type) && estimate.isExact()) {
      int64_t bytes = getBytes(output.type);
      return std::memcmp(observed.data(index),
                         output.view.buffer->data + *element * bytes,
                         bytes) == 0;
    }
    return estimate.admits(observed.get(index));
  };
  auto getExpected = [&](int64_t index) -> std::optional<double> {
    if (std::optional<int64_t> element = output.locate(index))
      return output.getEstimate(*element).value;
    return std::nullopt;
  };
  std::string errors =
      judgeTensor(observed, output.view.sizes, tile, isRight, getExpected);
  bool isCounted = !errors.empty() && isDigit(errors.front());
  return output.isSampled() && isCounted ? "at least " + errors : errors;
}

Expected<std::unique_ptr<Reference>>
exec::createLoopReference(const LoopProgram &program,
                          const ReferenceInputs &inputs,
                          int64_t exhaustiveLimit) {
  auto reference = std::make_unique<LoopReference>();
  if (Error error = reference->compute(program, inputs, exhaustiveLimit))
    return error;
  return reference;
}
