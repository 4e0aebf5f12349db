//===- ElementTypes.h - Names and DLPack codes of element types -*- C -*-===//
//
// One table for the runtime and for the tools that hand it tensors.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_ELEMENTTYPES_H
#define TILEGEMM_RUNTIME_ELEMENTTYPES_H

#include "tilegemm/Runtime/Runtime.h"

typedef struct TileGemmTypeInfo {
  const char *name; ///< As MLIR spells it.
  DLDataType dtype;
} TileGemmTypeInfo;

/// Describes a TileGemmType.
static inline const TileGemmTypeInfo *tilegemmGetTypeInfo(int32_t type) {
  static const TileGemmTypeInfo table[] = {
      {"f16", {kDLFloat, 16, 1}},
      {"bf16", {kDLBfloat, 16, 1}},
      {"f32", {kDLFloat, 32, 1}},
      {"f64", {kDLFloat, 64, 1}},
      {"f8E4M3FN", {TILEGEMM_DL_FLOAT8_E4M3FN, 8, 1}},
      {"f8E5M2", {TILEGEMM_DL_FLOAT8_E5M2, 8, 1}},
      {"i8", {kDLInt, 8, 1}},
      {"i16", {kDLInt, 16, 1}},
      {"i32", {kDLInt, 32, 1}},
      {"i64", {kDLInt, 64, 1}},
  };
  return &table[type - TILEGEMM_F16];
}

static inline int32_t tilegemmGetElementBytes(int32_t type) {
  return tilegemmGetTypeInfo(type)->dtype.bits / 8;
}

#endif // TILEGEMM_RUNTIME_ELEMENTTYPES_H
