//===- Session.cpp - Running, checking and timing -------------------------===//
//
// All candidates, and the peer, share one set of inputs and one reference.
//
//===----------------------------------------------------------------------===//

#include "Execution/Session.h"

#include "Execution/Check.h"
#include "Execution/CublasLt.h"
#include "Execution/Errors.h"
#include "Execution/Scalars.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

static constexpr int64_t kMaxRotatedBytes = int64_t(4) << 30;

static StringRef getDataName(DataKind data) {
  switch (data) {
  case DataKind::Integers:
    return "integers";
  case DataKind::Normal:
    return "normal";
  case DataKind::Given:
    return "given";
  }
  llvm_unreachable("unknown kind of data");
}

std::string Session::describe(const Candidate &candidate) const {
  return candidate.schedule.empty()
             ? "name=tilegemm"
             : "name=tilegemm schedule=\"" + candidate.schedule + "\"";
}

Error Session::prepareInputs(DataKind drawn) {
  reference.reset();
  inputs.clear();
  data = drawn;
  for (auto [index, given] : enumerate(setup.givenInputs)) {
    const Placement &placement = setup.plan.tensors[index];
    if (placement.scalar) {
      inputs.push_back(getScalarTensor(placement));
      continue;
    }
    if (given)
      data = DataKind::Given;
    inputs.push_back(given ? given->clone()
                           : drawTensor(placement, drawn, setup.seed, index));
    if (placement.strides == getCompactStrides(placement.shape))
      continue;
    // Strides may fold elements together; the input is what memory then holds.
    if (Error error = (*operands)[index].store(inputs.back()))
      return error;
    if (Error error = load(index).moveInto(inputs.back()))
      return error;
  }
  return setup.createReference ? prepareReference() : Error::success();
}

Error Session::prepareReference() {
  TileSize tile = setup.candidates.front().tile;
  for (const Candidate &candidate : setup.candidates)
    tile = {std::min(tile.rows, candidate.tile.rows),
            std::min(tile.columns, candidate.tile.columns)};
  if (Error error = setup
                        .createReference({inputs, setup.plan.tensors, data,
                                          setup.shortcuts, tile})
                        .moveInto(reference))
    return error;
  for (const auto &[topic, tensor, fields] : reference->getNotes())
    os << topic << ": " << setup.plan.getName(tensor) << ": " << fields << "\n";
  return Error::success();
}

Error Session::check(const Operands &memory, StringRef subject, TileSize tile) {
  auto faults = findFaults(setup.plan, memory, inputs, *reference, tile);
  if (!faults)
    return faults.takeError();
  ++numChecks;
  numFailures += !faults->empty();
  os << "trial: " << (faults->empty() ? "right" : "WRONG")
     << " data=" << getDataName(data)
     << " comparison=" << (reference->isExact() ? "exact " : "bounded ")
     << subject << "\n";
  for (const std::string &fault : *faults)
    os << "  " << fault << "\n";
  os.flush();
  return Error::success();
}

Error Session::run(DataKind drawn) {
  if (!operands)
    if (Error error =
            Operands::allocate(setup.device, setup.plan).moveInto(operands))
      return error;
  if (Error error = prepareInputs(drawn))
    return error;

  auto runCandidate = [&](const Candidate &candidate) -> Error {
    if (Error error = operands->reset(inputs))
      return error;
    if (Error error = operands->launch(candidate.entry))
      return error;
    if (Error error = toError(tilegemmSynchronize(setup.device, nullptr)))
      return error;
    return reference ? check(*operands, describe(candidate), candidate.tile)
                     : Error::success();
  };
  for (const Candidate &candidate : setup.candidates) {
    Error error = runCandidate(candidate);
    if (error && setup.candidates.size() > 1)
      return makeError("with schedule \"{0}\": {1}", candidate.schedule,
                       toString(std::move(error)));
    if (error)
      return error;
  }
  return Error::success();
}

Expected<HostTensor> Session::load(size_t tensor) const {
  Expected<DeviceTensor::Contents> contents = (*operands)[tensor].load();
  if (!contents)
    return contents.takeError();
  return std::move(contents->elements);
}

//===----------------------------------------------------------------------===//
// Timing
//===----------------------------------------------------------------------===//

Error Session::checkTimed(GpuTimer &timer, Operands &memory,
                          const Contestant &contestant, GpuTimer::Graph graph,
                          StringRef subject, TileSize tile) {
  // The timed graph would update an argument many times over; replay one call.
  if (any_of(seq(inputs.size()),
             [&](size_t i) { return reference->writes(i); }))
    if (Error error = captureCalls(timer, contestant, 1, 1).moveInto(graph))
      return error;
  if (Error error = memory.reset(inputs))
    return error;
  if (Error error = timer.time({{graph}}).takeError())
    return error;
  return check(memory, ("timed=yes " + subject).str(), tile);
}

