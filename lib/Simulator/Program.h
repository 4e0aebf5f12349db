//===- Program.h - A kernel, ready to simulate ------------------*- C++ -*-===//
//
// A kernel becomes host code in which every GPU instruction is a call back into
// the simulator. The code stores the operands in the thread's slots, names the
// instruction by its index, and afterwards loads the results from the slots.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_PROGRAM_H
#define TILEGEMM_SIMULATOR_PROGRAM_H

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tilegemm::sim {

struct Thread;

/// Holds one operand or result in its low bytes.
using Slot = uint64_t;

/// What an instruction does to the thread that executes it.
using Semantics = std::function<void(Thread &)>;

struct Instruction {
  std::string name;     ///< Such as "nvvm.ldmatrix".
  std::string location; ///< `file:line:col`.
  Semantics semantics;
};

/// Shared pointers hold what they would on a GPU, not host addresses, since
/// kernels compute descriptors from their bits. Dynamic shared memory starts
/// at this address.
inline constexpr uint32_t kSharedBase = 1024;

/// The function that host code calls to execute an instruction.
void executeInstruction(Thread *thread, uint32_t index);
inline constexpr const char *kExecuteSymbol = "tilegemm.sim.execute";

struct HostCode {
  void (*entry)(void **parameters, Thread *thread, Slot *slots) = nullptr;
  /// A bound on the stack frame of `entry`.
  size_t frameBytes = 0;
  /// Keeps `entry` mapped.
  std::shared_ptr<void> owner;
};

struct Program {
  std::vector<Instruction> instructions;
  size_t numSlots = 1;
  HostCode code;
};

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_PROGRAM_H
