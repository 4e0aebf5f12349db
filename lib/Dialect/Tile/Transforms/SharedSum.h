//===- SharedSum.h - A loop over K that several blocks share ----*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_SHAREDSUM_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_SHAREDSUM_H

#include "Dialect/Tile/Transforms/Builders.h"

namespace tilegemm::tile {

/// Where blocks leave their partial sums, and count themselves.
struct JoinMemory {
  mlir::Value rows, counters;
};

/// The operands of a `tile.join`.
struct JoinPlace {
  mlir::Value part, parts, firstRow, counter;
};

/// The loop that a program on tiles starts with, and the rest of the program,
/// which needs its complete sums.
class SharedSum {
public:
  /// Fails with an error unless the sums of parts of the loop add up to those
  /// of the whole.
  static mlir::FailureOr<SharedSum> match(ForTilesOp tiles);

  mlir::scf::ForOp getLoop() const { return loop; }
  /// The loop's iterations as an index, for the host; at least 1.
  Int countSteps(mlir::ImplicitLocOpBuilder &b);
  /// Takes workspace for so many partial sums and counters, and launches a
  /// kernel that clears the counters.
  JoinMemory allocate(mlir::ImplicitLocOpBuilder &b, Int rows, Int counters);

  /// Leaves only the iterations from `first` up to `end`, which are i32.
  void restrict(mlir::Value first, mlir::Value end);
  /// Both put the rest of the program into a join.
  void joinCluster();
  void join(JoinMemory memory, JoinPlace place);

private:
  explicit SharedSum(mlir::scf::ForOp loop) : loop(loop) {}
  void moveRestInto(mlir::Operation *join);

  mlir::scf::ForOp loop;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_SHAREDSUM_H
