//===- Constants.c - A device's copies of constants -----------------------===//
//
// A constant is uploaded when a device first meets it, and stays until that
// device is closed. Equal constants share a copy, whichever functions hold
// them.
//
//===----------------------------------------------------------------------===//

#include "Runtime/Call.h"
#include "Runtime/Overlap.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { NumBuckets = 1024 };

typedef struct Copy {
  struct Copy *next;
  uint64_t hash[2];
  int64_t bytes;
  void *memory;
} Copy;

struct Constants {
  /// Each only ever grows at its head, so calls read it without the lock.
  _Atomic(Copy *) buckets[NumBuckets];
  pthread_mutex_t uploading;
};

Constants *createConstants(void) {
  Constants *constants = calloc(1, sizeof *constants);
  if (constants)
    pthread_mutex_init(&constants->uploading, NULL);
  return constants;
}

void destroyConstants(TileGemmDevice *device) {
  Constants *constants = device->constants;
  for (int i = 0; i < NumBuckets; ++i) {
    for (Copy *copy = atomic_load(&constants->buckets[i]); copy;) {
      Copy *next = copy->next;
      tilegemmFree(device, copy->memory);
      free(copy);
      copy = next;
    }
  }
  pthread_mutex_destroy(&constants->uploading);
  free(constants);
}

static _Atomic(Copy *) *getBucket(TileGemmDevice *device,
                                  const TileGemmConstant *constant) {
  return &device->constants->buckets[constant->hash[0] % NumBuckets];
}

static void *findCopy(TileGemmDevice *device,
                      const TileGemmConstant *constant) {
  for (const Copy *copy = atomic_load(getBucket(device, constant)); copy;
       copy = copy->next)
    if (copy->hash[0] == constant->hash[0] &&
        copy->hash[1] == constant->hash[1] && copy->bytes == constant->bytes)
      return copy->memory;
  return NULL;
}

/// Data that repeats is sent once, and then doubled on the device.
static const char *fill(TileGemmDevice *device, char *memory,
                        const TileGemmConstant *constant) {
  int64_t filled = constant->dataBytes;
  const char *error =
      device->backend.copy(device->self, memory, constant->data, filled);
  for (; !error && filled < constant->bytes; filled *= 2) {
    int64_t left = constant->bytes - filled;
    error = device->backend.copy(device->self, memory + filled, memory,
                                 left < filled ? left : filled);
  }
  return error;
}

static const char *upload(TileGemmDevice *device,
                          const TileGemmConstant *constant) {
  void *memory = NULL;
  const char *error =
      device->backend.allocate(device->self, constant->bytes, &memory);
  if (error)
    return error;
  Copy *copy = malloc(sizeof *copy);
  error = copy ? fill(device, memory, constant) : "out of host memory";
  if (!copy || error) {
    tilegemmFree(device, memory);
    free(copy);
    return error;
  }
  _Atomic(Copy *) *bucket = getBucket(device, constant);
  *copy = (Copy){.next = atomic_load(bucket),
                 .hash = {constant->hash[0], constant->hash[1]},
                 .bytes = constant->bytes,
                 .memory = memory};
  atomic_store(bucket, copy);
  return NULL;
}

void *tilegemmAbiGetConstant(TileGemmCall *call,
                             const TileGemmConstant *constant) {
  if (call->status || constant->bytes == 0)
    return NULL;
  TileGemmDevice *device = call->device;
  void *memory = findCopy(device, constant);
  if (!memory) {
    pthread_mutex_lock(&device->constants->uploading);
    const char *error =
        findCopy(device, constant) ? NULL : upload(device, constant);
    pthread_mutex_unlock(&device->constants->uploading);
    if (error)
      failCall(call, TILEGEMM_DEVICE_ERROR, "cannot upload constant '%s': %s",
               constant->name, error);
    memory = findCopy(device, constant);
  }
  TileGemmView view = viewBytes(memory, constant->bytes);
  addRegion(call, &view, "constant '%s'", constant->name);
  return memory;
}
