//===- Overlap.h - Whether strided views share memory -----------*- C -*-===//
//
// Views have no negative strides, and span less than 2^60 bytes. The answers
// are exact, but for strides so irregular that the search gives up; it then
// reports an overlap.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_OVERLAP_H
#define TILEGEMM_RUNTIME_OVERLAP_H

#include "tilegemm/Runtime/ABI.h"

#include <stdbool.h>

bool isEmptyView(const TileGemmView *view);

/// Whether each index names the same element in both.
bool isSameView(const TileGemmView *a, const TileGemmView *b);

/// Whether a byte belongs to both.
bool viewsOverlap(const TileGemmView *a, const TileGemmView *b);

/// Whether two indices name one element.
bool overlapsItself(const TileGemmView *view);

#endif // TILEGEMM_RUNTIME_OVERLAP_H
