//===- ABI.h - What compiled host code calls --------------------*- C -*-===//
//
// The contract between the host code that the compiler generates and the
// runtime. Programs use Runtime.h instead.
//
// A compiled function is `void entry(TileGemmCall *)`. It has no error paths:
// the first failure sticks to the call, and every later runtime function then
// does nothing, but still fills its outputs with harmless values. The runtime
// also runs an entry "dry", with launches left out, to learn result sizes and
// workspace bytes, and to find every error before anything is written.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_ABI_H
#define TILEGEMM_RUNTIME_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The version of everything in this file.
#define TILEGEMM_ABI_VERSION 1

#define TILEGEMM_MAX_RANK 8
#define TILEGEMM_TENSOR_MAP_BYTES 128
#define TILEGEMM_TENSOR_MAP_ALIGNMENT 64
#define TILEGEMM_WORKSPACE_ALIGNMENT 256
/// A size or stride that the compiled function leaves open.
#define TILEGEMM_DYNAMIC INT64_MIN

typedef struct TileGemmCall TileGemmCall;

/// Element types. Integers are signless, as in MLIR.
typedef enum TileGemmType {
  TILEGEMM_F16 = 1,
  TILEGEMM_BF16 = 2,
  TILEGEMM_F32 = 3,
  TILEGEMM_F64 = 4,
  TILEGEMM_F8E4M3 = 5,
  TILEGEMM_F8E5M2 = 6,
  TILEGEMM_I8 = 7,
  TILEGEMM_I16 = 8,
  TILEGEMM_I32 = 9,
  TILEGEMM_I64 = 10,
} TileGemmType;

/// A strided view of device memory.
typedef struct TileGemmView {
  void *data;   ///< The first element.
  int32_t type; ///< A TileGemmType.
  int32_t rank;
  int64_t sizes[TILEGEMM_MAX_RANK];
  int64_t strides[TILEGEMM_MAX_RANK]; ///< In elements.
} TileGemmView;

typedef enum TileGemmImageKind {
  TILEGEMM_IMAGE_CUBIN = 1,
  TILEGEMM_IMAGE_PTX = 2,  ///< Text with a terminating zero.
  TILEGEMM_IMAGE_NVVM = 3, ///< A `gpu.module` as MLIR bytecode, to simulate.
} TileGemmImageKind;

/// A kernel and the shape of its launch. Grids and blocks have one dimension.
typedef struct TileGemmKernel {
  uint64_t hash[2]; ///< Of the image; devices key loaded kernels by it.
  const char *name;
  const char *target; ///< Such as "sm_90a".
  const void *image;
  int64_t imageBytes;
  int32_t imageKind; ///< A TileGemmImageKind.
  int32_t threads;
  int32_t clusterSize; ///< Blocks in a cluster; 1 for no cluster.
  int32_t sharedBytes; ///< Dynamic shared memory; there is no static.
  /// Nonzero if the kernel may start before the one ahead of it in the stream
  /// has ended, since it waits for that before it touches global memory.
  int32_t dependent;
} TileGemmKernel;

/// Data that is compiled into a function, and that its kernels only read.
typedef struct TileGemmConstant {
  uint64_t hash[2]; ///< Of `data`; devices key their copies by it and `bytes`.
  const char *name;
  const void *data;
  int64_t dataBytes;
  int64_t bytes; ///< A multiple of `dataBytes`; the data repeats to fill it.
} TileGemmConstant;

/// Where the runtime keeps track of a borrowed part of the workspace. It lies
/// on the entry's stack, which need not initialise it.
typedef struct TileGemmLoan {
  struct TileGemmLoan *next;
  uint64_t start, end;
} TileGemmLoan;

/// Compute capabilities, each as ten times its major version plus its minor.
typedef struct TileGemmGpuRange {
  int32_t first, last;
} TileGemmGpuRange;

/// The index of the first of `ranges` that holds the device. If none does, it
/// is -1, and the call fails with a message that lists `targets`.
int32_t tilegemmAbiChooseTarget(TileGemmCall *call,
                                const TileGemmGpuRange *ranges,
                                int32_t numRanges, const char *targets);

