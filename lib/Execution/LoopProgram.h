//===- LoopProgram.h - A function, compiled for the CPU ---------*- C++ -*-===//
//
// Calling the compiled function computes next to nothing. It follows its
// control flow, allocates buffers and takes views of them, but at each linalg
// op it only hands the host a frame: the op's compiled loops, and the values
// that they use. The host runs those later, on all cores, and on just the
// elements that it wants.
//
// Values cross in words of 64 bits. A scalar takes one. A memref takes MLIR's
// descriptor: two pointers, the offset, the sizes and the strides.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_LOOPPROGRAM_H
#define TILEGEMM_EXECUTION_LOOPPROGRAM_H

#include "Execution/ScalarBounds.h"
#include "Execution/Signature.h"

namespace tilegemm::exec {

inline size_t countDescriptorWords(size_t rank) { return 3 + 2 * rank; }

/// A memref that a linalg op uses.
struct Access {
  /// Where its descriptor starts in the frame.
  size_t word;
  int64_t elementBytes;
  /// Each dimension is indexed by a loop, or else by a constant.
  struct Index {
    std::optional<unsigned> loop;
    int64_t constant = 0;
  };
  llvm::SmallVector<Index> indices;
  bool isRead = false, isWritten = false;
  /// The body loads from it, and any element may be the one.
  bool isGathered = false;
  /// If written, the instruction that gives the element.
  unsigned yielded = 0;
};

/// One scalar of a body: an element of an access, or the result of an op.
struct Instruction {
  std::optional<unsigned> access;
  ScalarOp op;
  llvm::SmallVector<unsigned, 3> operands;
};

/// Runs the loops from `begin` to `end`. For each step of the last free loop,
/// it writes the value of every instruction to `log`.
using NestFunction = void (*)(const int64_t *frame, const int64_t *begin,
                              const int64_t *end, double *log);

/// A linalg op. The first word of its frame is its NestFunction.
struct Nest {
  /// Such as "in.mlir:3:8".
  std::string location;
  size_t frameWords = 0;
  /// The steps of free loops write different elements; those of serial loops
  /// must run in order.
  llvm::SmallVector<unsigned> freeLoops, serialLoops;
  llvm::SmallVector<Access> accesses;
  std::vector<Instruction> body;

  /// Set for `sum += a * b`, with the accesses a, b and sum. The factors are
  /// compact, with the serial loops last. Such a nest has no instructions.
  struct Sum {
    /// What a kernel sums in, which the factors have too, and what the
    /// reference does.
    ElementType accumulator, stored;
  };
  std::optional<Sum> sum;
};

/// The initial contents of a memref.global.
struct Global {
  Shape shape;
  int64_t elementBytes;
  /// One element stands for all.
  llvm::ArrayRef<char> bytes;
  bool isConstant;
};

struct LoopProgram {
  Signature signature;
  /// Takes pointers to two pointers: to the arguments' words, and the results'.
  std::shared_ptr<void> entry;
  std::vector<Nest> nests;
  std::vector<Global> globals;
  /// For each assertion, its location and message.
  std::vector<std::string> assertions;
  /// The sizes and integers that the IR names.
  std::vector<int64_t> constants;
  bool hasFloat8 = false;
};

/// What the compiled code calls; see Trace.cpp.
namespace callbacks {
void *allocate(int64_t bytes);
const int64_t *getGlobal(int64_t global);
/// `left` and `right` are the integers that the condition compares, if any.
void require(int64_t assertion, int64_t holds, int64_t left, int64_t right);
/// Precedes a load or store outside any linalg op.
void touch(int64_t address, int64_t isStore);
/// Gives the frame to fill in, before `deferNest`.
int64_t *getFrame(int64_t nest);
void deferNest();
} // namespace callbacks

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_LOOPPROGRAM_H
