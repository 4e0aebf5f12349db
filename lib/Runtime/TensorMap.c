//===- TensorMap.c - From a view to a tensor map --------------------------===//
//
// Restates a view in the driver's terms. The rules that a caller's tensor can
// break are checked here, because the driver would not say which one it broke.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"
#include "Runtime/ElementTypes.h"
#include "Runtime/Overlap.h"

#include <string.h>

enum { MaxMapRank = 5, MapAlignment = 16 };
static const uint64_t maxMapSize = UINT64_C(1) << 32;
static const uint64_t mapStrideLimit = UINT64_C(1) << 40;

static TileGemmTensorMapRecipe makeRecipe(const TileGemmView *view,
                                          const int32_t *box) {
  TileGemmTensorMapRecipe recipe = {.data = view->data,
                                    .elementBytes =
                                        tilegemmGetElementBytes(view->type),
                                    .rank = view->rank};
  uint64_t innerBytes = recipe.elementBytes;
  for (int inner = 0; inner < view->rank; ++inner) {
    int outer = view->rank - 1 - inner;
    recipe.sizes[inner] = view->sizes[outer];
    recipe.box[inner] = box[outer];
    uint64_t stride = (uint64_t)view->strides[outer] * recipe.elementBytes;
    // The driver checks even a stride that is never used; give it a packed one.
    if (view->sizes[outer] == 1) {
      stride = (innerBytes + MapAlignment - 1) / MapAlignment * MapAlignment;
      if (stride >= mapStrideLimit)
        stride = MapAlignment;
    }
    if (inner > 0)
      recipe.strideBytes[inner - 1] = stride;
    innerBytes = (inner > 0 ? stride : innerBytes) * recipe.sizes[inner];
  }
  return recipe;
}

/// The rule that `recipe` breaks, or null.
static const char *findBrokenRule(const TileGemmTensorMapRecipe *recipe) {
  if ((uintptr_t)recipe->data % MapAlignment)
    return "its address must be a multiple of 16 bytes";
  for (int d = 0; d < recipe->rank; ++d)
    if (recipe->sizes[d] > maxMapSize)
      return "its sizes must be at most 2^32";
  for (int d = 0; d + 1 < recipe->rank; ++d) {
    if (recipe->strideBytes[d] % MapAlignment)
      return "its strides must be multiples of 16 bytes";
    if (recipe->strideBytes[d] >= mapStrideLimit)
      return "its strides must be below 2^40 bytes";
  }
  return NULL;
}

static const char *encode(TileGemmDevice *device, void *map,
                          const TileGemmView *view, const int32_t *box,
                          int32_t swizzleBytes, int32_t roundToTF32) {
  if (view->rank < 1 || view->rank > MaxMapRank)
    return "its rank must be between 1 and 5";
  if (view->sizes[view->rank - 1] > 1 && view->strides[view->rank - 1] != 1)
    return "its last stride must be 1";
  TileGemmTensorMapRecipe recipe = makeRecipe(view, box);
  recipe.swizzleBytes = swizzleBytes;
  recipe.roundToTF32 = roundToTF32;
  const char *rule = findBrokenRule(&recipe);
  return rule ? rule
              : device->backend.encodeTensorMap(device->self, map, &recipe);
}

void tilegemmAbiEncodeTensorMap(TileGemmCall *call, void *map,
                                const TileGemmView *view, const int32_t *box,
                                int32_t swizzleBytes, int32_t roundToTF32) {
  memset(map, 0, TILEGEMM_TENSOR_MAP_BYTES);
  if (call->status || call->mode == CallQuery || isEmptyView(view) ||
      isWorkspaceShort(call))
    return;
  const char *error =
      encode(call->device, map, view, box, swizzleBytes, roundToTF32);
  if (error)
    failCall(call, TILEGEMM_INVALID_ARGUMENT, "TMA cannot access %s: %s",
             getHolderName(call, view).text, error);
}
