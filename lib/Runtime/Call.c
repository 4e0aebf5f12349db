//===- Call.c - Querying and running a compiled function ------------------===//
//
// Drives an entry through its dry and its real run, and serves its requests for
// checks and launches.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void failCall(TileGemmCall *call, TileGemmStatus status, const char *format,
              ...) {
  if (call->status)
    return;
  va_list values;
  va_start(values, format);
  call->status =
      call->mode == CallProbe ? status : setErrorList(status, format, values);
  va_end(values);
}

static bool reserveRegion(TileGemmCall *call) {
  if (call->numRegions < call->regionCapacity)
    return true;
  int32_t capacity = 2 * call->regionCapacity + 8;
  TileGemmRegion *regions = realloc(call->regions, capacity * sizeof *regions);
  if (!regions)
    return false;
  call->regions = regions;
  call->regionCapacity = capacity;
  return true;
}

void addRegion(TileGemmCall *call, const TileGemmView *view, const char *format,
               ...) {
  if (call->status || call->mode != CallDry ||
      !call->device->backend.needsRegions)
    return;
  enum { NameBytes = 96 };
  char *name = reserveRegion(call) ? malloc(NameBytes) : NULL;
  if (!name) {
    failCall(call, TILEGEMM_DEVICE_ERROR, "out of host memory");
    return;
  }
  va_list values;
  va_start(values, format);
  vsnprintf(name, NameBytes, format, values);
  va_end(values);
  call->regions[call->numRegions++] = (TileGemmRegion){name, *view};
}

static void freeRegions(TileGemmCall *call) {
  for (int32_t i = 0; i < call->numRegions; ++i)
    free((char *)call->regions[i].name);
  free(call->regions);
}

//===----------------------------------------------------------------------===//
// What the entry calls
//===----------------------------------------------------------------------===//

int32_t tilegemmAbiChooseTarget(TileGemmCall *call,
                                const TileGemmGpuRange *ranges,
                                int32_t numRanges, const char *targets) {
  const TileGemmDeviceInfo *info = &call->device->info;
  int32_t gpu = 10 * info->major + info->minor;
  for (int32_t i = 0; i < numRanges; ++i)
    if (ranges[i].first <= gpu && gpu <= ranges[i].last)
      return i;
  if (info->location.device_type == kDLCPU)
    failCall(call, TILEGEMM_INCOMPATIBLE,
             "the function was compiled for %s, and not for the simulator",
             targets);
  else
    failCall(call, TILEGEMM_INCOMPATIBLE,
             "the function was compiled for %s, but %s has compute capability "
             "%d.%d",
             targets, info->name, info->major, info->minor);
  return -1;
}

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
  call->workspaceNeeded = call->workspaceKept = 0;
  call->loans = NULL;
  entry(call);
  if (mode == CallDry)
    bindWorkspace(call);
  return call->status;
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
    *workspaceBytes = status ? 0 : call.workspaceNeeded;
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

  TileGemmCall call = {.device = device,
                       .stream = stream,
                       .arguments = arguments,
                       .numArguments = numArguments,
                       .results = results,
                       .numResults = numResults,
                       .workspace = workspaceBytes ? workspace : NULL,
                       .workspaceBytes = workspaceBytes};
  TileGemmStatus status = runEntry(entry, &call, CallDry);
  if (!status)
    status = runEntry(entry, &call, CallLaunch);
  freeRegions(&call);
  return status;
}
