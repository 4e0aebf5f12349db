//===- Packing.h - Levels in words, as tile.unpack has them -----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_PACKING_H
#define TILEGEMM_DIALECT_TILE_IR_PACKING_H

#include "Dialect/Tile/IR/Utils.h"

namespace tilegemm::tile {

/// Levels are shuffled within so many words, one for each lane of a quad.
constexpr int64_t kChunkWords = 4;
/// How far apart a word's pairs of levels lie.
constexpr int64_t kPairSpacing = 2 * kChunkWords;

inline int64_t getLevelsPerWord(mlir::Type level) {
  return 32 / level.getIntOrFloatBitWidth();
}

/// The words in which each thread finds its `levels`; nothing if it would need
/// only parts of some.
std::optional<Fragment> packFragment(const Fragment &levels, int dim,
                                     int64_t perWord);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_IR_PACKING_H
