//===- LawsTest.cpp - The laws of the layout algebra ----------------------===//
//
// Each law is checked at every argument of many drawn layouts. Where an
// operation may fail, the test also demands that it often succeeds.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Layout/Layout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

using namespace tilegemm;
using Leaf = Layout::Leaf;
using Offsets = std::vector<int64_t>;

static constexpr int numDraws = 2000;

static Offsets tabulate(const Layout &layout) {
  Offsets offsets(layout.size());
  for (int64_t index = 0; index < layout.size(); ++index)
    offsets[index] = layout(index);
  return offsets;
}

static Offsets tabulateComposition(const Layout &outer, const Layout &inner) {
  Offsets offsets = tabulate(inner);
  for (int64_t &offset : offsets)
    offset = outer(offset);
  return offsets;
}

static Offsets sorted(Offsets offsets) {
  std::ranges::sort(offsets);
  return offsets;
}

static Layout dropBroadcasts(const Layout &layout) {
  std::vector<Leaf> digits = layout.leaves();
  std::erase_if(digits, [](Leaf digit) { return digit.stride == 0; });
  return Layout::fromLeaves(digits);
}

/// The shifts at which copies of `tile` cover [0, size) exactly once. The
/// lowest free offset must start a copy, so there is nothing to search.
static std::optional<Offsets> coverGreedily(const Offsets &tile, int64_t size) {
  Offsets shifts;
  std::set<int64_t> covered;
  for (int64_t shift = 0; shift < size; ++shift) {
    if (covered.contains(shift))
      continue;
    shifts.push_back(shift);
    for (int64_t offset : tile)
      if (shift + offset >= size || !covered.insert(shift + offset).second)
        return std::nullopt;
  }
  return shifts;
}

namespace {

class LayoutLaws : public testing::Test {
protected:
  int64_t draw(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }

  /// Groups neighbouring digits into modes, to any depth.
  Layout nest(const std::vector<Leaf> &digits) {
    if (digits.size() < 2 || draw(0, 2) == 0)
      return Layout::fromLeaves(digits);
    auto middle = digits.begin() + draw(1, std::ssize(digits) - 1);
    return Layout::tuple(
        {nest({digits.begin(), middle}), nest({middle, digits.end()})});
  }

  /// May have gaps, overlaps and broadcasts.
  Layout drawLayout(int64_t maxDigits = 4) {
    std::vector<Leaf> digits(draw(1, maxDigits));
    for (Leaf &digit : digits)
      digit = {draw(1, 4), draw(0, 4) * draw(1, 4)};
    return nest(digits);
  }

  /// Some of the digits of `layout`, in any order, as indices into it.
  Layout drawTileOf(const Layout &layout) {
    std::vector<Leaf> picked;
    int64_t position = 1;
    for (Leaf digit : layout.leaves()) {
      if (draw(0, 2) != 0)
        picked.push_back({digit.size, position});
      position *= digit.size;
    }
    std::ranges::shuffle(picked, random);
    return nest(picked);
  }

private:
  std::mt19937_64 random{1};
};

} // namespace

TEST_F(LayoutLaws, OffsetIsTheSumOfDigitsTimesStrides) {
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout layout = drawLayout();
    Offsets expected = {0};
    for (Leaf digit : layout.leaves()) {
      Offsets faster = expected;
      for (int64_t value = 1; value < digit.size; ++value)
        for (int64_t offset : faster)
          expected.push_back(offset + value * digit.stride);
    }
    ASSERT_EQ(tabulate(layout), expected) << layout.str();
    ASSERT_EQ(layout.cosize(), std::ranges::max(expected) + 1) << layout.str();
  }
}

TEST_F(LayoutLaws, CoordinateIsAnIndexWithTheFirstModeFastest) {
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout layout = Layout::tuple({drawLayout(2), drawLayout(2)});
    int64_t rows = layout.mode(0).size();
    for (int64_t index = 0; index < layout.size(); ++index)
      ASSERT_EQ(layout(index % rows, index / rows), layout(index))
          << layout.str();
  }
}

