//===- Algebra.cpp - Layouts made from layouts ----------------------------===//
//
// Coalescing, composition and complement work on digits. Division and product
// are a composition with a complement.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Layout/Layout.h"

#include <algorithm>
#include <limits>
#include <utility>

using namespace tilegemm;
using Leaf = Layout::Leaf;

Layout tilegemm::coalesce(const Layout &layout) {
  std::vector<Leaf> merged;
  for (Leaf digit : layout.leaves()) {
    if (digit.size == 1)
      continue;
    if (!merged.empty() &&
        merged.back().size * merged.back().stride == digit.stride)
      merged.back().size *= digit.size;
    else
      merged.push_back(digit);
  }
  return Layout::fromLeaves(merged);
}

namespace {

/// Sends the strides of an inner layout through an outer one.
///
/// outer(a + b) = outer(a) + outer(b) whenever adding a and b, written in the
/// digits of `outer`, carries nowhere. So each inner digit is cut into runs
/// that do not carry, and the result is exact if the runs, all at their largest
/// together, do not carry either.
class Composer {
public:
  explicit Composer(const Layout &outer)
      : outer(coalesce(outer)), digits(this->outer.leaves()),
        largestSums(digits.size(), 0) {}

  std::optional<Layout> map(const Layout &inner) {
    if (inner.isLeaf())
      return mapDigit(inner.leaves().front());
    std::vector<Layout> modes;
    for (size_t index = 0; index < inner.rank(); ++index) {
      std::optional<Layout> mode = map(inner.mode(index));
      if (!mode)
        return std::nullopt;
      modes.push_back(std::move(*mode));
    }
    return Layout::tuple(std::move(modes));
  }

private:
  std::optional<Layout> mapDigit(Leaf rest) {
    std::vector<Leaf> runs;
    while (rest.size > 1) {
      int64_t length = std::min(rest.size, getLongestRun(rest.stride));
      if (rest.size % length != 0 || !addRun(length, rest.stride))
        return std::nullopt;
      runs.push_back({length, outer(rest.stride)});
      rest = {rest.size / length, rest.stride * length};
    }
    return Layout::fromLeaves(runs);
  }

  /// How many of 0, step, 2 * step, ... come before the first carry.
  int64_t getLongestRun(int64_t step) const {
    int64_t length = std::numeric_limits<int64_t>::max();
    for (Leaf digit : digits) {
      if (int64_t advance = step % digit.size)
        length = std::min(length, (digit.size - 1) / advance + 1);
      step /= digit.size;
    }
    return length;
  }

  /// Returns false if this run can carry when added to the earlier ones.
  bool addRun(int64_t length, int64_t step) {
    for (size_t index = 0; index < digits.size(); ++index) {
      int64_t radix = digits[index].size;
      largestSums[index] += (length - 1) * (step % radix);
      if (largestSums[index] >= radix)
        return false;
      step /= radix;
    }
    return true;
  }

  Layout outer;
  std::vector<Leaf> digits;
  /// The most that the runs so far put into each digit.
  std::vector<int64_t> largestSums;
};

} // namespace

std::optional<Layout> tilegemm::compose(const Layout &outer,
                                        const Layout &inner) {
  if (inner.cosize() > outer.size())
    return std::nullopt;
  return Composer(outer).map(inner);
}

/// The digits that change the offset, by rising stride.
static std::vector<Leaf> getMovingDigits(const Layout &layout) {
  std::vector<Leaf> digits = layout.leaves();
  std::erase_if(
      digits, [](Leaf digit) { return digit.size == 1 || digit.stride == 0; });
  std::ranges::sort(digits, {}, &Leaf::stride);
  return digits;
}

std::optional<Layout> tilegemm::complement(const Layout &layout, int64_t size) {
  // A last digit at `size` makes the gap up to the end one like the others.
  std::vector<Leaf> digits = getMovingDigits(layout);
  digits.push_back({1, size});

  std::vector<Leaf> gaps;
  int64_t filled = 1;
  for (Leaf digit : digits) {
    if (digit.stride < filled || digit.stride % filled != 0)
      return std::nullopt;
    gaps.push_back({digit.stride / filled, filled});
    filled = digit.size * digit.stride;
  }
  return coalesce(Layout::fromLeaves(gaps));
}

std::optional<Layout> tilegemm::divide(const Layout &layout,
                                       const Layout &tile) {
  std::optional<Layout> repetitions = complement(tile, layout.size());
  if (!repetitions)
    return std::nullopt;
  return compose(layout, Layout::tuple({tile, *repetitions}));
}

std::optional<Layout> tilegemm::product(const Layout &tile,
                                        const Layout &arrangement) {
  // Each span of the tile has room for at least one copy.
  std::vector<Leaf> digits = getMovingDigits(tile);
  int64_t span = digits.empty() ? 1 : digits.back().size * digits.back().stride;
  std::optional<Layout> places = complement(tile, span * arrangement.cosize());
  if (!places)
    return std::nullopt;
  std::optional<Layout> copies = compose(*places, arrangement);
  if (!copies)
    return std::nullopt;
  return Layout::tuple({tile, *copies});
}
