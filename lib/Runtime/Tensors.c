//===- Tensors.c - Checking the caller's tensors --------------------------===//
//
// Turns each DLTensor into a view or a scalar, or says by its name why it does
// not suit the compiled function.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"
#include "Runtime/ElementTypes.h"
#include "Runtime/Overlap.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define REJECT(call, ...) failCall(call, TILEGEMM_INVALID_ARGUMENT, __VA_ARGS__)

Name getTensorName(const TileGemmCall *call, int32_t number) {
  Name name;
  if (number < call->numArguments)
    snprintf(name.text, sizeof name.text, "argument %d", number);
  else
    snprintf(name.text, sizeof name.text, "result %d",
             number - call->numArguments);
  return name;
}

/// Fails the call with a message that starts with the name of tensor `number`.
TILEGEMM_PRINTF(3)
static void rejectTensor(TileGemmCall *call, int32_t number, const char *format,
                         ...) {
  char fault[256];
  va_list values;
  va_start(values, format);
  vsnprintf(fault, sizeof fault, format, values);
  va_end(values);
  REJECT(call, "%s %s", getTensorName(call, number).text, fault);
}

static bool isOfType(DLDataType dtype, int32_t type) {
  DLDataType expected = tilegemmGetTypeInfo(type)->dtype;
  uint8_t signless = dtype.code == kDLUInt ? kDLInt : dtype.code;
  return signless == expected.code && dtype.bits == expected.bits &&
         dtype.lanes == 1;
}

/// The TileGemmType of `dtype`, or 0.
static int32_t findType(DLDataType dtype) {
  for (int32_t type = TILEGEMM_F16; type <= TILEGEMM_I64; ++type)
    if (isOfType(dtype, type))
      return type;
  return 0;
}

static void rejectType(TileGemmCall *call, int32_t number, DLDataType dtype,
                       const char *expected) {
  int32_t type = findType(dtype);
  if (type)
    rejectTensor(call, number, "has type %s, but must have type %s",
                 tilegemmGetTypeInfo(type)->name, expected);
  else
    rejectTensor(call, number,
                 "has DLPack type (code %d, %d bits, %d lanes), but must have "
                 "type %s",
                 dtype.code, dtype.bits, dtype.lanes, expected);
}

static void checkType(TileGemmCall *call, int32_t number, DLDataType dtype,
                      int32_t expected) {
  if (!isOfType(dtype, expected))
    rejectType(call, number, dtype, tilegemmGetTypeInfo(expected)->name);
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

static void checkDevice(TileGemmCall *call, int32_t number, DLDevice actual) {
  DLDevice expected = call->device->backend.location;
  if (actual.device_type == kDLCUDAManaged && expected.device_type == kDLCUDA)
    return;
  if (actual.device_type != expected.device_type ||
      actual.device_id != expected.device_id)
    rejectTensor(call, number, "is on %s %d, but must be on %s %d",
                 getDeviceKindName(actual), actual.device_id,
                 getDeviceKindName(expected), expected.device_id);
}

static void bindSizes(TileGemmCall *call, int32_t number,
                      const DLTensor *tensor, TileGemmView *view) {
  for (int d = 0; d < view->rank; ++d) {
    int64_t size = tensor->shape[d];
    if (size < 0)
      rejectTensor(call, number,
                   "has the negative size %" PRId64 " in dimension %d", size,
                   d);
    else if (view->sizes[d] == TILEGEMM_DYNAMIC)
      view->sizes[d] = size;
    else if (view->sizes[d] != size)
      rejectTensor(call, number,
                   "has size %" PRId64
                   " in dimension %d, but must have %" PRId64,
                   size, d, view->sizes[d]);
  }
}

static void bindStrides(TileGemmCall *call, int32_t number,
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
      rejectTensor(call, number,
                   "has the negative stride %" PRId64 " in dimension %d",
                   stride, d);
    else if (view->strides[d] == TILEGEMM_DYNAMIC)
      view->strides[d] = stride < 0 ? 0 : stride;
    else if (matters && view->strides[d] != stride)
      rejectTensor(call, number,
                   "has stride %" PRId64
                   " in dimension %d, but must have %" PRId64,
                   stride, d, view->strides[d]);
  }
}

