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
  size_t workspaceBytes, workspaceTaken;

  /// The tensors bound so far, and then the workspace.
  TileGemmRegion *regions;
  int32_t numRegions;
};

/// Fails `call`, unless it has failed already.
void failCall(TileGemmCall *call, TileGemmStatus status, const char *format,
              ...) TILEGEMM_PRINTF(3);

/// The name of the tensor that `view` is a part of.
const char *getHolderName(const TileGemmCall *call, const TileGemmView *view);

#endif // TILEGEMM_RUNTIME_CALL_H
