//===- Overlap.h - Whether strided views share memory -----------*- C -*-===//
//
// Strides may be zero or negative. The answers are exact, but for strides so
// irregular that the search gives up; it then reports an overlap.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_OVERLAP_H
#define TILEGEMM_RUNTIME_OVERLAP_H

#include "tilegemm/Runtime/ABI.h"

#include <stdbool.h>

/// No view spans more, which keeps every sum of offsets within 64 bits.
#define TILEGEMM_MAX_SPAN_BYTES (INT64_C(1) << 60)

TileGemmView viewBytes(void *data, int64_t bytes);

bool isEmptyView(const TileGemmView *view);

/// Whether each index names the same element in both, once dimensions of size 1
/// are left out.
bool isSameView(const TileGemmView *a, const TileGemmView *b);

/// Whether a byte belongs to both.
bool viewsOverlap(const TileGemmView *a, const TileGemmView *b);

/// Whether two indices name one element.
bool overlapsItself(const TileGemmView *view);

#endif // TILEGEMM_RUNTIME_OVERLAP_H
