//===- Marks.h - Attributes that a user puts on upstream ops ----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_MARKS_H
#define TILEGEMM_DIALECT_TILE_IR_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace tilegemm::tile {

/// The schedule of the product that a linalg op becomes.
constexpr llvm::StringLiteral kScheduleAttrName = "tile.schedule";

/// Marks a function of a host's module for `gemm-compile-marked`.
constexpr llvm::StringLiteral kCompileAttrName = "tile.compile";

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_IR_MARKS_H
