//===- Resources.h - Shared memory and registers ----------------*- C++ -*-===//
//
// The one computation of each, which both the choice of a schedule and the
// passes that carry it out use.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TARGET_RESOURCES_H
#define TILEGEMM_TARGET_RESOURCES_H

#include "Target/Target.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"

namespace tilegemm {

struct SharedAllocation {
  int64_t bytes = 0, alignment = 1;
  /// Set by placeInSharedMemory.
  int64_t offset = 0;

  static SharedAllocation buffers(tile::BufferType type, int64_t count) {
    return {type.getPitch() * count, type.getAlignment()};
  }
  static SharedAllocation mbarriers(int64_t count) {
    return {kMBarrierBytes * count, kMBarrierBytes};
  }
};

/// Gives each allocation its offset, and returns the bytes that all need.
int64_t
placeInSharedMemory(llvm::MutableArrayRef<SharedAllocation> allocations);

/// The registers that each of `threads` can have at launch.
int64_t getRegistersAtLaunch(int64_t threads);

/// The registers of a thread in each role.
struct RegisterSplit {
  int64_t consumer = 0, producer = 0;
};
/// How one producer warpgroup best shares the registers with `consumerThreads`,
/// which are those of all `teams`; nothing if the target cannot move them, or
/// the consumers would not gain.
std::optional<RegisterSplit> splitRegisters(const Target &target,
                                            int64_t consumerThreads,
                                            int64_t teams = 1);

} // namespace tilegemm

#endif // TILEGEMM_TARGET_RESOURCES_H
