//===- Simulator.h - A device that runs kernels on the CPU ------*- C++ -*-===//
//
// Runs the NVVM code of a kernel thread by thread, and reports the races and
// faults that a GPU would hide. See docs/simulator.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_SIMULATOR_H
#define TILEGEMM_SIMULATOR_SIMULATOR_H

#include <cstdint>

struct TileGemmDevice;

namespace tilegemm::sim {

/// The largest problem, in multiply-adds, that is worth waiting for.
inline constexpr int64_t kMaxMultiplyAdds = int64_t(1) << 31;

struct Options {
  int multiprocessors = 4;
  /// Decides the order of threads, and with `Random` the delays.
  uint64_t seed = 0;
  /// When asynchronous operations finish: after a drawn delay, only once no
  /// thread can go on without them, or as they are issued.
  enum class Timing { Random, Late, Early } timing = Timing::Random;
  /// A block that still loops after its threads have executed this many GPU
  /// instructions and loop iterations is taken to loop for ever.
  int64_t stepLimit = int64_t(1) << 29;
};

/// Totals over all launches on a device.
struct Statistics {
  int64_t launches = 0;
  /// Warp-wide loads, stores, `ldmatrix`, `stmatrix` and `cp.async` that reach
  /// shared memory.
  int64_t sharedAccesses = 0;
  /// The wavefronts that those accesses need beyond the fewest possible.
  int64_t bankConflicts = 0;
};

/// Creates a device whose tensors live in host memory. `statistics` may be
/// null, and must otherwise outlive the device.
TileGemmDevice *createDevice(const Options &options, Statistics *statistics);

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_SIMULATOR_H
