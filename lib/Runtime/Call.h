//===- Call.h - The state of one call of a compiled function ----*- C -*-===//
//
// It lives on the caller's stack, so calls share nothing but their device.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_CALL_H
#define TILEGEMM_RUNTIME_CALL_H

#include "Runtime/Device.h"

#include <stdbool.h>

typedef enum CallMode {
  CallQuery, ///< Reports result shapes; there is no memory yet.
  CallDry,   ///< Checks everything, and launches nothing.
  CallLaunch,
  CallProbe, ///< Looks at a tensor, and leaves the last error alone.
} CallMode;

struct TileGemmCall {
  CallMode mode;
  TileGemmStatus status;
  TileGemmDevice *device;
  void *stream;

  const DLTensor *arguments;
  const DLTensor *results;
  TileGemmResultShape *resultShapes;
  int32_t numArguments, numResults;

  void *workspace;
  size_t workspaceBytes;
  size_t workspaceNeeded; ///< The end of all that has been in use so far.
  size_t workspaceKept;   ///< The end of what is never returned.
  TileGemmLoan *loans;    ///< By rising address.

  /// On the heap, and only for a backend that needs them.
  TileGemmRegion *regions;
  int32_t numRegions, regionCapacity;
};

/// Fails `call`, unless it has failed already.
void failCall(TileGemmCall *call, TileGemmStatus status, const char *format,
              ...) TILEGEMM_PRINTF(3);

/// In a dry run, records that kernels may touch `view`, and its name.
void addRegion(TileGemmCall *call, const TileGemmView *view, const char *format,
               ...) TILEGEMM_PRINTF(3);

/// Such as "argument 1".
typedef struct Name {
  char text[24];
} Name;

/// A call's tensors are numbered from its arguments on to its results.
Name getTensorName(const TileGemmCall *call, int32_t number);

/// Fills `view`, if tensor `number` is a well-formed one on the call's device.
bool viewTensor(const TileGemmCall *call, int32_t number, TileGemmView *view);

/// The name of the tensor that `view` is a part of.
Name getHolderName(const TileGemmCall *call, const TileGemmView *view);

/// If so, views into the workspace have no true address, and the call will
/// fail.
static inline bool isWorkspaceShort(const TileGemmCall *call) {
  return call->workspaceNeeded > call->workspaceBytes;
}

/// Checks the workspace against what the dry run needed, and makes it a region.
void bindWorkspace(TileGemmCall *call);

#endif // TILEGEMM_RUNTIME_CALL_H
