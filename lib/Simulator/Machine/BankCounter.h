//===- BankCounter.h - Counts bank conflicts --------------------*- C++ -*-===//
//
// The lanes of a warp run one after the other, so their accesses are collected
// over one turn of the warp: the nth execution of an instruction by each lane
// belongs to one warp-wide request.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_BANKCOUNTER_H
#define TILEGEMM_SIMULATOR_MACHINE_BANKCOUNTER_H

#include "Simulator/Program.h"
#include "Simulator/Simulator.h"

#include "llvm/ADT/DenseMap.h"

#include <array>

namespace tilegemm::sim {

class BankCounter {
public:
  /// Counts nothing if `statistics` is null.
  explicit BankCounter(Statistics *statistics) : statistics(statistics) {}

  void record(const Thread &thread, uint32_t address, uint32_t bytes);
  void finishTurn();

private:
  struct Request {
    uint32_t lanes = 0;
    uint32_t bytes = 0;
    std::array<uint32_t, 32> addresses;

    int countConflicts() const;
  };
  struct Requests {
    std::vector<Request> list;
    std::array<uint32_t, 32> countByLane = {};
  };

  Statistics *statistics;
  llvm::DenseMap<const Instruction *, Requests> requests;
};

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_BANKCOUNTER_H