static void checkSpan(TileGemmCall *call, int32_t number,
                      const TileGemmView *view) {
  if (isEmptyView(view))
    return;
  int64_t room =
      TILEGEMM_MAX_SPAN_BYTES / tilegemmGetElementBytes(view->type) - 1;
  // Inner dimensions come first, since compact strides beyond them may wrap.
  for (int d = view->rank - 1; d >= 0; --d) {
    int64_t reach;
    if (__builtin_mul_overflow(view->sizes[d] - 1, view->strides[d], &reach) ||
        reach > room) {
      rejectTensor(call, number, "spans more than 2^60 bytes");
      return;
    }
    room -= reach;
  }
}

static void bindData(TileGemmCall *call, int32_t number, const DLTensor *tensor,
                     TileGemmView *view) {
  view->data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
  if (isEmptyView(view))
    return;
  if (!tensor->data && call->mode != CallQuery)
    rejectTensor(call, number, "has a null data pointer");
  int32_t bytes = tilegemmGetElementBytes(view->type);
  if ((uintptr_t)view->data % bytes)
    rejectTensor(call, number, "is not aligned to its %d-byte elements", bytes);
}

static void bindTensor(TileGemmCall *call, int32_t number,
                       const DLTensor *tensor, TileGemmView *view) {
  if (tensor->ndim != view->rank)
    rejectTensor(call, number, "has rank %d, but must have rank %d",
                 tensor->ndim, view->rank);
  if (tensor->ndim > 0 && !tensor->shape)
    rejectTensor(call, number, "has a null shape");
  checkType(call, number, tensor->dtype, view->type);
  checkDevice(call, number, tensor->device);
  if (!call->status)
    bindSizes(call, number, tensor, view);
  if (!call->status)
    bindStrides(call, number, tensor, view);
  if (!call->status)
    checkSpan(call, number, view);
  if (!call->status)
    bindData(call, number, tensor, view);
  if (call->device->backend.needsRegions)
    addRegion(call, view, "%s", getTensorName(call, number).text);
}

bool viewTensor(const TileGemmCall *call, int32_t number, TileGemmView *view) {
  const DLTensor *tensor = number < call->numArguments
                               ? &call->arguments[number]
                               : &call->results[number - call->numArguments];
  view->type = findType(tensor->dtype);
  view->rank = tensor->ndim;
  if (!view->type || view->rank < 0 || view->rank > TILEGEMM_MAX_RANK)
    return false;
  for (int d = 0; d < view->rank; ++d)
    view->sizes[d] = view->strides[d] = TILEGEMM_DYNAMIC;
  TileGemmCall probe = {.mode = CallProbe, .device = call->device};
  bindTensor(&probe, number, tensor, view);
  return !probe.status;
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
    bindTensor(call, index, &call->arguments[index], view);
  if (call->status)
    makeHarmless(view);
}

