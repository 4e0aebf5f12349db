//===- Fragment.h - Which thread holds which element of a tile --*- C++ -*-===//
//
// A tile in registers is described by two layouts whose offsets are positions
// in the tile. Value v of thread t is the element at threads(t) + values(v).
// Written with [row, column] strides, the accumulator of mma.m16n8k16 is
//
//   threads (4, 8):([0, 2], [1, 0])      values (2, 2):([0, 1], [8, 0])
//
// so thread 5 = (1, 1) starts at row 1, column 2, and holds that element, its
// right neighbour, and the same pair eight rows down. Threads that differ only
// in a digit of stride [0, 0] hold copies of the same elements.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LAYOUT_FRAGMENT_H
#define TILEGEMM_LAYOUT_FRAGMENT_H

#include "tilegemm/Layout/Layout.h"

#include <array>

namespace tilegemm {

/// The rows and columns of a tile.
using TileShape = std::array<int64_t, 2>;

/// No tile has this many rows or columns. A position packs both into one
/// integer, so that the layout algebra applies to positions unchanged.
constexpr int64_t kPositionPitch = int64_t{1} << 16;

constexpr int64_t position(int64_t row, int64_t column) {
  return row + column * kPositionPitch;
}
/// `distance` rows for `dim` 0, columns for `dim` 1.
constexpr int64_t along(int dim, int64_t distance) {
  return dim == 0 ? position(distance, 0) : position(0, distance);
}
/// The row of a position for `dim` 0, its column for `dim` 1.
constexpr int64_t coordinate(int64_t position, int dim) {
  return dim == 0 ? position % kPositionPitch : position / kPositionPitch;
}

/// Values that are neighbours in memory, and can move in one access.
struct ValueRuns {
  int64_t length = 1;
  /// How far apart a run's members are in the numbering of values.
  int64_t spacing = 1;
  /// The first value of each run.
  std::vector<int64_t> starts;
};

class Fragment {
public:
  Fragment() = default;
  Fragment(const Layout &threads, const Layout &values);

  /// Spreads a tile so that consecutive threads take consecutive runs of up to
  /// `runLength` elements along `dim`, with at most `maxAlong` threads in a
  /// line.
  static Fragment blocked(TileShape shape, int dim, int64_t runLength,
                          int64_t numThreads, int64_t maxAlong);

  const Layout &threads() const { return threadLayout; }
  const Layout &values() const { return valueLayout; }
  /// The smallest tile that contains every position.
  TileShape shape() const;
  /// Whether each element of shape() appears once, apart from copies in
  /// threads.
  bool coversShape() const;

  /// The part within the first rows and columns, if every window of that shape
  /// is spread in the same way.
  std::optional<Fragment> slice(TileShape window) const;
  /// What is left when `dim` is summed away: each thread that contributed to a
  /// result holds a copy of it.
  Fragment reduce(int dim) const;
  /// Whether the threads that share a line along `dim` are lanes of one warp,
  /// and differ in whole bits of their number, so that shuffles can join them.
  bool isWithinWarp(int dim) const;
  /// The longest aligned runs along `dim` whose length divides `maxLength`.
  ValueRuns runs(int dim, int64_t maxLength) const;

  bool operator==(const Fragment &) const = default;

private:
  Layout threadLayout, valueLayout;
};

} // namespace tilegemm

#endif // TILEGEMM_LAYOUT_FRAGMENT_H
