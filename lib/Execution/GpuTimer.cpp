//===- GpuTimer.cpp - Timing work on a GPU --------------------------------===//
//
// All turns are enqueued before any is waited for, so the GPU never idles and
// the cost of launching a graph stays out of the times.
//
//===----------------------------------------------------------------------===//

#include "Execution/GpuTimer.h"

#include "Execution/Errors.h"
#include "llvm/ADT/ScopeExit.h"

#include <cuda.h>
#include <dlfcn.h>

using namespace llvm;
using namespace tilegemm::exec;

// CUDA 13 maps this name to a variant that drivers before 12.8 lack.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *, CUevent, CUevent);

#define TILEGEMM_TIMER_FUNCTIONS(X)                                            \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDevicePrimaryCtxRelease)                                                 \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventElapsedTime)                                                        \
  X(cuEventRecord)                                                             \
  X(cuGetErrorString)                                                          \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecDestroy)                                                        \
  X(cuGraphInstantiateWithFlags)                                               \
  X(cuGraphLaunch)                                                             \
  X(cuStreamBeginCapture)                                                      \
  X(cuStreamCreate)                                                            \
  X(cuStreamDestroy)                                                           \
  X(cuStreamEndCapture)                                                        \
  X(cuStreamSynchronize)

/// Returns from the calling function if a driver call fails.
#define TILEGEMM_TRY(call)                                                     \
  if (Error error = check(call))                                               \
  return error

namespace {

class CudaTimer : public GpuTimer {
public:
  Error open(int ordinal);
  ~CudaTimer() override;

  GpuProperties getProperties() const override;
  Expected<Graph> capture(function_ref<Error(void *)> enqueue) override;
  Expected<std::vector<double>> time(ArrayRef<Turn> turns) override;

private:
  Error loadFunctions();
  Error check(CUresult result) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses): declares the driver's name.
#define TILEGEMM_DECLARE(function) decltype(&::function) function = nullptr;
  TILEGEMM_TIMER_FUNCTIONS(TILEGEMM_DECLARE)
#undef TILEGEMM_DECLARE

  CUdevice device = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  std::vector<CUgraphExec> graphs;
  std::vector<CUevent> events;
};

} // namespace

Error CudaTimer::loadFunctions() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError("no CUDA driver: {0}", dlerror());
#define TILEGEMM_QUOTE(name) #name
#define TILEGEMM_RESOLVE(function)                                             \
  (function) = reinterpret_cast<decltype(function)>(                           \
      dlsym(library, TILEGEMM_QUOTE(function)));                               \
  if (!(function))                                                             \
    return makeError("the CUDA driver lacks {0}", TILEGEMM_QUOTE(function));
  TILEGEMM_TIMER_FUNCTIONS(TILEGEMM_RESOLVE)
#undef TILEGEMM_RESOLVE
  return Error::success();
}

Error CudaTimer::check(CUresult result) const {
  if (result == CUDA_SUCCESS)
    return Error::success();
  const char *text = nullptr;
  cuGetErrorString(result, &text);
  return makeError("timing on the GPU failed: {0}",
                   text ? text : "unknown error");
}

Error CudaTimer::open(int ordinal) {
  if (Error error = loadFunctions())
    return error;
  TILEGEMM_TRY(cuDeviceGet(&device, ordinal));
  TILEGEMM_TRY(cuDevicePrimaryCtxRetain(&context, device));
  TILEGEMM_TRY(cuCtxPushCurrent(context));
  return check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

CudaTimer::~CudaTimer() {
  if (!context)
    return;
  for (CUevent event : events)
    cuEventDestroy(event);
  for (CUgraphExec graph : graphs)
    cuGraphExecDestroy(graph);
  if (stream)
    cuStreamDestroy(stream);
  cuCtxPopCurrent(&context);
  cuDevicePrimaryCtxRelease(device);
}

GpuProperties CudaTimer::getProperties() const {
  auto get = [&](CUdevice_attribute attribute) {
    int value = 0;
    cuDeviceGetAttribute(&value, attribute, device);
    return value;
  };
  // Clocks are in kilohertz, and memory moves data on both edges of its own.
  return {.major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
          .minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
          .multiprocessors = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .clockHertz = 1e3 * get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .memoryBytesPerSecond =
              2e3 * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
              get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8,
          .cacheBytes = get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
}

Expected<GpuTimer::Graph>
CudaTimer::capture(function_ref<Error(void *)> enqueue) {
  TILEGEMM_TRY(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  Error enqueued = enqueue(stream);
  CUgraph graph = nullptr;
  CUresult ended = cuStreamEndCapture(stream, &graph);
  scope_exit destroyGraph([&] {
    if (graph)
      cuGraphDestroy(graph);
  });
  if (enqueued)
    return enqueued;
  TILEGEMM_TRY(ended);
  CUgraphExec executable;
  TILEGEMM_TRY(cuGraphInstantiateWithFlags(&executable, graph, 0));
  graphs.push_back(executable);
  return graphs.size() - 1;
}

Expected<std::vector<double>> CudaTimer::time(ArrayRef<Turn> turns) {
  while (events.size() <= turns.size()) {
    CUevent event;
    TILEGEMM_TRY(cuEventCreate(&event, CU_EVENT_DEFAULT));
    events.push_back(event);
  }

  TILEGEMM_TRY(cuEventRecord(events[0], stream));
  for (size_t i = 0; i < turns.size(); ++i) {
    for (int64_t replay = 0; replay < turns[i].replays; ++replay)
      TILEGEMM_TRY(cuGraphLaunch(graphs[turns[i].graph], stream));
    TILEGEMM_TRY(cuEventRecord(events[i + 1], stream));
  }
  TILEGEMM_TRY(cuStreamSynchronize(stream));

  std::vector<double> seconds;
  for (size_t i = 0; i < turns.size(); ++i) {
    float milliseconds;
    TILEGEMM_TRY(cuEventElapsedTime(&milliseconds, events[i], events[i + 1]));
    seconds.push_back(1e-3 * milliseconds);
  }
  return seconds;
}

Expected<std::unique_ptr<GpuTimer>> GpuTimer::create(int ordinal) {
  auto timer = std::make_unique<CudaTimer>();
  if (Error error = timer->open(ordinal))
    return error;
  return timer;
}
