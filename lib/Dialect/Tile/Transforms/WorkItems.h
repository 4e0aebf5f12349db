//===- WorkItems.h - What each cluster works on -----------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_WORKITEMS_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_WORKITEMS_H

#include "Dialect/Tile/Transforms/SharedSum.h"
#include "Tuning/Legality.h"

namespace tilegemm::tile {

/// Leaves room to add the size of a grid without overflow.
constexpr int64_t kMaxWorkItems = (int64_t{1} << 31) - (int64_t{1} << 16);

// Each of these gives `launch` its clusters, and builds the way in which one of
// them goes through its share of the `patches`. They take `b` on the host,
// leave it where the work on a patch belongs, and return that patch's number.

/// A patch at a time, with all of K.
Int visitWholePatches(mlir::ImplicitLocOpBuilder &b, LaunchOp launch,
                      Int patches);

/// One of `split` equal parts of a patch's K at a time.
Int visitSplitPatches(mlir::ImplicitLocOpBuilder &b, LaunchOp launch,
                      Int patches, SharedSum sum, const Schedule &schedule,
                      const Target &target);

/// An equal share of the steps of the last waves, and whole patches otherwise.
Int visitStreamedPatches(mlir::ImplicitLocOpBuilder &b, LaunchOp launch,
                         Int patches, SharedSum sum, const Schedule &schedule,
                         const Target &target);

/// A patch of a group, as i32.
struct GroupPatch {
  Int group, start, end;
  /// The group's patches along M and N, and this one's number among them.
  std::array<Int, 2> counts;
  Int patch;
};

/// A patch at a time, group by group. Each has the `spans` of `tiles`. With a
/// `sum`, the layers of a cluster share it in `parts`.
GroupPatch visitGroupedPatches(mlir::ImplicitLocOpBuilder &b, ForTilesOp tiles,
                               llvm::ArrayRef<int64_t> spans,
                               std::optional<SharedSum> sum, int64_t parts);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_WORKITEMS_H
