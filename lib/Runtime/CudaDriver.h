//===- CudaDriver.h - The CUDA driver, loaded at run time -------*- C -*-===//
//
// A table of the driver functions that the runtime calls. cuda.h supplies their
// types and, through its macros, their versioned names.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_CUDADRIVER_H
#define TILEGEMM_RUNTIME_CUDADRIVER_H

#include <cuda.h>

#define TILEGEMM_CUDA_FUNCTIONS(X)                                             \
  X(cuCtxGetCurrent)                                                           \
  X(cuCtxGetDevice)                                                            \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetCount)                                                          \
  X(cuDeviceGetName)                                                           \
  X(cuDevicePrimaryCtxRelease)                                                 \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuDriverGetVersion)                                                        \
  X(cuFuncSetAttribute)                                                        \
  X(cuGetErrorString)                                                          \
  X(cuInit)                                                                    \
  X(cuLaunchKernelEx)                                                          \
  X(cuMemAlloc)                                                                \
  X(cuMemFree)                                                                 \
  X(cuMemcpy)                                                                  \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleLoadDataEx)                                                        \
  X(cuModuleUnload)                                                            \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                               \
  X(cuOccupancyMaxActiveClusters)                                              \
  X(cuStreamSynchronize)                                                       \
  X(cuTensorMapEncodeTiled)

typedef struct CudaDriver {
#define TILEGEMM_DECLARE(function) __typeof__(function) *(function);
  TILEGEMM_CUDA_FUNCTIONS(TILEGEMM_DECLARE)
#undef TILEGEMM_DECLARE
} CudaDriver;

/// Valid once loadCudaDriver has succeeded.
extern CudaDriver cuda;

/// Loads and initialises the driver, once. Returns null, or why it failed.
const char *loadCudaDriver(void);

const char *describeCudaResult(CUresult result);

#endif // TILEGEMM_RUNTIME_CUDADRIVER_H
