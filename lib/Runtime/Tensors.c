//===- Tensors.c - Checking the caller's tensors --------------------------===//
//
// Turns each DLTensor into a view, or says by its name why it does not suit the
// compiled function.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"
#include "Runtime/ElementTypes.h"
#include "Runtime/Overlap.h"

#include <inttypes.h>
#include <string.h>

/// Keeps every sum of offsets, here and in the overlap test, within 64 bits.
static const int64_t maxSpanBytes = INT64_C(1) << 60;

// Names are constants, so that a call that succeeds formats no text.
#define TEN_NAMES(prefix)                                                      \
  prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5",      \
      prefix "6", prefix "7", prefix "8", prefix "9"
#define NAMES(prefix)                                                          \
  {TEN_NAMES(prefix),     TEN_NAMES(prefix "1"), TEN_NAMES(prefix "2"),        \
   TEN_NAMES(prefix "3"), TEN_NAMES(prefix "4"), TEN_NAMES(prefix "5"),        \
   TEN_NAMES(prefix "6")}
static const char *const argumentNames[] = NAMES("argument ");
static const char *const resultNames[] = NAMES("result ");
_Static_assert(sizeof resultNames / sizeof *resultNames >= TILEGEMM_MAX_TENSORS,
               "every tensor needs a name");

#define REJECT(call, ...) failCall(call, TILEGEMM_INVALID_ARGUMENT, __VA_ARGS__)

static bool isOfType(DLDataType dtype, int32_t type) {
  DLDataType expected = tilegemmGetTypeInfo(type)->dtype;
  uint8_t signless = dtype.code == kDLUInt ? kDLInt : dtype.code;
  return signless == expected.code && dtype.bits == expected.bits &&
         dtype.lanes == 1;
}

static void checkType(TileGemmCall *call, const char *name, DLDataType dtype,
                      int32_t expected) {
  if (isOfType(dtype, expected))
    return;
  const char *expectedName = tilegemmGetTypeInfo(expected)->name;
  for (int32_t type = TILEGEMM_F16; type <= TILEGEMM_I64; ++type)
    if (isOfType(dtype, type))
      REJECT(call, "%s has type %s, but must have type %s", name,
             tilegemmGetTypeInfo(type)->name, expectedName);
  REJECT(call,
         "%s has DLPack type (code %d, %d bits, %d lanes), but must have type "
         "%s",
         name, dtype.code, dtype.bits, dtype.lanes, expectedName);
}

static const char *getDeviceKindName(DLDevice device) {
  switch (device.device_type) {
  case kDLCPU:
    return "CPU";
  case kDLCUDA:
    return "CUDA device";
  default:
    return "non-CUDA device";
  }
}

static void checkDevice(TileGemmCall *call, const char *name, DLDevice actual) {
  DLDevice expected = call->device->backend.location;
  if (actual.device_type == kDLCUDAManaged && expected.device_type == kDLCUDA)
    return;
  if (actual.device_type != expected.device_type ||
      actual.device_id != expected.device_id)
    REJECT(call, "%s is on %s %d, but must be on %s %d", name,
           getDeviceKindName(actual), actual.device_id,
           getDeviceKindName(expected), expected.device_id);
}

static void bindSizes(TileGemmCall *call, const char *name,
                      const DLTensor *tensor, TileGemmView *view) {
  for (int d = 0; d < view->rank; ++d) {
    int64_t size = tensor->shape[d];
    if (size < 0)
      REJECT(call, "%s has the negative size %" PRId64 " in dimension %d", name,
             size, d);
    else if (view->sizes[d] == TILEGEMM_DYNAMIC)
      view->sizes[d] = size;
    else if (view->sizes[d] != size)
      REJECT(call,
             "%s has size %" PRId64 " in dimension %d, but must have %" PRId64,
             name, size, d, view->sizes[d]);
  }
}

static void bindStrides(TileGemmCall *call, const char *name,
                        const DLTensor *tensor, TileGemmView *view) {
  bool isEmpty = isEmptyView(view);
  // If this wraps, the span of the inner dimensions is refused afterwards.
  uint64_t compact = 1;
  for (int d = view->rank - 1; d >= 0; --d) {
    int64_t stride =
        tensor->strides ? tensor->strides[d] : (int64_t)(compact & INT64_MAX);
    compact *= (uint64_t)view->sizes[d];
    bool matters = !isEmpty && view->sizes[d] > 1;
    if (matters && stride < 0)
      REJECT(call, "%s has the negative stride %" PRId64 " in dimension %d",
             name, stride, d);
    else if (view->strides[d] == TILEGEMM_DYNAMIC)
      view->strides[d] = stride < 0 ? 0 : stride;
    else if (matters && view->strides[d] != stride)
      REJECT(call,
             "%s has stride %" PRId64
             " in dimension %d, but must have %" PRId64,
             name, stride, d, view->strides[d]);
  }
}