/// Checks the ABI version and the number of tensors that the caller passed.
void tilegemmAbiBegin(TileGemmCall *call, int32_t version, int32_t numArguments,
                      int32_t numResults);

/// Checks an argument against `view`, which holds the expected type, rank,
/// sizes and strides, and completes `view` from it. The stride of a dimension
/// of size 1, or of an empty tensor, is not checked.
void tilegemmAbiBindArgument(TileGemmCall *call, int32_t index,
                             TileGemmView *view);

/// The same for a result, whose sizes and strides are all given. A query
/// reports them to the caller instead, and leaves `view->data` null.
void tilegemmAbiBindResult(TileGemmCall *call, int32_t index,
                           TileGemmView *view);

/// The bits of an argument that is a scalar of a TileGemmType, extended with
/// zeros.
int64_t tilegemmAbiReadScalar(TileGemmCall *call, int32_t index, int32_t type);

/// The value, 0 or 1, of an argument that is an i1.
int64_t tilegemmAbiReadFlag(TileGemmCall *call, int32_t index);

/// The device's copy of `constant`, aligned as a workspace is. The first use on
/// a device uploads it.
void *tilegemmAbiGetConstant(TileGemmCall *call,
                             const TileGemmConstant *constant);

/// The bytes of a compact tensor with the type and sizes of `view`. Fails the
/// call if a size is negative, or the tensor too large.
int64_t tilegemmAbiCountBytes(TileGemmCall *call, const TileGemmView *view);

/// Takes `bytes` of the caller's workspace for the rest of the call.
void *tilegemmAbiTakeWorkspace(TileGemmCall *call, int64_t bytes);

/// Takes the first `bytes` of the workspace that are free, once it has returned
/// whatever `loan` still holds.
void *tilegemmAbiBorrowWorkspace(TileGemmCall *call, TileGemmLoan *loan,
                                 int64_t bytes);

/// Frees the bytes that `loan` holds, if any, for kernels that are launched
/// later.
void tilegemmAbiReturnWorkspace(TileGemmCall *call, TileGemmLoan *loan);

/// Fails the call with `message` if `condition` is zero.
void tilegemmAbiRequire(TileGemmCall *call, int32_t condition,
                        const char *message);

/// Fails the call with `message` and both numbers if they differ.
void tilegemmAbiRequireEqual(TileGemmCall *call, int64_t lhs, int64_t rhs,
                             const char *message);

/// Fails the call, naming the tensors that hold the two views, if `written`
/// shares a byte with `other` or overlaps itself. With `mayBeSame`, the two may
/// also be exactly the same view. A null `other` checks `written` alone.
void tilegemmAbiRequireDisjoint(TileGemmCall *call, const TileGemmView *written,
                                const TileGemmView *other, int32_t mayBeSame);

/// Encodes a tiled tensor map. `view` and `box` list the outermost dimension
/// first, and the last stride is 1. The stride of a dimension of size 1 may be
/// anything. An empty view gives a map of zeros, which no kernel then uses.
/// `swizzleBytes` is 32, 64 or 128, or 16 for none. With `roundToTF32`, loads
/// round f32 elements to tf32.
void tilegemmAbiEncodeTensorMap(TileGemmCall *call, void *map,
                                const TileGemmView *view, const int32_t *box,
                                int32_t swizzleBytes, int32_t roundToTF32);

/// How many clusters of `kernel` the device runs at once; at least 1.
int64_t tilegemmAbiResidentClusters(TileGemmCall *call,
                                    const TileGemmKernel *kernel);

/// Launches `clusters` clusters, which may be none. `parameters` points at
/// each parameter's value.
void tilegemmAbiLaunch(TileGemmCall *call, const TileGemmKernel *kernel,
                       int64_t clusters, void **parameters);

#ifdef __cplusplus
}
#endif

#endif // TILEGEMM_RUNTIME_ABI_H
