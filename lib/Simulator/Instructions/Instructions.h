//===- Instructions.h - The instruction models ------------------*- C++ -*-===//
//
// Each function returns the semantics of an instruction with the given static
// fields. Its comment lists the slots as `(operands) -> results`.
//
// The models follow the PTX ISA, and share no code with the compiler, so that a
// mistake in one cannot cancel the same mistake in the other.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_INSTRUCTIONS_INSTRUCTIONS_H
#define TILEGEMM_SIMULATOR_INSTRUCTIONS_INSTRUCTIONS_H

#include "Simulator/Program.h"

#include "llvm/ADT/StringRef.h"

namespace tilegemm::sim {

// Control.cpp

enum class SpecialRegister {
  Thread,
  Lane,
  Block,
  NumBlocks,
  BlockSize,
  BlockInCluster
};
/// () -> value
Semantics readSpecialRegister(SpecialRegister which);
Semantics setMaxRegisters(uint32_t count);
/// `griddepcontrol.wait`.
Semantics waitForGrid();
/// Runs in every iteration of a loop, to share the CPU and to bound the loop.
Semantics repeatLoop();
/// (divisor as i64)
Semantics checkDivisor();
Semantics trap();
Semantics doNothing();
/// Runs `semantics` if the i1 in `slot` is set.
Semantics predicated(size_t slot, Semantics semantics);

// Warp.cpp

enum class ShuffleMode { Butterfly, Up, Down, Index };
/// (mask, value, offset, segment mask and clamp) -> value, is valid
Semantics shuffle(ShuffleMode mode);
/// (mask) -> is elected
Semantics elect();
/// (mask)
Semantics syncWarp();

// Barrier.cpp

/// (id, number of threads if `hasCount`)
Semantics namedBarrier(bool hasCount, bool waits);
Semantics clusterArrive(bool relaxed);
Semantics clusterWait();
Semantics fenceBarrierInit();
Semantics fenceAsyncProxy();

// MBarrier.cpp

/// (address, count)
Semantics mbarrierInit();
/// (address, count, expected bytes)
Semantics mbarrierArrive(bool relaxed);
/// (address, parity)
Semantics mbarrierWait();

// Memory.cpp

struct MemoryAccess {
  enum class Kind { Load, Store, Update } kind;
  bool isShared;
  /// Atomic or volatile: another thread may be watching.
  bool isPolled;
  uint32_t bytes, alignment;
};
/// (address) -> host address, which the kernel's own code then accesses
Semantics accessMemory(MemoryAccess access);
/// (address, rank of block) -> address
Semantics mapToBlock();
/// (address, mbarrier, words)
Semantics storeAsync(uint32_t words, uint32_t wordBytes);
/// (shared address, global address, bytes to read)
Semantics copyAsync(uint32_t bytes);
Semantics commitCopies();
Semantics waitForCopies(uint32_t pendingGroups);

// Math.cpp

enum class Approximation { Exp2, Log2, Reciprocal, Rsqrt, Sqrt, Tanh };
/// (f32) -> f32
Semantics approximate(Approximation function);
/// (f32s or f64s) -> the same type. Null if there is no such function.
Semantics callLibdevice(llvm::StringRef name, bool isF32, size_t operands);

// MatrixMove.cpp

/// (address) -> registers
Semantics loadMatrices(uint32_t count, bool transposed);
/// (address, registers)
Semantics storeMatrices(uint32_t count, bool transposed);

// TensorCopy.cpp

/// (address, tensor map, mbarrier, coordinates, block mask if `multicast`)
Semantics loadTensor(uint32_t rank, bool multicast);
/// (address, tensor map, coordinates)
Semantics storeTensor(uint32_t rank);
Semantics commitBulkStores();
Semantics waitForBulkStores(uint32_t pendingGroups, bool onlyReads);

// Mma.cpp and Wgmma.cpp

enum class Element { F16, BF16, TF32, F64, E4M3, E5M2, S8, U8 };

inline uint32_t getBytes(Element element) {
  switch (element) {
  case Element::F64:
    return 8;
  case Element::TF32:
    return 4;
  case Element::F16:
  case Element::BF16:
    return 2;
  default:
    return 1;
  }
}

inline bool isInteger(Element element) {
  return element == Element::S8 || element == Element::U8;
}

/// Accumulators are i32 for integers, f64 for f64, and otherwise f32.
struct Product {
  uint32_t m, n, k;
  Element a, b;
  bool saturates = false;
};

/// The number of operands of an `mma.sync`, or 0 if there is none such.
uint32_t countMmaOperands(Product product);
/// (A registers, B registers, accumulators) -> accumulators
Semantics mma(Product product);
/// (four bytes, four bytes, sum) -> sum
Semantics dp4a(bool signedA, bool signedB);

struct Wgmma {
  Product product;
  bool transposeA, transposeB; ///< M-major and N-major, instead of K-major.
  bool negates, accumulates;
  bool aInRegisters = false;
};
/// (accumulators, A descriptor or four registers, B descriptor) -> accumulators
Semantics wgmma(Wgmma fields);
Semantics fenceWgmma();
Semantics commitWgmmas();
Semantics waitForWgmmas(uint32_t pendingGroups);

/// A ticket names the wgmma that produced a value, and is 0 for other values.
/// () -> ticket of the latest wgmma
Semantics takeTicket();
/// (ticket), before a value is used as anything but an accumulator
Semantics touchAccumulator();
/// (ticket), before a value is used as an accumulator
Semantics checkWgmmaFence();

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_INSTRUCTIONS_INSTRUCTIONS_H
