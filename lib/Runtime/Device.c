//===- Device.c - Errors and memory ---------------------------------------===//
//
// The part of the public API that only forwards to a backend.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Device.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local char lastError[TILEGEMM_ERROR_BYTES];

const char *tilegemmGetLastError(void) { return lastError; }

TileGemmStatus setErrorList(TileGemmStatus status, const char *format,
                            va_list values) {
  vsnprintf(lastError, sizeof lastError, format, values);
  return status;
}

TileGemmStatus setError(TileGemmStatus status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  setErrorList(status, format, values);
  va_end(values);
  return status;
}

int32_t tilegemmSetLastError(int32_t status, const char *message) {
  return setError((TileGemmStatus)status, "%s", message);
}

static TileGemmStatus toStatus(const char *backendError) {
  return backendError ? setError(TILEGEMM_DEVICE_ERROR, "%s", backendError)
                      : TILEGEMM_SUCCESS;
}

TileGemmDevice *tilegemmCreateDevice(const TileGemmBackend *backend,
                                     void *self) {
  TileGemmDevice *device = malloc(sizeof *device);
  Constants *constants = device ? createConstants() : NULL;
  if (!constants) {
    free(device);
    backend->destroy(self);
    return NULL;
  }
  *device = (TileGemmDevice){.backend = *backend,
                             .self = self,
                             .info.location = backend->location,
                             .constants = constants};
  return device;
}

void tilegemmCloseDevice(TileGemmDevice *device) {
  if (!device)
    return;
  destroyConstants(device);
  device->backend.destroy(device->self);
  free(device);
}

const TileGemmDeviceInfo *tilegemmGetDeviceInfo(const TileGemmDevice *device) {
  return &device->info;
}

TileGemmStatus tilegemmAllocate(TileGemmDevice *device, size_t bytes,
                                void **memory) {
  *memory = NULL;
  if (bytes == 0)
    return TILEGEMM_SUCCESS;
  return toStatus(device->backend.allocate(device->self, bytes, memory));
}

void tilegemmFree(TileGemmDevice *device, void *memory) {
  if (memory)
    device->backend.deallocate(device->self, memory);
}

TileGemmStatus tilegemmCopy(TileGemmDevice *device, void *to, const void *from,
                            size_t bytes) {
  if (bytes == 0)
    return TILEGEMM_SUCCESS;
  return toStatus(device->backend.copy(device->self, to, from, bytes));
}

TileGemmStatus tilegemmSynchronize(TileGemmDevice *device, void *stream) {
  return toStatus(device->backend.synchronize(device->self, stream));
}
