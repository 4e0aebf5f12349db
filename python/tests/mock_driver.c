//===- mock_driver.c - A CUDA driver that runs nothing --------------------===//
//
// Two GPUs of compute capability 9.0, which only count what they are asked.
// Loaded as libcuda.so.1, it lets tests follow a call up to its launch.
//
// A kernel takes 10 us by its clock, or 4 if it has MOCK_FAST_THREADS threads.
// One with MOCK_WRONG_THREADS clears byte MOCK_WRONG_BYTE of the third
// allocation, and one with MOCK_REFUSED_THREADS does not start. MOCK_NAME is
// the GPUs' model.
//
//===----------------------------------------------------------------------===//

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// A context is the address of its GPU's ordinal.
static int ordinals[] = {0, 1};
static _Thread_local CUcontext contexts[8];
static _Thread_local int depth;

int mockLaunches, mockModules, mockTensorMaps, mockLastGpu, mockOpenContexts;
int mockLastThreads;
void *mockLastStream;

/// An event, and a graph, is a double: a time in microseconds.
static double now, *capture;
static char *thirdAllocation;

static int getSetting(const char *name) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : 0;
}

CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return CUDA_SUCCESS; }

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute key, int value) {
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes) {
  static int count;
  void *start = NULL;
  if (posix_memalign(&start, 256, bytes))
    return CUDA_ERROR_OUT_OF_MEMORY;
  if (++count == 3)
    thirdAllocation = start;
  *memory = (CUdeviceptr)start;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr memory) {
  free((void *)memory);
  return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  memcpy((void *)to, (void *)from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *f, CUmodule module, const char *name) {
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) { return CUDA_SUCCESS; }

CUresult cuStreamSynchronize(CUstream stream) { return CUDA_SUCCESS; }

CUresult cuCtxGetCurrent(CUcontext *context) {
  *context = contexts[depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  *device = *(int *)contexts[depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  contexts[++depth] = context;
  ++mockOpenContexts;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  *context = contexts[depth--];
  --mockOpenContexts;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  const char *model = getenv("MOCK_NAME");
  snprintf(name, size, "%s", model ? model : "Mock");
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  *context = (CUcontext)&ordinals[device];
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **text) {
  *text = "mock";
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  *module = (CUmodule)image;
  ++mockModules;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *count,
                                                     CUfunction function,
                                                     int threads,
                                                     size_t sharedBytes) {
  *count = 1;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *count, CUfunction function,
                                      const CUlaunchConfig *config) {
  *count = 66;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    *value = 9;
    break;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    *value = 132;
    break;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    *value = 227 << 10;
    break;
  default:
    *value = 0;
  }
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *data,
    const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  memset(map, 0, sizeof *map);
  ++mockTensorMaps;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  ++mockLaunches;
  mockLastStream = config->hStream;
  mockLastThreads = (int)config->blockDimX;
  if (mockLastThreads == getSetting("MOCK_REFUSED_THREADS"))
    return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  *(capture ? capture : &now) +=
      mockLastThreads == getSetting("MOCK_FAST_THREADS") ? 4 : 10;
  if (mockLastThreads == getSetting("MOCK_WRONG_THREADS"))
    thirdAllocation[getSetting("MOCK_WRONG_BYTE")] = 0;
  return cuCtxGetDevice(&mockLastGpu);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  *stream = (CUstream)&now;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) { return CUDA_SUCCESS; }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  capture = calloc(1, sizeof *capture);
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  *graph = (CUgraph)capture;
  capture = NULL;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags) {
  *executable = (CUgraphExec)graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { return CUDA_SUCCESS; }

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  free(executable);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  now += *(double *)executable;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  *event = calloc(1, sizeof(double));
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  free(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  *(double *)event = now;
  return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  *milliseconds = (float)((*(double *)end - *(double *)start) / 1000);
  return CUDA_SUCCESS;
}
