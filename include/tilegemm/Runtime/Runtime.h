//===- Runtime.h - Running compiled functions -------------------*- C -*-===//
//
// The library that a program links to call what TileGemm compiled. It holds no
// LLVM, and loads the CUDA driver only when a device is opened. Every function
// may be called from any thread. See docs/runtime.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_RUNTIME_H
#define TILEGEMM_RUNTIME_RUNTIME_H

#include "tilegemm/Runtime/ABI.h"

#include <dlpack/dlpack.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// DLPack's type codes for fp8, which its older headers lack.
#define TILEGEMM_DL_FLOAT8_E4M3FN 10
#define TILEGEMM_DL_FLOAT8_E5M2 12

/// DLPack's type code for booleans, which its older headers lack as well.
#define TILEGEMM_DL_BOOL 6

/// Asks for the GPU of the calling thread's CUDA context, or else the first.
#define TILEGEMM_CURRENT_DEVICE (-1)

typedef enum TileGemmStatus {
  TILEGEMM_SUCCESS = 0,
  /// A tensor or the workspace does not suit the function.
  TILEGEMM_INVALID_ARGUMENT = 1,
  /// The function was compiled for another GPU or another ABI version.
  TILEGEMM_INCOMPATIBLE = 2,
  /// There is no CUDA driver, or no such GPU.
  TILEGEMM_NO_DEVICE = 3,
  /// The device failed, or ran out of memory.
  TILEGEMM_DEVICE_ERROR = 4,
  /// The compiler refused its input, or failed. Only the C API returns this.
  TILEGEMM_COMPILE_ERROR = 5,
} TileGemmStatus;

/// Why the calling thread's last failed call failed.
const char *tilegemmGetLastError(void);

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

typedef struct TileGemmDevice TileGemmDevice;

typedef struct TileGemmDeviceInfo {
  DLDevice location; ///< What the `device` of a tensor must be.
  int32_t major;     ///< The compute capability.
  int32_t minor;
  char name[128];
} TileGemmDeviceInfo;

/// Opens GPU `ordinal`. Works in the calling thread's CUDA context if that is
/// on this GPU, and else in the GPU's primary context.
TileGemmStatus tilegemmOpenCudaDevice(int32_t ordinal, TileGemmDevice **device);

/// Unloads the device's kernels, which must have finished, and frees their
/// constants. Accepts null.
void tilegemmCloseDevice(TileGemmDevice *device);

const TileGemmDeviceInfo *tilegemmGetDeviceInfo(const TileGemmDevice *device);

/// Allocates memory that is aligned well enough for a workspace. No bytes give
/// null.
TileGemmStatus tilegemmAllocate(TileGemmDevice *device, size_t bytes,
                                void **memory);
void tilegemmFree(TileGemmDevice *device, void *memory);

/// Copies between any two of host and device memory, and waits for the copy.
TileGemmStatus tilegemmCopy(TileGemmDevice *device, void *to, const void *from,
                            size_t bytes);

/// Waits for the work on `stream`, a CUstream or null.
TileGemmStatus tilegemmSynchronize(TileGemmDevice *device, void *stream);

//===----------------------------------------------------------------------===//
// Compiled functions
//===----------------------------------------------------------------------===//

typedef void (*TileGemmEntry)(TileGemmCall *call);

/// A result that the caller has to provide.
typedef struct TileGemmResultShape {
  DLDataType dtype;
  int32_t ndim;
  int64_t shape[TILEGEMM_MAX_RANK];
  int64_t strides[TILEGEMM_MAX_RANK]; ///< In elements.
} TileGemmResultShape;

/// Tells what `entry` needs in order to run on these arguments, and loads its
/// kernels and constants. Scalars are read. Of a tensor's data only the
/// alignment counts, and it may be null.
TileGemmStatus tilegemmQuery(TileGemmEntry entry, TileGemmDevice *device,
                             const DLTensor *arguments, int32_t numArguments,
                             TileGemmResultShape *results, int32_t numResults,
                             size_t *workspaceBytes);

/// Enqueues `entry` on `stream`, a CUstream or null. Checks everything before
/// it launches anything. Once kernels and constants are loaded it allocates
/// nothing and never waits, so a CUDA graph can capture it. The workspace may
/// hold anything, and belongs to this call until its kernels finish.
TileGemmStatus tilegemmRun(TileGemmEntry entry, TileGemmDevice *device,
                           void *stream, const DLTensor *arguments,
                           int32_t numArguments, const DLTensor *results,
                           int32_t numResults, void *workspace,
                           size_t workspaceBytes);

#ifdef __cplusplus
}
#endif

#endif // TILEGEMM_RUNTIME_RUNTIME_H
