//===- DeviceTensor.h - A guarded tensor on a device ------------*- C++ -*-===//
//
// Poison surrounds the elements and fills the padding between them, so a stray
// write shows in the guards, and a stray read as a NaN in the result. Wide gaps
// are guarded only at their edges; the rest is never touched.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_DEVICETENSOR_H
#define TILEGEMM_EXECUTION_DEVICETENSOR_H

#include "Execution/HostTensor.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace tilegemm::exec {

class DeviceTensor {
public:
  /// Makes room for `copies` of the tensor, or for one if it has wide gaps.
  static llvm::Expected<DeviceTensor> allocate(TileGemmDevice *device,
                                               const Placement &placement,
                                               int64_t copies = 1);

  const Placement &getPlacement() const { return placement; }
  /// The first element of a copy. Copies count modulo their number.
  std::byte *data(int64_t copy = 0) const;

  /// Writes the guards and the elements of every copy.
  llvm::Error store(const HostTensor &tensor);
  /// The same with poison for the elements.
  llvm::Error poison();
  /// Repeats `pattern` through the memory between the guards, narrow gaps
  /// included. The device does the work, so a large tensor takes no longer.
  llvm::Error fill(const HostTensor &pattern);

  struct Contents {
    HostTensor elements;
    int64_t damagedGuardBytes = 0;
    /// In bytes from the first element.
    int64_t firstDamage = 0;
  };
  /// Reads the first copy back.
  llvm::Expected<Contents> load() const;

  /// `other` has the same placement.
  llvm::Error copyFrom(const DeviceTensor &other);
  /// A digest of the first copy and its guards, which pass through `buffer`.
  /// Host memory for all of a large tensor would take longer to get.
  llvm::Expected<uint64_t> hash(HostTensor &buffer) const;

private:
  struct Free {
    TileGemmDevice *device;
    void operator()(std::byte *memory) const { tilegemmFree(device, memory); }
  };

  DeviceTensor(TileGemmDevice *device, const Placement &placement);
  void planChunks();
  TileGemmDevice *getDevice() const { return memory.get_deleter().device; }
  int64_t getChunkOffset(int64_t chunk) const;
  llvm::Error repeat(std::byte *start, int64_t period, int64_t bytes);

  Placement placement;
  std::unique_ptr<std::byte, Free> memory;
  int64_t copies = 1;
  /// Bytes before the first element, and from one copy to the next.
  int64_t leadBytes = 0, pitch = 0;

  /// What is transferred is the image: equal chunks, each with its guards, one
  /// for every index of the dimensions that have wide gaps.
  llvm::SmallVector<size_t> gappedDimensions;
  int64_t numChunks = 1, chunkBytes = 0;
  Shape imageStrides;
};

/// Describes `placement`, which must outlive the result, to the runtime.
DLTensor toDLTensor(const Placement &placement, TileGemmDevice *device,
                    void *data);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_DEVICETENSOR_H
