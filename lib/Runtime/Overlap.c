//===- Overlap.c - Whether strided views share memory ---------------------===//
//
// Count the bytes of `a` up from its first, and those of `b` down from its
// last. The two meet if the distance between those ends is a sum of strides,
// each taken between zero and (size - 1) times. Trying the largest stride first
// leaves two or three candidates at each step for windows of one buffer.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Overlap.h"

#include "Runtime/ElementTypes.h"

#include <stdlib.h>

/// Bounds the search to about a millisecond.
enum { MaxSearchSteps = 1 << 18 };

/// `stride` taken between zero and `limit` times.
typedef struct Term {
  int64_t stride, limit;
} Term;

/// Terms by falling stride.
typedef struct Sum {
  Term terms[2 * TILEGEMM_MAX_RANK + 1];
  int count;
  int64_t largest;
} Sum;

static void addTerm(Sum *sum, int64_t stride, int64_t limit) {
  if (stride == 0 || limit == 0)
    return;
  sum->largest += stride * limit;
  int place = 0;
  while (place < sum->count && sum->terms[place].stride > stride)
    ++place;
  if (place < sum->count && sum->terms[place].stride == stride) {
    sum->terms[place].limit += limit;
    return;
  }
  for (int i = sum->count++; i > place; --i)
    sum->terms[i] = sum->terms[i - 1];
  sum->terms[place] = (Term){stride, limit};
}

/// Whether `terms`, whose largest sum is `largest`, can add up to `target`.
static bool search(const Term *terms, int64_t largest, int64_t target,
                   int *steps) {
  if (target < 0 || target > largest)
    return false;
  if (target == 0 || ++*steps > MaxSearchSteps)
    return true;
  int64_t rest = largest - terms->stride * terms->limit;
  int64_t times = target / terms->stride;
  if (times > terms->limit)
    times = terms->limit;
  for (; times >= 0 && target - times * terms->stride <= rest; --times)
    if (search(terms + 1, rest, target - times * terms->stride, steps))
      return true;
  return false;
}

static bool canReach(const Sum *sum, int64_t target) {
  int steps = 0;
  return search(sum->terms, sum->largest, target, &steps);
}

/// Returns the address of the lowest of those bytes.
static uintptr_t addBytesOfView(Sum *sum, const TileGemmView *view) {
  int64_t bytes = tilegemmGetElementBytes(view->type);
  addTerm(sum, 1, bytes - 1);
  uintptr_t lowest = (uintptr_t)view->data;
  for (int d = 0; d < view->rank; ++d) {
    if (view->sizes[d] == 1)
      continue;
    int64_t stride = view->strides[d] * bytes;
    addTerm(sum, llabs(stride), view->sizes[d] - 1);
    if (stride < 0)
      lowest += stride * (view->sizes[d] - 1);
  }
  return lowest;
}

TileGemmView viewBytes(void *data, int64_t bytes) {
  return (TileGemmView){.data = data,
                        .type = TILEGEMM_I8,
                        .rank = 1,
                        .sizes = {bytes},
                        .strides = {1}};
}

bool isEmptyView(const TileGemmView *view) {
  for (int d = 0; d < view->rank; ++d)
    if (view->sizes[d] <= 0)
      return true;
  return false;
}

/// The first dimension from `d` on whose size is not 1, or else the rank.
static int skipUnitDimensions(const TileGemmView *view, int d) {
  while (d < view->rank && view->sizes[d] == 1)
    ++d;
  return d;
}

bool isSameView(const TileGemmView *a, const TileGemmView *b) {
  if (a->data != b->data || a->type != b->type)
    return false;
  int i = skipUnitDimensions(a, 0), j = skipUnitDimensions(b, 0);
  while (i < a->rank && j < b->rank && a->sizes[i] == b->sizes[j] &&
         a->strides[i] == b->strides[j]) {
    i = skipUnitDimensions(a, i + 1);
    j = skipUnitDimensions(b, j + 1);
  }
  return i == a->rank && j == b->rank;
}

bool viewsOverlap(const TileGemmView *a, const TileGemmView *b) {
  if (isEmptyView(a) || isEmptyView(b))
    return false;
  Sum sum = {.count = 0};
  uintptr_t firstOfB = addBytesOfView(&sum, b);
  uintptr_t lastOfB = firstOfB + (uintptr_t)sum.largest;
  uintptr_t firstOfA = addBytesOfView(&sum, a);
  return canReach(&sum, (int64_t)(lastOfB - firstOfA));
}

bool overlapsItself(const TileGemmView *view) {
  if (isEmptyView(view))
    return false;
  // Two indices first differ in some dimension. A step of 1 or more along it
  // must then be undone by steps, in either direction, along the later ones.
  for (int first = 0; first < view->rank; ++first) {
    if (view->sizes[first] == 1)
      continue;
    Sum sum = {.count = 0};
    addTerm(&sum, llabs(view->strides[first]), view->sizes[first] - 2);
    int64_t target = -llabs(view->strides[first]);
    for (int d = first + 1; d < view->rank; ++d) {
      addTerm(&sum, llabs(view->strides[d]), 2 * (view->sizes[d] - 1));
      target += llabs(view->strides[d]) * (view->sizes[d] - 1);
    }
    if (canReach(&sum, target))
      return true;
  }
  return false;
}
