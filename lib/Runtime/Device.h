//===- Device.h - A backend and its description -----------------*- C -*-===//
//
// What the files of the runtime share: the device, and the last error.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_RUNTIME_DEVICE_H
#define TILEGEMM_RUNTIME_DEVICE_H

#include "Runtime/Backend.h"
#include "Runtime/Constants.h"
#include "tilegemm/Runtime/Runtime.h"

#include <stdarg.h>

/// Room for a message, which from the simulator may list many threads.
#define TILEGEMM_ERROR_BYTES 8192

#define TILEGEMM_PRINTF(formatIndex)                                           \
  __attribute__((format(printf, formatIndex, (formatIndex) + 1)))

struct TileGemmDevice {
  TileGemmBackend backend;
  void *self;
  TileGemmDeviceInfo info;
  Constants *constants;
};

/// Records the calling thread's last error, and returns `status`.
TileGemmStatus setError(TileGemmStatus status, const char *format, ...)
    TILEGEMM_PRINTF(2);
TileGemmStatus setErrorList(TileGemmStatus status, const char *format,
                            va_list values);

#endif // TILEGEMM_RUNTIME_DEVICE_H
