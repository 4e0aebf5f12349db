//===- Backend.h - What a device does for the runtime -----------*- C -*-===//
//
// The runtime checks tensors and sequences launches; a backend owns memory and
// runs kernels. There are two: the CUDA driver, and the simulator, which lives
// in the compiler library because it needs LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_BACKEND_H
#define TILEGEMM_RUNTIME_BACKEND_H

#include "tilegemm/Runtime/ABI.h"

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TileGemmDevice TileGemmDevice;

/// A tiled tensor map in the driver's terms: innermost dimension first.
typedef struct TileGemmTensorMapRecipe {
  void *data;
  int32_t elementBytes;
  int32_t roundToTF32;
  int32_t rank;
  int32_t swizzleBytes; ///< 32, 64 or 128, or 16 for none.
  uint64_t sizes[5];
  uint64_t strideBytes[4]; ///< Of dimensions 1 and up.
  uint32_t box[5];
} TileGemmTensorMapRecipe;

/// Memory that a call may touch: a tensor, a constant or its workspace.
typedef struct TileGemmRegion {
  const char *name; ///< Such as "argument 1".
  TileGemmView view;
} TileGemmRegion;

typedef struct TileGemmLaunch {
  const TileGemmKernel *kernel;
  int64_t clusters; ///< At least 1.
  void **parameters;
  void *stream;
  const TileGemmRegion *regions; ///< Only if the backend needs them.
  int32_t numRegions;
} TileGemmLaunch;

/// A function that returns `const char *` returns null, or why it failed. That
/// text stays valid until the calling thread next uses the backend.
typedef struct TileGemmBackend {
  /// Where this device's tensors live.
  DLDevice location;
  /// Whether launches list their regions, which makes every call allocate.
  bool needsRegions;
  const char *(*allocate)(void *self, size_t bytes, void **memory);
  void (*deallocate)(void *self, void *memory);
  /// Copies between any two of host and device memory, and waits for it.
  const char *(*copy)(void *self, void *to, const void *from, size_t bytes);
  const char *(*synchronize)(void *self, void *stream);
  const char *(*encodeTensorMap)(void *self, void *map,
                                 const TileGemmTensorMapRecipe *recipe);
  /// Loads `kernel` if need be, so it also tells whether the kernel can run.
  const char *(*residentClusters)(void *self, const TileGemmKernel *kernel,
                                  int64_t *clusters);
  const char *(*launch)(void *self, const TileGemmLaunch *launch);
  void (*destroy)(void *self);
} TileGemmBackend;

/// Wraps a backend as a device, which copies `backend` and owns `self`.
TileGemmDevice *tilegemmCreateDevice(const TileGemmBackend *backend,
                                     void *self);

/// Sets the calling thread's last error, and returns the TileGemmStatus.
int32_t tilegemmSetLastError(int32_t status, const char *message);

#ifdef __cplusplus
}
#endif

#endif // TILEGEMM_RUNTIME_BACKEND_H
