//===- Call.c - Querying and running a compiled function ------------------===//
//
// Drives an entry through its dry and its real run, and serves its requests for
// workspace, checks and launches.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"

#include "Runtime/Overlap.h"

#include <inttypes.h>

void failCall(TileGemmCall *call, TileGemmStatus status, const char *format,
              ...) {
  if (call->status)
    return;
  va_list values;
  va_start(values, format);
  call->status = setErrorList(status, format, values);
  va_end(values);
}

//===----------------------------------------------------------------------===//
// What the entry calls
//===----------------------------------------------------------------------===//

void tilegemmAbiBegin(TileGemmCall *call, int32_t version, int32_t numArguments,
                      int32_t numResults) {
  if (version != TILEGEMM_ABI_VERSION)
    failCall(call, TILEGEMM_INCOMPATIBLE,
             "the function was compiled for ABI version %d, but this runtime "
             "has version %d",
             version, TILEGEMM_ABI_VERSION);
  if (numArguments != call->numArguments)
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "the function takes %d arguments, but got %d", numArguments,
             call->numArguments);
  if (numResults != call->numResults)
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "the function has %d results, but got %d", numResults,
             call->numResults);
  if (numArguments + numResults > TILEGEMM_MAX_TENSORS)
    failCall(call, TILEGEMM_INCOMPATIBLE,
             "the function has %d arguments and results; the limit is %d",
             numArguments + numResults, TILEGEMM_MAX_TENSORS);
}

void *tilegemmAbiTakeWorkspace(TileGemmCall *call, int64_t bytes) {
  if (call->status || bytes == 0)
    return NULL;
  const size_t mask = TILEGEMM_WORKSPACE_ALIGNMENT - 1;
  size_t start = (call->workspaceTaken + mask) & ~mask;
  if (bytes < 0 || start + (size_t)bytes > INT64_MAX) {
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "the workspace for these sizes would exceed 2^63 bytes");
    return NULL;
  }
  // A shortage is reported after the dry run, when the whole need is known.
  call->workspaceTaken = start + (size_t)bytes;
  return (void *)((uintptr_t)call->workspace + start);
}

void tilegemmAbiRequire(TileGemmCall *call, int32_t condition,
                        const char *message) {
  if (!condition)
    failCall(call, TILEGEMM_INVALID_ARGUMENT, "%s", message);
}

void tilegemmAbiRequireEqual(TileGemmCall *call, int64_t lhs, int64_t rhs,
                             const char *message) {
  if (lhs != rhs)
    failCall(call, TILEGEMM_INVALID_ARGUMENT,
             "%s (%" PRId64 " and %" PRId64 ")", message, lhs, rhs);
}

int64_t tilegemmAbiResidentClusters(TileGemmCall *call,
                                    const TileGemmKernel *kernel) {
  if (call->status)
    return 1;
  int64_t clusters = 1;
  const char *error = call->device->backend.residentClusters(call->device->self,
                                                             kernel, &clusters);
  if (error)
    failCall(call, TILEGEMM_INCOMPATIBLE, "%s", error);
  return error ? 1 : clusters;
}

void tilegemmAbiLaunch(TileGemmCall *call, const TileGemmKernel *kernel,
                       int64_t clusters, void **parameters) {
  if (call->status || clusters == 0)
    return;
  if (call->mode != CallLaunch) {
    if (clusters < 0 || clusters > INT32_MAX / kernel->clusterSize)
      failCall(call, TILEGEMM_INVALID_ARGUMENT,
               "kernel '%s' needs %" PRId64 " clusters of %d blocks for these "
               "sizes, but a grid holds 2^31 - 1 blocks",
               kernel->name, clusters, kernel->clusterSize);
    tilegemmAbiResidentClusters(call, kernel);
    return;
  }
  TileGemmLaunch launch = {.kernel = kernel,
                           .clusters = clusters,
                           .parameters = parameters,
                           .stream = call->stream,
                           .regions = call->regions,
                           .numRegions = call->numRegions};
  const char *error = call->device->backend.launch(call->device->self, &launch);
  if (error)
    failCall(call, TILEGEMM_DEVICE_ERROR, "%s", error);
}

