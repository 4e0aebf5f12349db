//===- CudaDriver.c - The CUDA driver, loaded at run time -----------------===//
//
// Fills the table of driver functions, so that a program links and starts on a
// machine that has no driver.
//
//===----------------------------------------------------------------------===//

#include "Runtime/CudaDriver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

CudaDriver cuda;
static char loadError[512];

#define QUOTE(name) #name

static void load(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    snprintf(loadError, sizeof loadError, "no CUDA driver: %s", dlerror());
    return;
  }

  const char *missing = NULL;
#define RESOLVE(function)                                                      \
  cuda.function = (__typeof__(function) *)dlsym(library, QUOTE(function));     \
  if (!cuda.function)                                                          \
    missing = QUOTE(function);
  TILEGEMM_CUDA_FUNCTIONS(RESOLVE)
#undef RESOLVE
  if (missing) {
    snprintf(
        loadError, sizeof loadError,
        "the CUDA driver lacks %s; a driver for CUDA 12 or later is needed",
        missing);
    return;
  }

  CUresult result = cuda.cuInit(0);
  if (result != CUDA_SUCCESS)
    snprintf(loadError, sizeof loadError, "no GPU: the CUDA driver reports: %s",
             describeCudaResult(result));
}

const char *loadCudaDriver(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return loadError[0] ? loadError : NULL;
}

const char *describeCudaResult(CUresult result) {
  const char *text = NULL;
  cuda.cuGetErrorString(result, &text);
  return text ? text : "unknown error";
}
