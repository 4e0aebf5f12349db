//===- Fault.h - What the simulator reports ---------------------*- C++ -*-===//
//
// The kinds of fault, and the place that one is blamed on.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_FAULT_H
#define TILEGEMM_SIMULATOR_MACHINE_FAULT_H

#include "Simulator/Program.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilegemm::sim {

enum class Fault {
  AccumulatorTouched,
  DataRace,
  Deadlock,
  DivisionByZero,
  EarlyExit,
  EndlessLoop,
  IllegalInstruction,
  Misaligned,
  MissingGridWait,
  MissingProxyFence,
  MissingWgmmaFence,
  NeverWritten,
  OutOfBounds,
  ReadBeforeLanded,
  SlotOverwritten,
  TooManyArrivals,
  TooManyRegisters,
  UninitializedBarrier,
  WrongByteCount,
  WrongSwizzle,
};

/// One execution of an instruction.
struct Origin {
  const Instruction *instruction = nullptr;
  uint32_t block = 0;
  uint32_t thread = 0;

  /// "`name` at `location` by thread T of block B".
  std::string str() const;
};

/// "`location`: `kind of fault`: `details` (block B, thread T)".
std::string formatFault(Origin origin, Fault fault, llvm::StringRef details);

template <typename... Args>
std::string format(const char *pattern, Args... args) {
  return llvm::formatv(pattern, args...).str();
}

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_FAULT_H
