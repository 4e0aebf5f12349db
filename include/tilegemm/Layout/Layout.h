//===- Layout.h - Nested shape:stride layouts -------------------*- C++ -*-===//
//
// A layout is a function from the integers below its size to offsets. It splits
// its argument into digits, fastest first, by its shape, and sums each digit
// times its stride:
//
//   (4, 2):(2, 1)    argument  0 1 2 3 4 5 6 7
//                    offset    0 2 4 6 1 3 5 7
//
// Shapes nest, and the outermost entries are the layout's modes. Nesting does
// not change the function; it groups digits, so that a mode can stand for "the
// row" or "the thread". An 8x16 tile stored as two panels of 8 columns is
//
//   (8, (8, 2)):(8, (1, 64))    (row 3, column 9) -> 3*8 + 1*1 + 1*64
//
// Sizes need not be powers of two, since good tiles are often 192 or 208 wide.
// The XOR that avoids bank conflicts is therefore separate; see Swizzle.h.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_LAYOUT_LAYOUT_H
#define TILEGEMM_LAYOUT_LAYOUT_H

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tilegemm {

class Layout {
public:
  /// One digit: `size` values, `stride` apart.
  struct Leaf {
    int64_t size = 1;
    int64_t stride = 0;
    bool operator==(const Leaf &) const = default;
  };

  /// 1:0.
  Layout() = default;
  /// size:stride, with size >= 1 and stride >= 0.
  Layout(int64_t size, int64_t stride);
  /// A layout with these modes. One mode gives that mode, and none gives 1:0.
  static Layout tuple(std::vector<Layout> modes);
  /// The same with a leaf for each mode.
  static Layout fromLeaves(const std::vector<Leaf> &leaves);

  bool isLeaf() const { return modes.empty(); }
  /// The number of modes. A leaf is its own only mode.
  size_t rank() const { return isLeaf() ? 1 : modes.size(); }
  const Layout &mode(size_t index) const;
  /// Every digit, fastest first.
  std::vector<Leaf> leaves() const;

  /// The number of arguments.
  int64_t size() const;
  /// The largest offset plus one.
  int64_t cosize() const;

  /// The offset of `index`, which is below size().
  int64_t operator()(int64_t index) const;
  /// The offset of a coordinate in a layout of two modes.
  int64_t operator()(int64_t first, int64_t second) const;

  /// Such as "(8, (8, 2)):(8, (1, 64))".
  std::string str() const;
  /// Compares structure; equal functions may be written in several ways.
  bool operator==(const Layout &) const = default;

private:
  /// The offset of the low digits of `index`, which it removes.
  int64_t takeDigits(int64_t &index) const;

  Leaf leaf;
  std::vector<Layout> modes;
};

/// The same function with the fewest digits, and no nesting.
Layout coalesce(const Layout &layout);

/// The layout R with R(i) = outer(inner(i)), nested like `inner`. Fails if
/// `inner` leaves the domain of `outer`, or cuts across its digits.
std::optional<Layout> compose(const Layout &outer, const Layout &inner);

/// The increasing layout C for which (layout, C) reaches each offset below
/// `size` exactly once; digits of stride 0 are ignored. Fails if there is none.
std::optional<Layout> complement(const Layout &layout, int64_t size);

/// `layout` as (the elements that `tile` picks, the repetitions of that tile).
std::optional<Layout> divide(const Layout &layout, const Layout &tile);

/// (tile, copies of `tile` arranged as `arrangement` says).
std::optional<Layout> product(const Layout &tile, const Layout &arrangement);

} // namespace tilegemm

#endif // TILEGEMM_LAYOUT_LAYOUT_H
