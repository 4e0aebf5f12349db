//===- Operands.cpp - The memory of a call --------------------------------===//
//
// The only place where the tools call into the runtime's query and run.
//
//===----------------------------------------------------------------------===//

#include "Execution/Operands.h"

#include "Execution/Errors.h"
#include "llvm/ADT/STLExtras.h"

#include <unistd.h>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

std::string CallPlan::getName(size_t tensor) const {
  return tensor < numArguments
             ? "argument " + std::to_string(tensor)
             : "result " + std::to_string(tensor - numArguments);
}

int64_t CallPlan::countBytes() const {
  int64_t bytes = 0;
  for (const Placement &tensor : tensors)
    bytes += countElements(tensor.shape) * getBytes(tensor.type);
  return bytes;
}

Error CallPlan::checkHostMemory(int64_t extraElementBytes) const {
  double needed = 0;
  for (const Placement &tensor : tensors)
    needed += double(countElements(tensor.shape)) *
              double(3 * getBytes(tensor.type) + extraElementBytes);
  double available = double(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (needed > available)
    return makeError(
        "the tensors need about {0:F1} GB on the host, which has {1:F1}",
        needed / 1e9, available / 1e9);
  return Error::success();
}

/// Typed as fp8, the workspace is poisoned with NaN.
static Placement placeWorkspace(size_t bytes) {
  return {TILEGEMM_F8E4M3, {int64_t(bytes)}, {1}};
}

static ElementType getElementType(DLDataType dtype) {
  int type = TILEGEMM_F16;
  while (tilegemmGetTypeInfo(type)->dtype.code != dtype.code ||
         tilegemmGetTypeInfo(type)->dtype.bits != dtype.bits)
    ++type;
  return ElementType(type);
}

Expected<CallPlan> exec::planCall(TileGemmEntry entry, TileGemmDevice *device,
                                  ArrayRef<Placement> arguments,
                                  ArrayRef<int64_t> resultOffsets) {
  SmallVector<DLTensor> tensors;
  for (const Placement &argument : arguments) {
    tensors.push_back(toDLTensor(argument, device, nullptr));
    tensors.back().byte_offset = argument.offset * getBytes(argument.type);
  }
  CallPlan plan{arguments.vec(), arguments.size()};
  std::vector<TileGemmResultShape> results(resultOffsets.size());
  if (Error error = toError(
          tilegemmQuery(entry, device, tensors.data(), tensors.size(),
                        results.data(), results.size(), &plan.workspaceBytes)))
    return error;
  for (auto [result, offset] : zip_equal(results, resultOffsets))
    plan.tensors.push_back({getElementType(result.dtype),
                            Shape(ArrayRef(result.shape, result.ndim)),
                            Shape(ArrayRef(result.strides, result.ndim)),
                            offset});
  return plan;
}

Expected<Operands> Operands::allocate(TileGemmDevice *device,
                                      const CallPlan &plan, int64_t copies) {
  Operands operands(device, plan);
  std::vector<Placement> placements = plan.tensors;
  placements.push_back(placeWorkspace(plan.workspaceBytes));
  for (const Placement &placement : placements) {
    Expected<DeviceTensor> tensor = DeviceTensor::allocate(
        device, placement, &placement == &placements.back() ? 1 : copies);
    if (!tensor)
      return tensor.takeError();
    operands.tensors.push_back(std::move(*tensor));
  }
  return operands;
}

Error Operands::reset(ArrayRef<HostTensor> arguments) {
  for (auto [index, tensor] : enumerate(tensors))
    if (Error error = index < arguments.size() ? tensor.store(arguments[index])
                                               : tensor.poison())
      return error;
  return Error::success();
}

Error Operands::resetWorkspace(size_t bytes) {
  if (bytes != plan.workspaceBytes) {
    if (Error error = DeviceTensor::allocate(device, placeWorkspace(bytes))
                          .moveInto(tensors.back()))
      return error;
    plan.workspaceBytes = bytes;
  }
  return tensors.back().poison();
}

Error Operands::launch(TileGemmEntry entry, void *stream, int64_t copy) const {
  SmallVector<DLTensor> views;
  for (const DeviceTensor &tensor : ArrayRef(tensors).drop_back())
    views.push_back(
        toDLTensor(tensor.getPlacement(), device, tensor.data(copy)));
  return toError(tilegemmRun(
      entry, device, stream, views.data(), plan.numArguments,
      views.data() + plan.numArguments, views.size() - plan.numArguments,
      getWorkspace().data(), plan.workspaceBytes));
}