//===----------------------------------------------------------------------===//
// What the program calls
//===----------------------------------------------------------------------===//

static TileGemmStatus runEntry(TileGemmEntry entry, TileGemmCall *call,
                               CallMode mode) {
  if (!entry || !call->device)
    return setError(TILEGEMM_INVALID_ARGUMENT, "the %s is null",
                    entry ? "device" : "entry");
  if (call->numArguments > 0 && !call->arguments)
    return setError(TILEGEMM_INVALID_ARGUMENT, "the arguments are null");
  if (call->numResults > 0 && !call->results && !call->resultShapes)
    return setError(TILEGEMM_INVALID_ARGUMENT, "the results are null");
  call->mode = mode;
  call->workspaceTaken = 0;
  entry(call);
  return call->status;
}

/// Checks the workspace against what the dry run took, and makes it a region.
static TileGemmStatus bindWorkspace(TileGemmCall *call) {
  if (call->workspaceTaken == 0)
    return TILEGEMM_SUCCESS;
  if (call->workspaceTaken > call->workspaceBytes)
    return setError(TILEGEMM_INVALID_ARGUMENT,
                    "the workspace has %zu bytes, but the function needs %zu",
                    call->workspaceBytes, call->workspaceTaken);
  TileGemmView view = {.data = call->workspace,
                       .type = TILEGEMM_I8,
                       .rank = 1,
                       .sizes = {(int64_t)call->workspaceTaken},
                       .strides = {1}};
  for (int32_t i = 0; i < call->numRegions; ++i)
    if (viewsOverlap(&view, &call->regions[i].view))
      return setError(TILEGEMM_INVALID_ARGUMENT, "the workspace overlaps %s",
                      call->regions[i].name);
  call->regions[call->numRegions++] = (TileGemmRegion){"the workspace", view};
  return TILEGEMM_SUCCESS;
}

TileGemmStatus tilegemmQuery(TileGemmEntry entry, TileGemmDevice *device,
                             const DLTensor *arguments, int32_t numArguments,
                             TileGemmResultShape *results, int32_t numResults,
                             size_t *workspaceBytes) {
  TileGemmCall call = {.device = device,
                       .arguments = arguments,
                       .numArguments = numArguments,
                       .resultShapes = results,
                       .numResults = numResults};
  TileGemmStatus status = runEntry(entry, &call, CallQuery);
  if (workspaceBytes)
    *workspaceBytes = status ? 0 : call.workspaceTaken;
  return status;
}

TileGemmStatus tilegemmRun(TileGemmEntry entry, TileGemmDevice *device,
                           void *stream, const DLTensor *arguments,
                           int32_t numArguments, const DLTensor *results,
                           int32_t numResults, void *workspace,
                           size_t workspaceBytes) {
  if (workspaceBytes > 0 && !workspace)
    return setError(TILEGEMM_INVALID_ARGUMENT, "the workspace is null");
  if (workspaceBytes > 0 && (uintptr_t)workspace % TILEGEMM_WORKSPACE_ALIGNMENT)
    return setError(TILEGEMM_INVALID_ARGUMENT,
                    "the workspace is not aligned to %d bytes",
                    TILEGEMM_WORKSPACE_ALIGNMENT);

  TileGemmRegion regions[TILEGEMM_MAX_TENSORS + 1];
  TileGemmCall call = {.device = device,
                       .stream = stream,
                       .arguments = arguments,
                       .numArguments = numArguments,
                       .results = results,
                       .numResults = numResults,
                       .workspace = workspaceBytes ? workspace : NULL,
                       .workspaceBytes = workspaceBytes,
                       .regions = regions};
  TileGemmStatus status = runEntry(entry, &call, CallDry);
  if (!status)
    status = bindWorkspace(&call);
  return status ? status : runEntry(entry, &call, CallLaunch);
}
