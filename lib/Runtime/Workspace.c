//===- Workspace.c - Places for intermediate tensors ----------------------===//
//
// An entry borrows an intermediate's bytes, and returns them once it has
// launched the last kernel that uses them. The kernels of a stream run in
// order, so the next one may then have those bytes. Placement is by first fit,
// and so comes out the same in the query, the dry run and the real one.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"
#include "Runtime/ElementTypes.h"
#include "Runtime/Overlap.h"

#include <inttypes.h>

int64_t tilegemmAbiCountBytes(TileGemmCall *call, const TileGemmView *view) {
  int64_t bytes = tilegemmGetElementBytes(view->type);
  bool overflows = false;
  for (int d = 0; d < view->rank; ++d) {
    if (view->sizes[d] < 0)
      failCall(call, TILEGEMM_INVALID_ARGUMENT,
               "an intermediate tensor has the negative size %" PRId64
               " in dimension %d",
               view->sizes[d], d);
    overflows |= __builtin_mul_overflow(bytes, view->sizes[d], &bytes);
  }
  if (!isEmptyView(view) && (overflows || bytes > TILEGEMM_MAX_SPAN_BYTES))
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "an intermediate tensor spans more than 2^60 bytes");
  return call->status ? 0 : bytes;
}

static uint64_t align(uint64_t offset) {
  const uint64_t mask = TILEGEMM_WORKSPACE_ALIGNMENT - 1;
  return (offset + mask) & ~mask;
}

static void *occupy(TileGemmCall *call, uint64_t start, int64_t bytes) {
  if (bytes < 0 || start + (uint64_t)bytes > TILEGEMM_MAX_SPAN_BYTES) {
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "the workspace for these sizes would exceed 2^60 bytes");
    return NULL;
  }
  // A shortage is reported after the dry run, when the whole need is known.
  if (call->workspaceNeeded < start + bytes)
    call->workspaceNeeded = start + bytes;
  return (void *)((uintptr_t)call->workspace + start);
}

void *tilegemmAbiTakeWorkspace(TileGemmCall *call, int64_t bytes) {
  if (call->status || bytes == 0)
    return NULL;
  void *memory = occupy(call, align(call->workspaceNeeded), bytes);
  call->workspaceKept = call->workspaceNeeded;
  return memory;
}

void *tilegemmAbiBorrowWorkspace(TileGemmCall *call, TileGemmLoan *loan,
                                 int64_t bytes) {
  tilegemmAbiReturnWorkspace(call, loan);
  if (call->status || bytes == 0)
    return NULL;
  uint64_t start = align(call->workspaceKept);
  TileGemmLoan **link = &call->loans;
  for (; *link && (*link)->start < start + bytes; link = &(*link)->next)
    if (start < (*link)->end)
      start = align((*link)->end);
  *loan = (TileGemmLoan){.next = *link, .start = start, .end = start + bytes};
  *link = loan;
  return occupy(call, start, bytes);
}

void tilegemmAbiReturnWorkspace(TileGemmCall *call, TileGemmLoan *loan) {
  if (call->status)
    return;
  TileGemmLoan **link = &call->loans;
  while (*link && *link != loan)
    link = &(*link)->next;
  if (*link)
    *link = loan->next;
}

void bindWorkspace(TileGemmCall *call) {
  if (call->status || call->workspaceNeeded == 0)
    return;
  if (isWorkspaceShort(call)) {
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "the workspace has %zu bytes, but the function needs %zu",
             call->workspaceBytes, call->workspaceNeeded);
    return;
  }
  TileGemmView workspace =
      viewBytes(call->workspace, (int64_t)call->workspaceNeeded);
  for (int32_t i = 0; i < call->numArguments + call->numResults; ++i) {
    TileGemmView view;
    if (viewTensor(call, i, &view) && viewsOverlap(&workspace, &view))
      failCall(call, TILEGEMM_INVALID_ARGUMENT, "the workspace overlaps %s",
               getTensorName(call, i).text);
  }
  addRegion(call, &workspace, "the workspace");
}
