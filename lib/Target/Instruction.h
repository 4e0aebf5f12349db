//===- Instruction.h - Multiply instructions as data ------------*- C++ -*-===//
//
// An instruction is a shape, the threads that issue it together, and the
// fragments in which they hold its operands. A block's product repeats it over
// a grid of warps or warpgroups, and then within each of them:
//
//   +----+----+----+----+    A 2x2 grid of warps, each repeating the
//   | w0 | w2 | w0 | w2 |    instruction twice along N. Warps alternate, so
//   +----+----+----+----+    every window of the tile that is a multiple of the
//   | w1 | w3 | w1 | w3 |    grid keeps all of them busy.
//   +----+----+----+----+
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TARGET_INSTRUCTION_H
#define TILEGEMM_TARGET_INSTRUCTION_H

#include "Dialect/Tile/IR/Utils.h"
#include "Target/Target.h"

#include "llvm/Support/Error.h"

namespace tilegemm {

/// What an instruction must know of a product's operands.
struct Operands {
  mlir::Type a, b;
  bool tf32 = false;
  /// Whether K is the contiguous dimension in shared memory.
  bool aKMajor = true, bKMajor = true;

  int64_t elementBytes() const { return tile::getElementBytes(a); }
  bool operator==(const Operands &) const = default;
};

/// Whether `target` can multiply such operands with this kind of instruction.
bool canMultiply(const Target &target, tile::MmaKind kind,
                 const Operands &operands);

/// Whether the instruction takes such elements only with K contiguous.
bool needsKMajor(tile::MmaKind kind, mlir::Type elementType);

/// The threads that issue the instruction together.
int64_t getIssuingThreads(tile::MmaKind kind);

class Instruction {
public:
  /// The instruction for a warp's share `warp` of a product with depth `k`, or
  /// the rule that those sizes break.
  static llvm::Expected<Instruction> select(const Target &target,
                                            tile::MmaKind kind,
                                            const Operands &operands,
                                            TileShape warp, int64_t k);
  Instruction(tile::InstructionAttr attr, mlir::Type elementType);

  tile::InstructionAttr getAttr() const { return attr; }
  int64_t m() const { return attr.getM(); }
  int64_t n() const { return attr.getN(); }
  int64_t k() const { return attr.getK(); }
  /// Operands are read straight from shared memory, and asynchronously. A may
  /// also be in registers.
  bool readsShared() const { return attr.getKind() == tile::MmaKind::Wgmma; }

  /// The fragments of one instruction.
  Fragment a() const;
  Fragment b() const;
  Fragment c() const;

  /// The fragments of a block's `tile`, with a `grid` of issuing groups. The
  /// operands are one instruction deep. Values list each instruction's in turn,
  /// and repetitions along M before those along N.
  Fragment a(TileShape tile, TileShape grid) const;
  Fragment b(TileShape tile, TileShape grid) const;
  Fragment c(TileShape tile, TileShape grid) const;
  /// The fragment of A (`side` 0) or B (1) that is `depth` deep, with the
  /// values of one step along K after those of the other.
  Fragment operand(int side, TileShape tile, TileShape grid,
                   int64_t depth) const;

private:
  tile::InstructionAttr attr;
  int64_t elementBytes;
};

} // namespace tilegemm

#endif // TILEGEMM_TARGET_INSTRUCTION_H
