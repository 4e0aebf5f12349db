//===- CudaBackend.c - A GPU as a device ----------------------------------===//
//
// Implements the backend through the CUDA driver. Each function makes the
// device's context current for its own duration, so it works from any thread
// and leaves the thread as it found it.
//
//===----------------------------------------------------------------------===//

#include "Runtime/CudaDriver.h"
#include "Runtime/Device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// Larger clusters need the kernel's explicit consent.
enum { MaxPortableClusterSize = 8 };
/// CUDA 12.3, the first whose graphs can capture a dependent launch.
enum { FirstDriverWithDependentLaunch = 12030 };
enum { MaxLaunchAttributes = 2 };
enum { NumBuckets = 256 };

typedef struct LoadedKernel {
  struct LoadedKernel *next;
  uint64_t hash[2];
  int32_t threads, clusterSize, sharedBytes;
  CUmodule module;
  bool ownsModule;
  CUfunction function;
  int64_t residentClusters;
  char name[];
} LoadedKernel;

typedef struct Gpu {
  CUdevice device;
  CUcontext context;
  bool retainsPrimaryContext;
  bool allowsDependentLaunch;
  const TileGemmDeviceInfo *info;
  /// Each only ever grows at its head, so launches read it without the lock.
  _Atomic(LoadedKernel *) kernels[NumBuckets];
  pthread_mutex_t loading;
} Gpu;