static void checkSpan(TileGemmCall *call, const char *name,
                      const TileGemmView *view) {
  if (isEmptyView(view))
    return;
  int64_t room = maxSpanBytes / tilegemmGetElementBytes(view->type) - 1;
  for (int d = 0; d < view->rank; ++d) {
    int64_t reach;
    if (__builtin_mul_overflow(view->sizes[d] - 1, view->strides[d], &reach) ||
        reach > room) {
      REJECT(call, "%s spans more than 2^60 bytes", name);
      return;
    }
    room -= reach;
  }
}

static void bindData(TileGemmCall *call, const char *name,
                     const DLTensor *tensor, TileGemmView *view) {
  view->data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
  if (isEmptyView(view))
    return;
  if (!tensor->data && call->mode != CallQuery)
    REJECT(call, "%s has a null data pointer", name);
  int32_t bytes = tilegemmGetElementBytes(view->type);
  if ((uintptr_t)view->data % bytes)
    REJECT(call, "%s is not aligned to its %d-byte elements", name, bytes);
}

static void bindTensor(TileGemmCall *call, const char *name,
                       const DLTensor *tensor, TileGemmView *view) {
  if (tensor->ndim != view->rank)
    REJECT(call, "%s has rank %d, but must have rank %d", name, tensor->ndim,
           view->rank);
  if (tensor->ndim > 0 && !tensor->shape)
    REJECT(call, "%s has a null shape", name);
  checkType(call, name, tensor->dtype, view->type);
  checkDevice(call, name, tensor->device);
  if (!call->status)
    bindSizes(call, name, tensor, view);
  if (!call->status)
    bindStrides(call, name, tensor, view);
  if (!call->status)
    checkSpan(call, name, view);
  if (!call->status)
    bindData(call, name, tensor, view);
  if (!call->status && call->mode == CallDry &&
      call->numRegions < TILEGEMM_MAX_TENSORS)
    call->regions[call->numRegions++] = (TileGemmRegion){name, *view};
}

/// Leaves values that the rest of a failed entry can safely compute with.
static void makeHarmless(TileGemmView *view) {
  view->data = NULL;
  for (int d = 0; d < view->rank; ++d) {
    if (view->sizes[d] < 0)
      view->sizes[d] = 0;
    if (view->strides[d] < 0)
      view->strides[d] = 1;
  }
}

void tilegemmAbiBindArgument(TileGemmCall *call, int32_t index,
                             TileGemmView *view) {
  if (!call->status)
    bindTensor(call, argumentNames[index], &call->arguments[index], view);
  if (call->status)
    makeHarmless(view);
}

void tilegemmAbiBindResult(TileGemmCall *call, int32_t index,
                           TileGemmView *view) {
  if (!call->status && call->mode == CallQuery) {
    TileGemmResultShape *result = &call->resultShapes[index];
    *result = (TileGemmResultShape){
        .dtype = tilegemmGetTypeInfo(view->type)->dtype, .ndim = view->rank};
    memcpy(result->shape, view->sizes, view->rank * sizeof(int64_t));
    memcpy(result->strides, view->strides, view->rank * sizeof(int64_t));
    view->data = NULL;
    checkSpan(call, resultNames[index], view);
  } else if (!call->status) {
    bindTensor(call, resultNames[index], &call->results[index], view);
  }
  if (call->status)
    makeHarmless(view);
}

//===----------------------------------------------------------------------===//
// Overlap
//===----------------------------------------------------------------------===//

/// How well `region` explains `view`: by being it, by starting where it starts,
/// by holding its first element, or not at all.
static int rateHolder(const TileGemmRegion *region, const TileGemmView *view) {
  if (isSameView(&region->view, view))
    return 3;
  TileGemmView first = {.data = view->data, .type = view->type};
  if (!viewsOverlap(&region->view, &first))
    return 0;
  return region->view.data == view->data ? 2 : 1;
}

/// A buffer that is passed twice explains a view equally well both times.
/// Outputs follow inputs, so a written view takes the later one.
static const char *findHolder(const TileGemmCall *call,
                              const TileGemmView *view, bool isWritten) {
  const char *name = "the workspace";
  int best = 0;
  for (int32_t i = 0; i < call->numRegions; ++i) {
    int rating = rateHolder(&call->regions[i], view);
    if (rating > best || (isWritten && rating > 0 && rating == best)) {
      best = rating;
      name = call->regions[i].name;
    }
  }
  return name;
}

const char *getHolderName(const TileGemmCall *call, const TileGemmView *view) {
  return findHolder(call, view, /*isWritten=*/false);
}

void tilegemmAbiRequireDisjoint(TileGemmCall *call, const TileGemmView *written,
                                const TileGemmView *other, int32_t mayBeSame) {
  if (call->status || call->mode != CallDry)
    return;
  if (overlapsItself(written))
    REJECT(call, "%s is written, but its strides make elements overlap",
           findHolder(call, written, /*isWritten=*/true));
  else if (other && !(mayBeSame && isSameView(written, other)) &&
           viewsOverlap(written, other))
    REJECT(call, "%s is written, but overlaps %s%s",
           findHolder(call, written, /*isWritten=*/true),
           getHolderName(call, other),
           mayBeSame ? " without being exactly the same view" : "");
}