void tilegemmAbiBindResult(TileGemmCall *call, int32_t index,
                           TileGemmView *view) {
  int32_t number = call->numArguments + index;
  for (int d = 0; d < view->rank; ++d)
    if (view->sizes[d] < 0)
      rejectTensor(call, number,
                   "would have the negative size %" PRId64 " in dimension %d",
                   view->sizes[d], d);
  if (!call->status && call->mode == CallQuery) {
    TileGemmResultShape *result = &call->resultShapes[index];
    *result = (TileGemmResultShape){
        .dtype = tilegemmGetTypeInfo(view->type)->dtype, .ndim = view->rank};
    memcpy(result->shape, view->sizes, view->rank * sizeof(int64_t));
    memcpy(result->strides, view->strides, view->rank * sizeof(int64_t));
    view->data = NULL;
    checkSpan(call, number, view);
  } else if (!call->status) {
    bindTensor(call, number, &call->results[index], view);
  }
  if (call->status)
    makeHarmless(view);
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

static int64_t readScalar(TileGemmCall *call, int32_t number) {
  const DLTensor *tensor = &call->arguments[number];
  DLDevice device = tensor->device;
  if (tensor->ndim != 0)
    rejectTensor(call, number, "has rank %d, but must be a scalar, of rank 0",
                 tensor->ndim);
  else if (device.device_type != kDLCPU && device.device_type != kDLCUDAHost)
    rejectTensor(call, number, "is on %s %d, but a scalar must be on the CPU",
                 getDeviceKindName(device), device.device_id);
  else if (!tensor->data)
    rejectTensor(call, number, "has a null data pointer");
  _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "as a GPU is");
  int64_t bits = 0;
  if (!call->status)
    memcpy(&bits, (const char *)tensor->data + tensor->byte_offset,
           tensor->dtype.bits / 8);
  return bits;
}

int64_t tilegemmAbiReadScalar(TileGemmCall *call, int32_t index, int32_t type) {
  if (call->status)
    return 0;
  checkType(call, index, call->arguments[index].dtype, type);
  return readScalar(call, index);
}

int64_t tilegemmAbiReadFlag(TileGemmCall *call, int32_t index) {
  if (call->status)
    return 0;
  DLDataType dtype = call->arguments[index].dtype;
  bool isBool =
      dtype.code == TILEGEMM_DL_BOOL && dtype.bits == 8 && dtype.lanes == 1;
  if (!isBool && !isOfType(dtype, TILEGEMM_I8))
    rejectType(call, index, dtype, "bool or i8");
  return readScalar(call, index) != 0;
}

//===----------------------------------------------------------------------===//
// Overlap
//===----------------------------------------------------------------------===//

/// How well `tensor` explains `view`: by being it, by starting where it starts,
/// by holding its first element, or not at all. The same type breaks a tie.
static int rateHolder(const TileGemmView *tensor, const TileGemmView *view) {
  if (isSameView(tensor, view))
    return 5;
  TileGemmView first = {.data = view->data, .type = view->type};
  if (!viewsOverlap(tensor, &first))
    return 0;
  return (tensor->data == view->data ? 3 : 1) + (tensor->type == view->type);
}

/// A buffer that is passed twice explains a view equally well both times.
/// Outputs follow inputs, so a written view takes the later one.
static Name findHolder(const TileGemmCall *call, const TileGemmView *view,
                       bool isWritten) {
  uintptr_t offset = (uintptr_t)view->data - (uintptr_t)call->workspace;
  Name name = offset < call->workspaceNeeded ? (Name){"the workspace"}
                                             : (Name){"a constant"};
  int best = 0;
  for (int32_t i = 0; i < call->numArguments + call->numResults; ++i) {
    TileGemmView tensor;
    int rating = viewTensor(call, i, &tensor) ? rateHolder(&tensor, view) : 0;
    if (rating > best || (isWritten && rating > 0 && rating == best)) {
      best = rating;
      name = getTensorName(call, i);
    }
  }
  return name;
}

Name getHolderName(const TileGemmCall *call, const TileGemmView *view) {
  return findHolder(call, view, /*isWritten=*/false);
}

void tilegemmAbiRequireDisjoint(TileGemmCall *call, const TileGemmView *written,
                                const TileGemmView *other, int32_t mayBeSame) {
  if (call->status || call->mode != CallDry || isWorkspaceShort(call))
    return;
  if (overlapsItself(written))
    REJECT(call, "%s is written, but its strides make elements overlap",
           findHolder(call, written, /*isWritten=*/true).text);
  else if (other && !(mayBeSame && isSameView(written, other)) &&
           viewsOverlap(written, other))
    REJECT(call, "%s is written, but overlaps %s%s",
           findHolder(call, written, /*isWritten=*/true).text,
           getHolderName(call, other).text,
           mayBeSame ? " without being exactly the same view" : "");
}
