//===- Control.cpp - Registers and control flow ---------------------------===//
//
// Special registers, the register budget, and the guards around loops and
// divisions that keep a wrong kernel from taking the host down with it.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Support.h"

namespace tilegemm::sim {

static uint32_t read(const Thread &thread, SpecialRegister which) {
  const Block &block = *thread.block;
  switch (which) {
  case SpecialRegister::Thread:
    return thread.index;
  case SpecialRegister::Lane:
    return thread.getLane();
  case SpecialRegister::Block:
    return block.index;
  case SpecialRegister::NumBlocks:
    return thread.machine->getNumBlocks();
  case SpecialRegister::BlockSize:
    return block.threads.size();
  case SpecialRegister::BlockInCluster:
    return block.index % block.cluster.blocks.size();
  }
  llvm_unreachable("unknown special register");
}

Semantics readSpecialRegister(SpecialRegister which) {
  return [=](Thread &thread) { thread.set(0, read(thread, which)); };
}

Semantics setMaxRegisters(uint32_t count) {
  return [=](Thread &thread) {
    meetWarp(thread, [&](std::span<Thread>) {
      // The pool is what the block was launched with: the same multiple of 8
      // for each thread.
      constexpr uint32_t kRegisterFile = 65536;
      uint32_t threads = thread.block->warps.size() * kWarpSize;
      uint32_t pool = llvm::alignDown(kRegisterFile / threads, 8) * threads;
      thread.warp->registers = count;
      uint32_t total = 0;
      for (const Warp &warp : thread.block->warps)
        total += warp.registers * kWarpSize;
      if (total > pool)
        thread.fail(Fault::TooManyRegisters,
                    "brings the block to at least {0} registers, of {1}", total,
                    pool);
    });
  };
}

Semantics waitForGrid() {
  return [](Thread &thread) { thread.hasWaitedForGrid = true; };
}

Semantics repeatLoop() {
  return [](Thread &thread) {
    constexpr uint32_t kIterationsPerTurn = 1024;
    int64_t limit = thread.machine->options.stepLimit;
    if (thread.block->steps > limit)
      thread.fail(Fault::EndlessLoop,
                  "still loops after the block has taken {0} steps", limit);
    if (++thread.loopIterations % kIterationsPerTurn == 0)
      thread.yield();
  };
}

Semantics checkDivisor() {
  return [](Thread &thread) {
    if (!thread.get<uint64_t>(0))
      thread.fail(Fault::DivisionByZero, "has a divisor of 0");
  };
}

Semantics trap() {
  return [](Thread &thread) {
    thread.fail(Fault::IllegalInstruction, "was reached");
  };
}

Semantics doNothing() {
  return [](Thread &) {};
}

Semantics predicated(size_t slot, Semantics semantics) {
  return [slot, semantics = std::move(semantics)](Thread &thread) {
    if (thread.get<uint8_t>(slot) & 1)
      semantics(thread);
  };
}

} // namespace tilegemm::sim
