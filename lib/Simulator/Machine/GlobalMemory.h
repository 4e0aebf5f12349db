//===- GlobalMemory.h - The bytes a launch may touch ------------*- C++ -*-===//
//
// Global pointers are host pointers. An access is legal if each of its bytes
// belongs to an element of a tensor, so the padding between rows is not.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_GLOBALMEMORY_H
#define TILEGEMM_SIMULATOR_MACHINE_GLOBALMEMORY_H

#include "Runtime/Backend.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace tilegemm::sim {

struct Thread;

class GlobalMemory {
public:
  explicit GlobalMemory(llvm::ArrayRef<TileGemmRegion> regions);

  /// Returns the bytes at `address`, or fails `thread`.
  char *access(Thread &thread, uint64_t address, uint64_t bytes,
               uint64_t alignment) const;

private:
  struct Dimension {
    uint64_t size, stride;
    /// Bytes from the start to the end of one slice of this dimension.
    uint64_t sliceExtent;
  };

  /// A tensor as equal runs of contiguous bytes.
  struct Region {
    explicit Region(const TileGemmRegion &region);
    /// Bytes from `offset` to the end of its run; 0 if it lies in none.
    uint64_t getBytesLeft(uint64_t offset, size_t dimension = 0) const;

    const char *name;
    uint64_t start, extent, runBytes;
    /// The highest end of this region and those that start before it.
    uint64_t reach = 0;
    /// Largest stride first.
    llvm::SmallVector<Dimension, 4> dimensions;
  };

  uint64_t getBytesLeft(uint64_t address) const;
  std::string describe(uint64_t address) const;

  /// By rising start.
  llvm::SmallVector<Region, 4> regions;
};

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_GLOBALMEMORY_H
