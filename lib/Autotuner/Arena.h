//===- Arena.h - Where candidates are checked and timed ---------*- C++ -*-===//
//
// On small integers a sum is exact in any order, so every right schedule gives
// the same bits, and all elements can be compared for the price of a copy.
// Races run on normal data, since simpler data draws less power.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_AUTOTUNER_ARENA_H
#define TILEGEMM_AUTOTUNER_ARENA_H

#include "Execution/Operands.h"
#include "Execution/Race.h"
#include "Execution/RandomData.h"

namespace tilegemm::autotune {

/// An argument that divides `size` rows or columns into groups.
struct Offsets {
  unsigned index;
  int64_t size;
};

class Arena {
public:
  /// Allocates scratch buffers like `arguments`, and learns from `reference`
  /// what the `outputs` among them must become. Without a `timer`, entries can
  /// only be checked.
  static llvm::Expected<Arena>
  create(TileGemmDevice *device, exec::GpuTimer *timer, TileGemmEntry reference,
         llvm::ArrayRef<exec::Placement> arguments,
         llvm::ArrayRef<unsigned> outputs, llvm::ArrayRef<unsigned> inPlace,
         std::optional<Offsets> offsets = std::nullopt);

  /// Says what is wrong with the results of `entry`; empty if nothing is.
  llvm::Expected<std::string> check(TileGemmEntry entry);

  /// The entries must have been checked.
  llvm::Expected<std::vector<exec::Timing>>
  race(llvm::ArrayRef<TileGemmEntry> entries, int rounds);

  /// How long a race takes for each entry, if a call takes `callSeconds`.
  double estimateSeconds(double callSeconds, int rounds) const;

private:
  struct Output {
    unsigned index;
    /// What it is before a check: an addend, or poison.
    exec::DeviceTensor start;
    /// The hash of what it must become.
    uint64_t expected = 0;
  };

  Arena() = default;
  llvm::Error draw(exec::Operands &memory, unsigned index, exec::DataKind kind);
  llvm::Error run(TileGemmEntry entry);
  llvm::Error prepareChecks(llvm::ArrayRef<unsigned> written,
                            llvm::ArrayRef<unsigned> read);
  llvm::Error prepareRaces(llvm::ArrayRef<unsigned> read);

  TileGemmDevice *device = nullptr;
  exec::GpuTimer *timer = nullptr;
  exec::CallPlan plan{};
  std::vector<Output> outputs;
  std::optional<Offsets> offsets;
  /// What they are hashed in.
  exec::HostTensor transfer{TILEGEMM_I8, {1 << 25}};

  std::optional<exec::Operands> checked, timed;
  int64_t copies = 1;
};

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_ARENA_H
