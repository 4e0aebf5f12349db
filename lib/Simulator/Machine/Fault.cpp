//===- Fault.cpp - What the simulator reports -----------------------------===//
//
// The wording of faults. Tests and docs/simulator.md quote it.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Fault.h"

using namespace tilegemm::sim;

static const char *getName(Fault fault) {
  switch (fault) {
  case Fault::AccumulatorTouched:
    return "accumulator touched before its wait";
  case Fault::DataRace:
    return "data race";
  case Fault::Deadlock:
    return "deadlock";
  case Fault::DivisionByZero:
    return "division by zero";
  case Fault::EarlyExit:
    return "block exited too early";
  case Fault::EndlessLoop:
    return "endless loop";
  case Fault::IllegalInstruction:
    return "illegal instruction";
  case Fault::Misaligned:
    return "misaligned";
  case Fault::MissingGridWait:
    return "missing grid wait";
  case Fault::MissingProxyFence:
    return "missing proxy fence";
  case Fault::MissingWgmmaFence:
    return "missing wgmma fence";
  case Fault::NeverWritten:
    return "read of never-written shared memory";
  case Fault::OutOfBounds:
    return "out of bounds";
  case Fault::ReadBeforeLanded:
    return "read before the copy landed";
  case Fault::SlotOverwritten:
    return "slot overwritten while in use";
  case Fault::TooManyArrivals:
    return "too many arrivals";
  case Fault::TooManyRegisters:
    return "too many registers";
  case Fault::UninitializedBarrier:
    return "uninitialized mbarrier";
  case Fault::WrongByteCount:
    return "wrong byte count";
  case Fault::WrongSwizzle:
    return "wrong swizzle";
  }
  llvm_unreachable("unknown fault");
}

std::string Origin::str() const {
  return format("{0} at {1} by thread {2} of block {3}", instruction->name,
                instruction->location, thread, block);
}

std::string tilegemm::sim::formatFault(Origin origin, Fault fault,
                                       llvm::StringRef details) {
  return format("{0}: {1}: {2} (block {3}, thread {4})",
                origin.instruction->location, getName(fault), details,
                origin.block, origin.thread);
}
