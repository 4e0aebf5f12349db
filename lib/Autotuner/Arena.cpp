//===- Arena.cpp - Where candidates are checked and timed -----------------===//

#include "Autotuner/Arena.h"

#include "Execution/Errors.h"
#include "Execution/RandomData.h"
#include "Execution/Scalars.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::autotune;
using namespace tilegemm::exec;

/// Each is a call to capture for every entry of every race.
constexpr int64_t kMaxCopies = 64;
constexpr int64_t kMaxRotatedBytes = int64_t{4} << 30;
constexpr double kTurnSeconds = 1e-3;

static HostTensor draw(const CallPlan &plan, size_t index, DataKind kind) {
  const Placement &tensor = plan.tensors[index];
  return tensor.scalar
             ? getScalarTensor(tensor)
             : drawTensor(tensor.type, tensor.shape, kind, /*seed=*/0, index);
}

Expected<Arena> Arena::create(TileGemmDevice *device, GpuTimer *timer,
                              TileGemmEntry reference,
                              ArrayRef<Placement> arguments,
                              ArrayRef<unsigned> outputs,
                              ArrayRef<unsigned> inPlace) {
  Arena arena;
  arena.device = device;
  arena.timer = timer;
  arena.outputs.assign(outputs.begin(), outputs.end());
  if (Error error =
          planCall(reference, device, arguments, {}).moveInto(arena.plan))
    return error;
  if (Error error = arena.plan.checkHostMemory(/*extraElementBytes=*/0))
    return error;
  for (unsigned index : inPlace)
    arena.addends.emplace(index, draw(arena.plan, index, DataKind::Integers));
  if (Error error = arena.prepareChecks(reference))
    return error;
  if (Error error = timer ? arena.prepareRaces() : Error::success())
    return error;
  return arena;
}

static Error fill(Operands &memory, const CallPlan &plan, DataKind kind,
                  function_ref<bool(size_t)> isNeeded) {
  for (size_t index : seq(plan.tensors.size()))
    if (Error error = isNeeded(index)
                          ? memory[index].store(draw(plan, index, kind))
                          : Error::success())
      return error;
  return Error::success();
}

Error Arena::prepareChecks(TileGemmEntry reference) {
  if (Error error = Operands::allocate(device, plan).moveInto(checked))
    return error;
  if (Error error = fill(*checked, plan, DataKind::Integers,
                         [&](size_t i) { return !is_contained(outputs, i); }))
    return error;
  if (Error error = run(reference))
    return error;
  for (unsigned index : outputs) {
    Expected<DeviceTensor::Contents> result = (*checked)[index].load();
    if (!result)
      return result.takeError();
    expected.push_back(std::move(result->elements));
  }
  return Error::success();
}

Error Arena::prepareRaces() {
  int64_t bytes = 0;
  for (const Placement &tensor : plan.tensors)
    bytes += std::min(tensor.getSpan(), countElements(tensor.shape)) *
             getBytes(tensor.type);
  copies = std::min({countCopies(timer->getProperties(), bytes), kMaxCopies,
                     std::max<int64_t>(kMaxRotatedBytes / bytes, 1)});
  if (Error error = Operands::allocate(device, plan, copies).moveInto(timed))
    return error;
  return fill(*timed, plan, DataKind::Normal, [&](size_t i) {
    return !is_contained(outputs, i) || addends.contains(i);
  });
}

Error Arena::run(TileGemmEntry entry) {
  Expected<CallPlan> needs = planCall(entry, device, plan.tensors, {});
  if (!needs)
    return needs.takeError();
  // The checked workspace has no room to spare, so its guard shows an overrun.
  if (Error error = checked->resetWorkspace(needs->workspaceBytes))
    return error;
  if (timed && needs->workspaceBytes > timed->getWorkspaceBytes())
    if (Error error = timed->resetWorkspace(needs->workspaceBytes))
      return error;

  for (unsigned index : outputs) {
    auto addend = addends.find(index);
    DeviceTensor &output = (*checked)[index];
    if (Error error = addend == addends.end() ? output.poison()
                                              : output.store(addend->second))
      return error;
  }
  if (Error error = checked->launch(entry))
    return error;
  return toError(tilegemmSynchronize(device, nullptr));
}

Expected<std::string> Arena::check(TileGemmEntry entry) {
  if (Error error = run(entry))
    return error;
  for (auto [index, right] : zip_equal(outputs, expected)) {
    Expected<DeviceTensor::Contents> result = (*checked)[index].load();
    if (!result)
      return result.takeError();
    if (result->damagedGuardBytes > 0)
      return "it wrote outside a result";
    if (std::memcmp(result->elements.data(), right.data(),
                    right.getByteSize()) != 0)
      return "its result is not the default schedule's";
  }
  Expected<DeviceTensor::Contents> workspace = checked->getWorkspace().load();
  if (!workspace)
    return workspace.takeError();
  return workspace->damagedGuardBytes > 0 ? "it wrote outside the workspace"
                                          : "";
}

Expected<std::vector<Timing>> Arena::race(ArrayRef<TileGemmEntry> entries,
                                          int rounds) {
  std::vector<Contestant> contestants;
  for (TileGemmEntry entry : entries)
    contestants.emplace_back([this, entry](void *stream, int64_t copy) {
      return timed->launch(entry, stream, copy);
    });
  return exec::race(*timer, contestants, copies,
                    {.rounds = rounds, .turnSeconds = kTurnSeconds});
}

double Arena::estimateSeconds(double callSeconds, int rounds) const {
  // Two turns of trial, one of warming up, and capturing a graph.
  constexpr int kOtherTurns = 3;
  constexpr double kCaptureSeconds = 3e-3;
  return kCaptureSeconds +
         (rounds + kOtherTurns) * std::max(kTurnSeconds, callSeconds * copies);
}
