//===- SharedMemory.h - Shared memory and its history -----------*- C++ -*-===//
//
// Beside its bytes, a block's shared memory remembers their last write and the
// reads since. Each new access must come after those it conflicts with.
//
// An asynchronous operation moves its data as it is issued, under a stamp that
// threads learn only by waiting for it. Whoever could tell the difference from
// a later transfer has raced with it, and is reported.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_SHAREDMEMORY_H
#define TILEGEMM_SIMULATOR_MACHINE_SHAREDMEMORY_H

#include "Simulator/Machine/Clock.h"
#include "Simulator/Machine/Fault.h"

#include "llvm/ADT/SmallVector.h"

namespace tilegemm::sim {

/// What memory holds at first: a NaN in every floating-point type.
inline constexpr char kPoison = char(0xff);

/// Applies a swizzle of 32, 64 or 128 bytes, or 16 for none: the index of a
/// 16-byte chunk is XORed with that of its 128-byte line.
inline uint32_t applySwizzle(uint32_t address, uint32_t swizzleBytes) {
  return address ^ ((address >> 3) & (swizzleBytes - 16));
}

enum class AccessKind : uint8_t {
  Load,
  AsyncRead, ///< By wgmma or a bulk store, through the async proxy.
  Store,
  Atomic,
  Copy,       ///< By cp.async or st.async.
  TensorCopy, ///< By TMA, through the async proxy.
  BarrierInit,
};

struct Access {
  AccessKind kind;
  Stamp stamp;
  /// The layout that TMA writes or wgmma expects; 0 if it does not matter.
  uint8_t swizzleBytes = 0;
};

class SharedMemory {
public:
  explicit SharedMemory(uint32_t bytes);

  /// Checks and records an access by `thread`, and returns the bytes.
  char *access(Thread &thread, uint32_t address, uint32_t bytes,
               uint32_t alignment, Access access);

  /// Gives the copy in flight to these bytes the stamp of its completion.
  void land(uint32_t address, uint32_t bytes, Stamp stamp);

  /// Fails `thread` unless it knows that `address` holds an mbarrier.
  void checkBarrier(Thread &thread, uint32_t address);

private:
  static constexpr uint32_t kChunkBytes = 16;
  using ByteMask = uint16_t;

  struct Record {
    Origin origin;
    Stamp stamp;
    ByteMask bytes;
    AccessKind kind;
    uint8_t swizzleBytes;
    /// A read of bytes that nothing had written.
    bool sawPoison = false;
  };
  using History = llvm::SmallVector<Record, 3>;

  void checkRange(Thread &thread, uint32_t address, uint32_t bytes,
                  uint32_t alignment) const;
  template <typename Fn>
  void forEachChunk(uint32_t address, uint32_t bytes, Fn fn);
  static void checkVisible(Thread &thread, uint32_t offset, const Record &read,
                           const Record &write);
  static void read(Thread &thread, uint32_t offset, History &history,
                   Record record);
  static void write(Thread &thread, uint32_t offset, History &history,
                    Record record);

  std::vector<char> data;
  std::vector<History> histories;
};

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_SHAREDMEMORY_H
