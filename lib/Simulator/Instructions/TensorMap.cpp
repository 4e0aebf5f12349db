//===- TensorMap.cpp - The simulator's tensor maps ------------------------===//
//
// Applies the rules of `cuTensorMapEncodeTiled`.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/TensorMap.h"

#include "Simulator/Machine/Fault.h"

#include <cstring>

namespace tilegemm::sim {

namespace {
struct TensorMap {
  static constexpr uint64_t kMagic = 0x70616d726f736e74;
  uint64_t magic;
  TileGemmTensorMapRecipe recipe;
};
static_assert(sizeof(TensorMap) <= TILEGEMM_TENSOR_MAP_BYTES);
} // namespace

static std::optional<std::string>
findBrokenRule(const void *map, const TileGemmTensorMapRecipe &recipe) {
  if (reinterpret_cast<uintptr_t>(map) % TILEGEMM_TENSOR_MAP_ALIGNMENT)
    return "the map is not aligned to 64 bytes";
  if (recipe.rank < 1 || recipe.rank > 5)
    return format("rank {0} is not between 1 and 5", recipe.rank);
  if (!llvm::is_contained({1, 2, 4, 8}, recipe.elementBytes) ||
      (recipe.roundToTF32 && recipe.elementBytes != 4))
    return format("no such type has {0} bytes", recipe.elementBytes);
  if (!llvm::is_contained({16, 32, 64, 128}, recipe.swizzleBytes))
    return format("there is no swizzle of {0} bytes", recipe.swizzleBytes);
  if (!recipe.data || reinterpret_cast<uintptr_t>(recipe.data) % 16)
    return "the data is null or not aligned to 16 bytes";
  for (int i = 0; i < recipe.rank; ++i) {
    if (recipe.sizes[i] < 1 || recipe.sizes[i] > uint64_t(1) << 32)
      return format("size {0} is not between 1 and 2^32", recipe.sizes[i]);
    if (recipe.box[i] < 1 || recipe.box[i] > 256)
      return format("box size {0} is not between 1 and 256", recipe.box[i]);
  }
  for (uint64_t stride : llvm::ArrayRef(recipe.strideBytes, recipe.rank - 1))
    if (stride % 16 || stride >> 40)
      return format("a stride of {0} bytes is not a multiple of 16 below 2^40",
                    stride);
  int rowBytes = recipe.box[0] * recipe.elementBytes;
  if (rowBytes % 16)
    return format("box rows of {0} bytes are not a multiple of 16", rowBytes);
  if (recipe.swizzleBytes > 16 && rowBytes > recipe.swizzleBytes)
    return format("box rows of {0} bytes are wider than the swizzle of {1}",
                  rowBytes, recipe.swizzleBytes);
  return std::nullopt;
}

std::optional<std::string>
encodeTensorMap(void *map, const TileGemmTensorMapRecipe &recipe) {
  if (std::optional<std::string> rule = findBrokenRule(map, recipe))
    return "invalid tensor map: " + *rule;
  TensorMap encoded{TensorMap::kMagic, recipe};
  std::memset(map, 0, TILEGEMM_TENSOR_MAP_BYTES);
  std::memcpy(map, &encoded, sizeof(encoded));
  return std::nullopt;
}

std::optional<TileGemmTensorMapRecipe> decodeTensorMap(const void *map) {
  TensorMap encoded;
  std::memcpy(&encoded, map, sizeof(encoded));
  if (encoded.magic != TensorMap::kMagic)
    return std::nullopt;
  return encoded.recipe;
}

} // namespace tilegemm::sim
