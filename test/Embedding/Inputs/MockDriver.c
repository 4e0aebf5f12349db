//===- MockDriver.c - A CUDA driver that only records ---------------------===//
//
// Prints a line for each launch, with all that would decide what the kernel
// does. It learns the sizes of the parameters from the image, so it lists them
// only for PTX. MOCK_GPU is the compute capability, such as 90, and
// MOCK_DRIVER the version of CUDA, such as 12000.
//
//===----------------------------------------------------------------------===//

#include <cuda.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Processors = 6, MaxAllocations = 1024, SharedBytes = 227 * 1024 };

struct CUfunc_st {
  const char *image;
  int sharedLimit;
  char name[];
};

static struct {
  unsigned char *data;
  size_t bytes;
} allocations[MaxAllocations];
static int numAllocations;

/// An address in an allocation is told by that allocation's contents, so that
/// two uploads of a constant look the same.
static void printValue(FILE *out, uint64_t value) {
  for (int i = 0; i < numAllocations; ++i) {
    uint64_t offset = value - (uintptr_t)allocations[i].data;
    if (offset >= allocations[i].bytes)
      continue;
    uint32_t hash = 0;
    for (size_t j = 0; j < allocations[i].bytes; ++j)
      hash = hash * 31 + allocations[i].data[j];
    fprintf(out, "data%08" PRIx32 "+%" PRIu64, hash, offset);
    return;
  }
  fprintf(out, "%#" PRIx64, value);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  void *data = NULL;
  if (numAllocations == MaxAllocations || posix_memalign(&data, 256, bytes))
    return CUDA_ERROR_OUT_OF_MEMORY;
  allocations[numAllocations].data = memset(data, 0, bytes);
  allocations[numAllocations++].bytes = bytes;
  *address = (uintptr_t)data;
  return CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  memmove((void *)(uintptr_t)to, (void *)(uintptr_t)from, bytes);
  return CUDA_SUCCESS;
}

/// A map holds the address of a text that describes it.
CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *address,
    const cuuint64_t *sizes, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  char *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  printValue(out, (uintptr_t)address);
  fprintf(out, " type=%d modes=%d,%d,%d,%d", type, interleave, swizzle,
          promotion, fill);
  for (cuuint32_t d = 0; d < rank; ++d)
    fprintf(out, " [size=%" PRIu64 " stride=%" PRIu64 " box=%u step=%u]",
            sizes[d], d ? strides[d - 1] : 0, box[d], steps[d]);
  fclose(out);
  map->opaque[0] = (uintptr_t)text;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image,
                            unsigned numOptions, CUjit_option *options,
                            void **values) {
  *module = (CUmodule)strdup(image);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  *function = calloc(1, sizeof **function + strlen(name) + 1);
  (*function)->image = (const char *)module;
  memcpy((*function)->name, name, strlen(name) + 1);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                            int value) {
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    function->sharedLimit = value;
  return CUDA_SUCCESS;
}

/// Declarations read `.param .u64 name`, or `.param .align 2 .b8 name[2]`.
static void printParameters(CUfunction function, void **parameters) {
  char start[256];
  snprintf(start, sizeof start, ".entry %s(", function->name);
  const char *at = strstr(function->image, start);
  const char *end = at ? strchr(at, ')') : NULL;
  while (at && (at = strstr(at, ".param .")) && at < end) {
    at += strlen(".param .");
    size_t bytes = *at == 'a' ? strtoul(strchr(at, '[') + 1, NULL, 10)
                              : strtoul(at + 1, NULL, 10) / 8;
    uint64_t value = 0;
    memcpy(&value, *parameters++, bytes < sizeof value ? bytes : sizeof value);
    putchar(' ');
    if (bytes != sizeof(CUtensorMap))
      printValue(stdout, value);
    else
      printf("map(%s)", value ? (const char *)(uintptr_t)value : "");
  }
}

static unsigned getClusterSize(const CUlaunchConfig *config) {
  for (unsigned i = 0; i < config->numAttrs; ++i)
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      return config->attrs[i].value.clusterDim.x;
  return 1;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  if (config->sharedMemBytes > (unsigned)function->sharedLimit)
    return CUDA_ERROR_INVALID_VALUE;
  char target[16] = "cubin";
  const char *directive = strstr(function->image, ".target ");
  if (directive)
    sscanf(directive, ".target %15s", target);
  printf("%s %s grid=%u,%u,%u block=%u,%u,%u cluster=%u shared=%u", target,
         function->name, config->gridDimX, config->gridDimY, config->gridDimZ,
         config->blockDimX, config->blockDimY, config->blockDimZ,
         getClusterSize(config), config->sharedMemBytes);
  for (unsigned i = 0; i < config->numAttrs; ++i)
    if (config->attrs[i].id ==
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
      printf(" dependent=%d",
             config->attrs[i].value.programmaticStreamSerializationAllowed);
  printParameters(function, parameters);
  putchar('\n');
  fflush(stdout);
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  const char *driver = getenv("MOCK_DRIVER");
  *version = driver ? (int)strtol(driver, NULL, 10) : 12000;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                              CUdevice device) {
  const char *gpu = getenv("MOCK_GPU");
  int capability = gpu ? (int)strtol(gpu, NULL, 10) : 90;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    *value = capability / 10;
    return CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    *value = capability % 10;
    return CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    *value = Processors;
    return CUDA_SUCCESS;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    *value = SharedBytes;
    return CUDA_SUCCESS;
  default:
    return CUDA_ERROR_INVALID_VALUE;
  }
}

#define ANSWER(function, parameters, answer)                                   \
  CUresult function parameters {                                               \
    (void)(answer);                                                            \
    return CUDA_SUCCESS;                                                       \
  }
ANSWER(cuCtxGetCurrent, (CUcontext * context), *context = NULL)
ANSWER(cuCtxGetDevice, (CUdevice * device), *device = 0)
ANSWER(cuCtxPopCurrent, (CUcontext * context), *context = NULL)
ANSWER(cuCtxPushCurrent, (CUcontext context), 0)
ANSWER(cuDeviceGet, (CUdevice * device, int ordinal), *device = ordinal)
ANSWER(cuDeviceGetCount, (int *count), *count = 1)
ANSWER(cuDeviceGetName, (char *name, int bytes, CUdevice device),
       snprintf(name, bytes, "the mock GPU"))
ANSWER(cuDevicePrimaryCtxRelease, (CUdevice device), 0)
ANSWER(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device),
       *context = (CUcontext)allocations)
ANSWER(cuGetErrorString, (CUresult result, const char **text),
       *text = "the mock driver refused")
ANSWER(cuInit, (unsigned flags), 0)
ANSWER(cuMemFree, (CUdeviceptr address), 0)
ANSWER(cuModuleUnload, (CUmodule module), 0)
ANSWER(cuOccupancyMaxActiveBlocksPerMultiprocessor,
       (int *blocks, CUfunction function, int threads, size_t sharedBytes),
       *blocks = 2 * sharedBytes > SharedBytes ? 1 : 2)
ANSWER(cuOccupancyMaxActiveClusters,
       (int *clusters, CUfunction function, const CUlaunchConfig *config),
       *clusters = Processors / (int)getClusterSize(config))
ANSWER(cuStreamSynchronize, (CUstream stream), 0)
