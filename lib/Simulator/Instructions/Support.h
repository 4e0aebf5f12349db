//===- Support.h - What the models share ------------------------*- C++ -*-===//
//
// Helpers that one family of instructions offers to the others.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_INSTRUCTIONS_SUPPORT_H
#define TILEGEMM_SIMULATOR_INSTRUCTIONS_SUPPORT_H

#include "Simulator/Instructions/Instructions.h"
#include "Simulator/Machine/Machine.h"

namespace tilegemm::sim {

/// Waits until the whole warp is at this instruction. One lane then runs
/// `action` for all, after everything that any lane did before.
void meetWarp(Thread &thread,
              llvm::function_ref<void(std::span<Thread>)> action = nullptr);

/// A place in the shared memory of some block of the cluster.
struct SharedPointer {
  Block &block;
  uint32_t address;
};

/// Resolves the shared or shared::cluster pointer in `slot`.
SharedPointer getSharedPointer(Thread &thread, size_t slot);
/// Returns the block of this rank in the cluster, which must not have exited.
Block &getPeer(Thread &thread, uint32_t rank);

MBarrier &getMBarrier(Thread &thread, SharedPointer pointer);
/// Starts a copy to `to`, which reports its bytes to `barrier` as it lands.
void startTrackedCopy(Thread &thread, SharedPointer to, uint32_t bytes,
                      MBarrier &barrier);

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_INSTRUCTIONS_SUPPORT_H