TEST_F(LayoutLaws, CoalesceKeepsTheFunctionAndIsCanonical) {
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout layout = drawLayout(), other = drawLayout(2);
    Layout fewest = coalesce(layout);
    SCOPED_TRACE(layout.str() + " and " + other.str());
    ASSERT_EQ(tabulate(fewest), tabulate(layout));
    ASSERT_EQ(fewest.rank(), fewest.leaves().size());
    ASSERT_EQ(coalesce(fewest), fewest);
    ASSERT_EQ(coalesce(other) == fewest, tabulate(other) == tabulate(layout));
  }
}

TEST_F(LayoutLaws, ComposeIsExactWheneverItSucceeds) {
  int composed = 0;
  for (int trial = 0; trial < 10 * numDraws; ++trial) {
    Layout outer = drawLayout(5), inner = drawLayout(3);
    std::optional<Layout> result = compose(outer, inner);
    if (!result)
      continue;
    ++composed;
    SCOPED_TRACE(outer.str() + " after " + inner.str());
    ASSERT_LE(inner.cosize(), outer.size());
    ASSERT_EQ(tabulate(*result), tabulateComposition(outer, inner));
    if (inner.isLeaf())
      continue;
    ASSERT_EQ(result->rank(), inner.rank());
    for (size_t index = 0; index < inner.rank(); ++index)
      ASSERT_EQ(result->mode(index), compose(outer, inner.mode(index)));
  }
  EXPECT_GT(composed, numDraws);
}

TEST_F(LayoutLaws, ComposeHasIdentities) {
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout layout = drawLayout();
    SCOPED_TRACE(layout.str());
    ASSERT_EQ(compose(layout, Layout(layout.size(), 1)), coalesce(layout));
    ASSERT_EQ(tabulate(compose(Layout(layout.cosize(), 1), layout).value()),
              tabulate(layout));
  }
}

TEST_F(LayoutLaws, ComposeIsAssociative) {
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout a = drawLayout(5), b = drawTileOf(a), c = drawTileOf(b);
    ASSERT_EQ(coalesce(compose(compose(a, b).value(), c).value()),
              coalesce(compose(a, compose(b, c).value()).value()))
        << a.str() << ", " << b.str() << ", " << c.str();
  }
}

TEST_F(LayoutLaws, ComplementIsTheOnlyExactCover) {
  int covered = 0;
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout layout = drawLayout(3);
    int64_t size = draw(1, 6) * draw(1, 6) * draw(1, 6);
    std::optional<Offsets> shifts;
    if (std::optional<Layout> result = complement(layout, size)) {
      shifts = tabulate(*result);
      ++covered;
    }
    ASSERT_EQ(shifts, coverGreedily(tabulate(dropBroadcasts(layout)), size))
        << layout.str() << " in " << size;
  }
  EXPECT_GT(covered, numDraws / 10);
}

TEST_F(LayoutLaws, DividePutsTheTileFirstAndLosesNothing) {
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout layout = drawLayout(), tile = drawTileOf(layout);
    SCOPED_TRACE(layout.str() + " by " + tile.str());
    Layout result = divide(layout, tile).value();
    ASSERT_EQ(result.rank(), 2U);
    ASSERT_EQ(tabulate(result.mode(0)), tabulateComposition(layout, tile));
    ASSERT_EQ(sorted(tabulate(result)), sorted(tabulate(layout)));
  }
}

TEST_F(LayoutLaws, ProductPlacesDisjointCopiesInTheArrangedOrder) {
  int placed = 0;
  for (int trial = 0; trial < numDraws; ++trial) {
    Layout tile = drawTileOf(drawLayout(3));
    Layout arrangement = drawTileOf(drawLayout(3));
    std::optional<Layout> result = product(tile, arrangement);
    if (!result)
      continue;
    ++placed;
    SCOPED_TRACE(tile.str() + " times " + arrangement.str());
    ASSERT_EQ(result->mode(0), tile);
    Offsets all = sorted(tabulate(*result));
    ASSERT_EQ(std::ssize(all), tile.size() * arrangement.size());
    ASSERT_EQ(std::ranges::adjacent_find(all), all.end());
    const Layout &copies = result->mode(1);
    for (int64_t index = 1; index < arrangement.size(); ++index)
      ASSERT_EQ(copies(index - 1) < copies(index),
                arrangement(index - 1) < arrangement(index));
  }
  EXPECT_GT(placed, numDraws / 2);
}