Work Session::getWork() const {
  const std::vector<Placement> &tensors = setup.plan.tensors;
  // Without a form, the largest argument is taken for a factor.
  const Placement &factor =
      setup.form
          ? tensors[setup.form->a.tensor]
          : *std::ranges::max_element(
                tensors.begin(),
                tensors.begin() + std::max<size_t>(setup.plan.numArguments, 1),
                {}, &Placement::getSpan);
  Work work{.multiplyAdds = double(setup.multiplyAdds),
            .bytes = double(setup.plan.countBytes()),
            .operandType = factor.type,
            .tf32 = setup.shortcuts.tf32};
  if (!setup.form)
    return work;

  // A matmul moves its windows, and no more, once each.
  PerLoop sizes = setup.form->getSizes(tensors);
  auto countBytes = [&](const MatmulOperand &operand) {
    double bytes = getBytes(tensors[operand.tensor].type);
    for (const MatmulOperand::Axis &axis : operand.axes)
      bytes *= axis.loop ? sizes[*axis.loop] : 1;
    return bytes;
  };
  const auto &[a, b, result, addend, fill, isUnsigned] = *setup.form;
  work.multiplyAdds = countElements(sizes);
  work.bytes = countBytes(a) + countBytes(b) + countBytes(result) +
               (addend ? countBytes(*addend) : 0);
  return work;
}

/// `timings` holds the candidates, then the peer if there is one, and last a
/// second entry of the one before it.
void Session::printTimings(const GpuProperties &gpu, ArrayRef<Timing> timings,
                           bool hasPeer) {
  const Timing &twin = timings.back(), &baseline = timings.end()[-2];
  Work work = getWork();
  std::optional<double> roofline = getRooflineSeconds(gpu, work);
  for (auto [index, timing] : enumerate(timings.drop_back())) {
    double seconds = getMedian(timing.seconds);
    os << formatv("bench: time_us={0,-10:F2} tflops={1,-7:F1} gbps={2,-7:F1} ",
                  1e6 * seconds, 2e-12 * work.multiplyAdds / seconds,
                  1e-9 * work.bytes / seconds);
    if (roofline)
      os << formatv("roofline={0:F3} ", *roofline / seconds);
    if (hasPeer)
      os << formatv("vs_cublas={0:F3} ", getSpeedup(timing, baseline));
    os << (index < setup.candidates.size() ? describe(setup.candidates[index])
                                           : "name=cublasLt")
       << "\n";
  }
  os << formatv("noise: {0:F4} ({1} against itself)\n",
                std::fabs(getSpeedup(twin, baseline) - 1),
                hasPeer ? "cublasLt" : "tilegemm");
  os.flush();
}

Error Session::bench(const RaceOptions &options) {
  if (setup.plan.tensors.empty() || getWork().bytes == 0 ||
      (setup.form && getWork().multiplyAdds == 0))
    return makeError("--bench needs a problem that has work to time");
  std::unique_ptr<GpuTimer> timer;
  int ordinal = tilegemmGetDeviceInfo(setup.device)->location.device_id;
  if (Error error = GpuTimer::create(ordinal).moveInto(timer))
    return error;
  GpuProperties gpu = timer->getProperties();

  operands.reset();
  auto bytes = int64_t(getWork().bytes);
  // A copy holds whole tensors, however small the windows that are used.
  int64_t affordable =
      kMaxRotatedBytes / std::max<int64_t>(setup.plan.countBytes(), 1);
  int64_t copies =
      std::min(countCopies(gpu, bytes), std::max<int64_t>(affordable, 1));
  Expected<Operands> memory =
      Operands::allocate(setup.device, setup.plan, copies);
  if (!memory)
    return memory.takeError();

  std::vector<Contestant> contestants;
  contestants.reserve(setup.candidates.size() + 1);
  for (const Candidate &candidate : setup.candidates)
    contestants.push_back([&](void *stream, int64_t copy) {
      return memory->launch(candidate.entry, stream, copy);
    });
  Expected<Contestant> peer =
      setup.form ? createCublasPeer(setup.device, *setup.form, setup.plan,
                                    *memory, setup.shortcuts.tf32)
                 : makeError("the function is not one plain matmul");
  bool hasPeer = bool(peer);
  if (hasPeer)
    contestants.push_back(*peer);
  else
    os << "note: no ratio to cuBLASLt: " << toString(peer.takeError()) << "\n";
  contestants.push_back(contestants.back());

  os << formatv("race: rounds={0} turn_ms={1} copies={2} rotated_mib={3} "
                "l2_mib={4}\n",
                options.rounds, 1e3 * options.turnSeconds, copies,
                copies * bytes >> 20, gpu.cacheBytes >> 20);
  if (Error error = memory->reset(inputs))
    return error;
  Expected<std::vector<Timing>> timings =
      race(*timer, contestants, copies, options);
  if (!timings)
    return timings.takeError();
  printTimings(gpu, *timings, hasPeer);

  for (size_t i = 0; reference && i + 1 < contestants.size(); ++i) {
    bool isOurs = i < setup.candidates.size();
    if (Error error =
            checkTimed(*timer, *memory, contestants[i], (*timings)[i].graph,
                       isOurs ? describe(setup.candidates[i]) : "name=cublasLt",
                       isOurs ? setup.candidates[i].tile : TileSize()))
      return error;
  }
  return Error::success();
}
