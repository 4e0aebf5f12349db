//===- Arena.cpp - Where candidates are checked and timed -----------------===//

#include "Autotuner/Arena.h"

#include "Execution/Errors.h"
#include "Execution/RandomData.h"
#include "Execution/Scalars.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::autotune;
using namespace tilegemm::exec;

/// Each is a call to capture for every entry of every race.
constexpr int64_t kMaxCopies = 64;
constexpr int64_t kMaxRotatedBytes = int64_t{4} << 30;
constexpr double kTurnSeconds = 1e-3;

/// The ends of groups of which the largest has about five times the rows of the
/// smallest.
static HostTensor drawEnds(int64_t count, int64_t size) {
  HostTensor ends =
      drawTensor(TILEGEMM_I32, {count}, DataKind::Integers, /*seed=*/0, 0);
  std::vector<double> sums(count);
  double total = 0;
  for (auto [group, sum] : enumerate(sums))
    sum = total += ends.get(int64_t(group)) + 4.5;
  for (auto [group, sum] : enumerate(sums))
    ends.set(int64_t(group), std::round(sum / total * double(size)));
  return ends;
}

/// Drawing all of a large tensor would take much of the tuner's time.
Error Arena::draw(Operands &memory, unsigned index, DataKind kind) {
  DeviceTensor &tensor = memory[index];
  // A prime, so that no two rows or tiles nearby are alike.
  constexpr int64_t kPeriod = 1048573;
  const Placement &placement = tensor.getPlacement();
  if (placement.scalar)
    return tensor.store(getScalarTensor(placement));
  if (offsets && offsets->index == index)
    return tensor.store(drawEnds(placement.shape.front(), offsets->size));
  return tensor.fill(drawTensor(placement.type,
                                {std::min(placement.getSpan(), kPeriod)}, kind,
                                /*seed=*/0, index));
}

Expected<Arena>
Arena::create(TileGemmDevice *device, GpuTimer *timer, TileGemmEntry reference,
              ArrayRef<Placement> arguments, ArrayRef<unsigned> outputs,
              ArrayRef<unsigned> inPlace, std::optional<Offsets> offsets) {
  Arena arena;
  arena.offsets = offsets;
  arena.device = device;
  arena.timer = timer;
  SmallVector<unsigned> read;
  for (unsigned index : seq<unsigned>(arguments.size()))
    if (!is_contained(outputs, index) || is_contained(inPlace, index))
      read.push_back(index);

  if (Error error =
          planCall(reference, device, arguments, {}).moveInto(arena.plan))
    return error;
  if (Error error = arena.plan.checkHostMemory(/*extraElementBytes=*/0))
    return error;
  if (Error error = arena.prepareChecks(outputs, read))
    return error;
  if (Error error = arena.run(reference))
    return error;
  for (Output &output : arena.outputs)
    if (Error error = (*arena.checked)[output.index]
                          .hash(arena.transfer)
                          .moveInto(output.expected))
      return error;
  if (Error error = timer ? arena.prepareRaces(read) : Error::success())
    return error;
  return arena;
}

Error Arena::prepareChecks(ArrayRef<unsigned> written,
                           ArrayRef<unsigned> read) {
  if (Error error = Operands::allocate(device, plan).moveInto(checked))
    return error;
  for (unsigned index : read)
    if (Error error = draw(*checked, index, DataKind::Integers))
      return error;
  for (unsigned index : written) {
    Expected<DeviceTensor> start =
        DeviceTensor::allocate(device, plan.tensors[index]);
    if (!start)
      return start.takeError();
    if (Error error = is_contained(read, index)
                          ? start->copyFrom((*checked)[index])
                          : start->poison())
      return error;
    outputs.push_back({index, std::move(*start)});
  }
  return Error::success();
}

Error Arena::prepareRaces(ArrayRef<unsigned> read) {
  // A copy of a window holds the gaps between its rows too.
  int64_t touched = 0, held = 0;
  for (const Placement &tensor : plan.tensors) {
    touched += std::min(tensor.getSpan(), countElements(tensor.shape)) *
               getBytes(tensor.type);
    held += tensor.getSpan() * getBytes(tensor.type);
  }
  copies = std::min({countCopies(timer->getProperties(), touched), kMaxCopies,
                     std::max<int64_t>(kMaxRotatedBytes / held, 1)});
  if (Error error = Operands::allocate(device, plan, copies).moveInto(timed))
    return error;
  for (unsigned index : read)
    if (Error error = draw(*timed, index, DataKind::Normal))
      return error;
  return Error::success();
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

  for (const Output &output : outputs)
    if (Error error = (*checked)[output.index].copyFrom(output.start))
      return error;
  if (Error error = checked->launch(entry))
    return error;
  return toError(tilegemmSynchronize(device, nullptr));
}

Expected<std::string> Arena::check(TileGemmEntry entry) {
  if (Error error = run(entry)) {
    // A kernel that cannot start, unlike one that faults, leaves the GPU
    // usable.
    if (tilegemmSynchronize(device, nullptr) == TILEGEMM_SUCCESS)
      return toString(std::move(error));
    return error;
  }
  for (Output &output : outputs) {
    const DeviceTensor &tensor = (*checked)[output.index];
    Expected<uint64_t> observed = tensor.hash(transfer);
    if (!observed)
      return observed.takeError();
    if (*observed == output.expected)
      continue;
    Expected<DeviceTensor::Contents> result = tensor.load();
    if (!result)
      return result.takeError();
    return result->damagedGuardBytes > 0
               ? "it wrote outside a result"
               : "its result is not the default schedule's";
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