TILEGEMM_PRINTF(1) static const char *formatError(const char *format, ...) {
  static _Thread_local char text[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  return text;
}

static const char *check(CUresult result, const char *action) {
  if (result == CUDA_SUCCESS)
    return NULL;
  return formatError("%s failed: %s", action, describeCudaResult(result));
}

/// Returns what leaveContext needs. A failure shows in the next driver call.
static bool enterContext(const Gpu *gpu) {
  CUcontext current = NULL;
  cuda.cuCtxGetCurrent(&current);
  return current != gpu->context &&
         cuda.cuCtxPushCurrent(gpu->context) == CUDA_SUCCESS;
}

static void leaveContext(bool entered) {
  CUcontext popped;
  if (entered)
    cuda.cuCtxPopCurrent(&popped);
}

static int getAttribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  cuda.cuDeviceGetAttribute(&value, attribute, device);
  return value;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static const char *allocate(void *self, size_t bytes, void **memory) {
  bool entered = enterContext(self);
  CUdeviceptr address = 0;
  CUresult result = cuda.cuMemAlloc(&address, bytes);
  leaveContext(entered);
  *memory = (void *)(uintptr_t)address;
  if (result == CUDA_SUCCESS)
    return NULL;
  return formatError("allocating %zu bytes on the GPU failed: %s", bytes,
                     describeCudaResult(result));
}

static void deallocate(void *self, void *memory) {
  bool entered = enterContext(self);
  cuda.cuMemFree((uintptr_t)memory);
  leaveContext(entered);
}

static const char *copy(void *self, void *to, const void *from, size_t bytes) {
  bool entered = enterContext(self);
  CUresult result = cuda.cuMemcpy((uintptr_t)to, (uintptr_t)from, bytes);
  // cuMemcpy may return before data that is bound for the GPU has arrived.
  if (result == CUDA_SUCCESS)
    result = cuda.cuStreamSynchronize(NULL);
  leaveContext(entered);
  return check(result, "a copy");
}

static const char *synchronize(void *self, void *stream) {
  bool entered = enterContext(self);
  CUresult result = cuda.cuStreamSynchronize(stream);
  leaveContext(entered);
  return check(result, "work on the GPU");
}

//===----------------------------------------------------------------------===//
// Tensor maps
//===----------------------------------------------------------------------===//

static CUtensorMapDataType getMapType(const TileGemmTensorMapRecipe *recipe) {
  switch (recipe->elementBytes) {
  case 1:
    return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  case 2:
    return CU_TENSOR_MAP_DATA_TYPE_UINT16;
  case 4:
    return recipe->roundToTF32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                               : CU_TENSOR_MAP_DATA_TYPE_UINT32;
  default:
    return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  }
}

static CUtensorMapSwizzle getMapSwizzle(int32_t swizzleBytes) {
  switch (swizzleBytes) {
  case 32:
    return CU_TENSOR_MAP_SWIZZLE_32B;
  case 64:
    return CU_TENSOR_MAP_SWIZZLE_64B;
  case 128:
    return CU_TENSOR_MAP_SWIZZLE_128B;
  default:
    return CU_TENSOR_MAP_SWIZZLE_NONE;
  }
}

/// A call asks for each map twice, dry and for real, and the next call often
/// for the same. A map depends on nothing but its recipe and the kind of GPU.
typedef struct RecentMap {
  int32_t computeCapability;
  TileGemmTensorMapRecipe recipe;
  char map[TILEGEMM_TENSOR_MAP_BYTES];
} RecentMap;

static RecentMap *getRecentMap(const TileGemmTensorMapRecipe *recipe) {
  enum { HashBits = 5 };
  static const uint64_t goldenRatio = UINT64_C(0x9E3779B97F4A7C15);
  static _Thread_local RecentMap maps[1 << HashBits];
  return &maps[(uintptr_t)recipe->data * goldenRatio >> (64 - HashBits)];
}

static bool areEqual(const TileGemmTensorMapRecipe *a,
                     const TileGemmTensorMapRecipe *b) {
  return memcmp(a, b, offsetof(TileGemmTensorMapRecipe, box) + sizeof a->box) ==
         0;
}

static const char *encodeTensorMap(void *self, void *map,
                                   const TileGemmTensorMapRecipe *recipe) {
  const Gpu *gpu = self;
  if (gpu->info->major < 9)
    return formatError("the function was compiled for a GPU with TMA, but %s "
                       "has compute capability %d.%d",
                       gpu->info->name, gpu->info->major, gpu->info->minor);
  int32_t computeCapability = 10 * gpu->info->major + gpu->info->minor;
  RecentMap *recent = getRecentMap(recipe);
  if (recent->computeCapability == computeCapability &&
      areEqual(&recent->recipe, recipe)) {
    memcpy(map, recent->map, sizeof recent->map);
    return NULL;
  }

  static const cuuint32_t everyElement[] = {1, 1, 1, 1, 1};
  // Some versions of cuda.h align CUtensorMap more strictly than the ABI does.
  CUtensorMap encoded;
  _Static_assert(sizeof encoded == TILEGEMM_TENSOR_MAP_BYTES, "");
  bool entered = enterContext(gpu);
  CUresult result = cuda.cuTensorMapEncodeTiled(
      &encoded, getMapType(recipe), recipe->rank, recipe->data, recipe->sizes,
      recipe->strideBytes, recipe->box, everyElement,
      CU_TENSOR_MAP_INTERLEAVE_NONE, getMapSwizzle(recipe->swizzleBytes),
      CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  leaveContext(entered);
  if (result == CUDA_SUCCESS) {
    memcpy(map, &encoded, sizeof encoded);
    memcpy(recent->map, &encoded, sizeof encoded);
    recent->recipe = *recipe;
    recent->computeCapability = computeCapability;
  }
  return check(result, "encoding its tensor map");
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

/// The configuration points at `attributes`, which this fills.
static CUlaunchConfig configure(const TileGemmKernel *kernel, int64_t clusters,
                                CUlaunchAttribute *attributes) {
  attributes[0] = (CUlaunchAttribute){
      .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
      .value.clusterDim = {.x = kernel->clusterSize, .y = 1, .z = 1}};
  return (CUlaunchConfig){.gridDimX = clusters * kernel->clusterSize,
                          .gridDimY = 1,
                          .gridDimZ = 1,
                          .blockDimX = kernel->threads,
                          .blockDimY = 1,
                          .blockDimZ = 1,
                          .sharedMemBytes = kernel->sharedBytes,
                          .attrs = attributes,
                          .numAttrs = kernel->clusterSize > 1};
}

static const char *refuseKernel(const Gpu *gpu, const TileGemmKernel *kernel,
                                const char *reason) {
  return formatError("kernel '%s', compiled for %s, cannot run on %s (compute "
                     "capability %d.%d): %s",
                     kernel->name, kernel->target, gpu->info->name,
                     gpu->info->major, gpu->info->minor, reason);
}

static const char *loadModule(const Gpu *gpu, const TileGemmKernel *kernel,
                              CUmodule *module) {
  if (kernel->imageKind == TILEGEMM_IMAGE_NVVM)
    return refuseKernel(gpu, kernel, "its image is for the simulator");
  char log[512] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(uintptr_t)(sizeof log - 1)};
  CUresult result =
      cuda.cuModuleLoadDataEx(module, kernel->image, 2, options, values);
  if (result == CUDA_SUCCESS)
    return NULL;
  log[strcspn(log, "\n")] = '\0';
  return refuseKernel(gpu, kernel, log[0] ? log : describeCudaResult(result));
}

static CUresult countResidentClusters(const Gpu *gpu,
                                      const TileGemmKernel *kernel,
                                      CUfunction function, int *clusters) {
  int processors =
      getAttribute(gpu->device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  if (kernel->clusterSize > 1) {
    CUlaunchAttribute cluster;
    CUlaunchConfig config = configure(kernel, processors, &cluster);
    return cuda.cuOccupancyMaxActiveClusters(clusters, function, &config);
  }
  CUresult result = cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
      clusters, function, kernel->threads, kernel->sharedBytes);
  *clusters *= processors;
  return result;
}

static const char *prepareFunction(const Gpu *gpu, const TileGemmKernel *kernel,
                                   LoadedKernel *loaded) {
  int sharedLimit = getAttribute(
      gpu->device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  if (kernel->sharedBytes > sharedLimit) {
    char reason[96];
    snprintf(reason, sizeof reason,
             "it needs %d bytes of shared memory; the GPU has %d",
             kernel->sharedBytes, sharedLimit);
    return refuseKernel(gpu, kernel, reason);
  }

  int clusters = 0;
  CUresult result =
      cuda.cuModuleGetFunction(&loaded->function, loaded->module, kernel->name);
  if (result == CUDA_SUCCESS)
    result = cuda.cuFuncSetAttribute(
        loaded->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        kernel->sharedBytes);
  if (result == CUDA_SUCCESS && kernel->clusterSize > MaxPortableClusterSize)
    result = cuda.cuFuncSetAttribute(
        loaded->function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        1);
  if (result == CUDA_SUCCESS)
    result = countResidentClusters(gpu, kernel, loaded->function, &clusters);
  if (result != CUDA_SUCCESS)
    return refuseKernel(gpu, kernel, describeCudaResult(result));
  if (clusters < 1)
    return refuseKernel(gpu, kernel, "not even one of its clusters fits");
  loaded->residentClusters = clusters;
  return NULL;
}

static _Atomic(LoadedKernel *) *getBucket(Gpu *gpu,
                                          const TileGemmKernel *kernel) {
  uint64_t hash = kernel->hash[0];
  for (const char *c = kernel->name; *c; ++c)
    hash = hash * 31 + (unsigned char)*c;
  return &gpu->kernels[hash % NumBuckets];
}

static bool haveSameImage(const LoadedKernel *loaded,
                          const TileGemmKernel *kernel) {
  return loaded->hash[0] == kernel->hash[0] &&
         loaded->hash[1] == kernel->hash[1];
}

/// A loaded module that `kernel` can share with others of its image, or null.
/// A function has one limit on shared memory, so it serves one launch shape.
static CUmodule findModule(Gpu *gpu, const TileGemmKernel *kernel) {
  CUmodule module = NULL;
  for (int i = 0; i < NumBuckets; ++i) {
    const LoadedKernel *loaded = atomic_load(&gpu->kernels[i]);
    for (; loaded; loaded = loaded->next) {
      if (!haveSameImage(loaded, kernel))
        continue;
      if (strcmp(loaded->name, kernel->name) == 0)
        return NULL;
      module = loaded->module;
    }
  }
  return module;
}

static const LoadedKernel *findKernel(Gpu *gpu, const TileGemmKernel *kernel) {
  const LoadedKernel *loaded = atomic_load(getBucket(gpu, kernel));
  for (; loaded; loaded = loaded->next)
    if (haveSameImage(loaded, kernel) && loaded->threads == kernel->threads &&
        loaded->clusterSize == kernel->clusterSize &&
        loaded->sharedBytes == kernel->sharedBytes &&
        strcmp(loaded->name, kernel->name) == 0)
      break;
  return loaded;
}

static const char *loadKernel(Gpu *gpu, const TileGemmKernel *kernel) {
  size_t nameBytes = strlen(kernel->name) + 1;
  LoadedKernel *loaded = calloc(1, sizeof *loaded + nameBytes);
  if (!loaded)
    return "out of host memory";
  memcpy(loaded->hash, kernel->hash, sizeof loaded->hash);
  memcpy(loaded->name, kernel->name, nameBytes);
  loaded->threads = kernel->threads;
  loaded->clusterSize = kernel->clusterSize;
  loaded->sharedBytes = kernel->sharedBytes;
  loaded->module = findModule(gpu, kernel);
  loaded->ownsModule = !loaded->module;

  bool entered = enterContext(gpu);
  const char *error =
      loaded->ownsModule ? loadModule(gpu, kernel, &loaded->module) : NULL;
  if (!error) {
    error = prepareFunction(gpu, kernel, loaded);
    if (error && loaded->ownsModule)
      cuda.cuModuleUnload(loaded->module);
  }
  leaveContext(entered);
  if (error) {
    free(loaded);
    return error;
  }
  loaded->next = atomic_load(getBucket(gpu, kernel));
  atomic_store(getBucket(gpu, kernel), loaded);
  return NULL;
}

static const char *getKernel(Gpu *gpu, const TileGemmKernel *kernel,
                             const LoadedKernel **loaded) {
  *loaded = findKernel(gpu, kernel);
  if (*loaded)
    return NULL;
  pthread_mutex_lock(&gpu->loading);
  const char *error = findKernel(gpu, kernel) ? NULL : loadKernel(gpu, kernel);
  pthread_mutex_unlock(&gpu->loading);
  *loaded = findKernel(gpu, kernel);
  return error;
}

static const char *residentClusters(void *self, const TileGemmKernel *kernel,
                                    int64_t *clusters) {
  const LoadedKernel *loaded;
  const char *error = getKernel(self, kernel, &loaded);
  if (!error)
    *clusters = loaded->residentClusters;
  return error;
}

static const char *launch(void *self, const TileGemmLaunch *request) {
  const LoadedKernel *loaded;
  const char *error = getKernel(self, request->kernel, &loaded);
  if (error)
    return error;
  const Gpu *gpu = self;
  CUlaunchAttribute attributes[MaxLaunchAttributes];
  CUlaunchConfig config =
      configure(request->kernel, request->clusters, attributes);
  // Without the attribute, the kernel starts late and its wait does nothing.
  if (request->kernel->dependent && gpu->allowsDependentLaunch)
    attributes[config.numAttrs++] = (CUlaunchAttribute){
        .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        .value.programmaticStreamSerializationAllowed = 1};
  config.hStream = request->stream;
  bool entered = enterContext(self);
  CUresult result = cuda.cuLaunchKernelEx(&config, loaded->function,
                                          request->parameters, NULL);
  leaveContext(entered);
  if (result == CUDA_SUCCESS)
    return NULL;
  return formatError("launching kernel '%s' failed: %s", request->kernel->name,
                     describeCudaResult(result));
}

//===----------------------------------------------------------------------===//
// Opening and closing
//===----------------------------------------------------------------------===//

static void destroy(void *self) {
  Gpu *gpu = self;
  bool entered = enterContext(gpu);
  for (int i = 0; i < NumBuckets; ++i) {
    for (LoadedKernel *loaded = atomic_load(&gpu->kernels[i]); loaded;) {
      LoadedKernel *next = loaded->next;
      if (loaded->ownsModule)
        cuda.cuModuleUnload(loaded->module);
      free(loaded);
      loaded = next;
    }
  }
  leaveContext(entered);
  if (gpu->retainsPrimaryContext)
    cuda.cuDevicePrimaryCtxRelease(gpu->device);
  pthread_mutex_destroy(&gpu->loading);
  free(gpu);
}

/// Sets the device and context of `gpu`, and resolves TILEGEMM_CURRENT_DEVICE.
static const char *chooseContext(Gpu *gpu, int32_t *ordinal) {
  CUcontext current = NULL;
  CUdevice currentDevice = 0;
  bool hasCurrent = cuda.cuCtxGetCurrent(&current) == CUDA_SUCCESS && current &&
                    cuda.cuCtxGetDevice(&currentDevice) == CUDA_SUCCESS;
  // The driver's handle of a device is its ordinal.
  if (*ordinal == TILEGEMM_CURRENT_DEVICE)
    *ordinal = hasCurrent ? currentDevice : 0;

  if (cuda.cuDeviceGet(&gpu->device, *ordinal) != CUDA_SUCCESS) {
    int count = 0;
    cuda.cuDeviceGetCount(&count);
    return formatError("no GPU %d: the CUDA driver sees %d", *ordinal, count);
  }
  if (hasCurrent && currentDevice == gpu->device) {
    gpu->context = current;
    return NULL;
  }
  gpu->retainsPrimaryContext = true;
  return check(cuda.cuDevicePrimaryCtxRetain(&gpu->context, gpu->device),
               "opening the GPU");
}

static bool allowsDependentLaunch(void) {
  const char *setting = getenv("TILEGEMM_DEPENDENT_LAUNCH");
  if (setting && strcmp(setting, "0") == 0)
    return false;
  int version = 0;
  cuda.cuDriverGetVersion(&version);
  return version >= FirstDriverWithDependentLaunch;
}

TileGemmStatus tilegemmOpenCudaDevice(int32_t ordinal,
                                      TileGemmDevice **device) {
  *device = NULL;
  const char *error = loadCudaDriver();
  if (error)
    return setError(TILEGEMM_NO_DEVICE, "%s", error);
  Gpu *gpu = calloc(1, sizeof *gpu);
  if (!gpu)
    return setError(TILEGEMM_DEVICE_ERROR, "out of host memory");
  error = chooseContext(gpu, &ordinal);
  if (error) {
    free(gpu);
    return setError(TILEGEMM_NO_DEVICE, "%s", error);
  }
  pthread_mutex_init(&gpu->loading, NULL);
  gpu->allowsDependentLaunch = allowsDependentLaunch();

  TileGemmBackend backend = {.location = {kDLCUDA, ordinal},
                             .allocate = allocate,
                             .deallocate = deallocate,
                             .copy = copy,
                             .synchronize = synchronize,
                             .encodeTensorMap = encodeTensorMap,
                             .residentClusters = residentClusters,
                             .launch = launch,
                             .destroy = destroy};
  *device = tilegemmCreateDevice(&backend, gpu);
  if (!*device)
    return setError(TILEGEMM_DEVICE_ERROR, "out of host memory");

  TileGemmDeviceInfo *info = &(*device)->info;
  cuda.cuDeviceGetName(info->name, sizeof info->name - 1, gpu->device);
  info->major =
      getAttribute(gpu->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  info->minor =
      getAttribute(gpu->device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  gpu->info = info;
  return TILEGEMM_SUCCESS;
}
