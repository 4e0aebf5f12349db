//===- TensorMap.h - The simulator's tensor maps ----------------*- C++ -*-===//
//
// What the 128 opaque bytes of a tensor map hold on this device.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_INSTRUCTIONS_TENSORMAP_H
#define TILEGEMM_SIMULATOR_INSTRUCTIONS_TENSORMAP_H

#include "Runtime/Backend.h"

#include <optional>
#include <string>

namespace tilegemm::sim {

/// Fills `map`, or returns the rule of the driver that `recipe` breaks.
std::optional<std::string>
encodeTensorMap(void *map, const TileGemmTensorMapRecipe &recipe);

/// Returns nothing if `map` was never encoded.
std::optional<TileGemmTensorMapRecipe> decodeTensorMap(const void *map);

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_INSTRUCTIONS_TENSORMAP_H
