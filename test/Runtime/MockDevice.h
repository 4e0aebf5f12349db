//===- MockDevice.h - A device in host memory, for tests --------*- C++ -*-===//
//
// Records what the runtime asks of it. A launch runs `onLaunch` on the CPU.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TEST_RUNTIME_MOCKDEVICE_H
#define TILEGEMM_TEST_RUNTIME_MOCKDEVICE_H

#include "Runtime/Backend.h"
#include "tilegemm/Runtime/Runtime.h"

#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

namespace tilegemm::test {

struct MockDevice {
  MockDevice() {
    TileGemmBackend backend = {
        .location = {kDLCPU, 0},
        .needsRegions = true,
        .allocate = [](void *self, size_t bytes,
                       void **memory) -> const char * {
          if (of(self).isFull)
            return "out of memory";
          ++of(self).allocations;
          return posix_memalign(memory, 1024, bytes) ? "out of memory"
                                                     : nullptr;
        },
        .deallocate =
            [](void *self, void *memory) {
              --of(self).allocations;
              std::free(memory);
            },
        .copy = [](void *self, void *to, const void *from,
                   size_t bytes) -> const char * {
          of(self).copiedBytes += bytes;
          std::memcpy(to, from, bytes);
          return nullptr;
        },
        .synchronize = [](void *, void *) -> const char * { return nullptr; },
        .encodeTensorMap =
            [](void *self, void *,
               const TileGemmTensorMapRecipe *recipe) -> const char * {
          of(self).recipes.push_back(*recipe);
          return nullptr;
        },
        .residentClusters = [](void *, const TileGemmKernel *kernel,
                               int64_t *clusters) -> const char * {
          *clusters = 6;
          return std::strcmp(kernel->target, "mock") ? "another GPU" : nullptr;
        },
        .launch = [](void *self, const TileGemmLaunch *launch) -> const char * {
          ++of(self).launches;
          of(self).onLaunch(*launch);
          return nullptr;
        },
        .destroy = [](void *) {}};
    device = tilegemmCreateDevice(&backend, this);
  }
  MockDevice(const MockDevice &) = delete;
  ~MockDevice() { tilegemmCloseDevice(device); }

  static MockDevice &of(void *self) { return *static_cast<MockDevice *>(self); }

  TileGemmDevice *device;
  bool isFull = false;
  int allocations = 0; ///< That have not been freed.
  int launches = 0;
  size_t copiedBytes = 0;
  std::vector<TileGemmTensorMapRecipe> recipes;
  std::function<void(const TileGemmLaunch &)> onLaunch = [](auto &) {};
};

/// A kernel that a MockDevice accepts.
inline constexpr TileGemmKernel kMockKernel = {
    {1, 2}, "kernel", "mock", nullptr, 0, TILEGEMM_IMAGE_PTX, 128, 1, 0, 0};

} // namespace tilegemm::test

#endif // TILEGEMM_TEST_RUNTIME_MOCKDEVICE_H
