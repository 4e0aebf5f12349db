//===- FragmentTest.cpp - Fragments against plain enumeration -------------===//
//
// Fragment reasons about digits. These tests list the element behind every
// value of every thread instead, for many drawn fragments.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Layout/Fragment.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

using namespace tilegemm;
using Leaf = Layout::Leaf;
using Positions = std::vector<int64_t>;

static constexpr int numDraws = 1000;

static std::string describe(const Fragment &fragment) {
  return fragment.threads().str() + " x " + fragment.values().str();
}

static Positions getElements(const Fragment &fragment, int64_t thread) {
  Positions elements(fragment.values().size());
  for (int64_t value = 0; value < fragment.values().size(); ++value)
    elements[value] = fragment.threads()(thread) + fragment.values()(value);
  return elements;
}

/// Whether the threads that are not copies hold each element of `shape` once.
static bool holdsEachOnce(const Fragment &fragment, TileShape shape) {
  std::vector<Leaf> digits = fragment.threads().leaves();
  std::erase_if(digits, [](Leaf digit) { return digit.stride == 0; });
  Fragment owners(Layout::fromLeaves(digits), fragment.values());

  std::set<int64_t> seen;
  for (int64_t thread = 0; thread < owners.threads().size(); ++thread)
    for (int64_t element : getElements(owners, thread))
      if (coordinate(element, 0) >= shape[0] ||
          coordinate(element, 1) >= shape[1] || !seen.insert(element).second)
        return false;
  return std::ssize(seen) == shape[0] * shape[1];
}

/// Whether each thread's elements in every window are those in the first one,
/// shifted.
static bool repeatsInWindows(const Fragment &fragment, TileShape window) {
  TileShape shape = fragment.shape();
  if (shape[0] % window[0] != 0 || shape[1] % window[1] != 0)
    return false;
  int64_t windows = shape[0] / window[0] * (shape[1] / window[1]);
  for (int64_t thread = 0; thread < fragment.threads().size(); ++thread) {
    std::map<int64_t, int64_t> repeats;
    for (int64_t element : getElements(fragment, thread))
      ++repeats[position(coordinate(element, 0) % window[0],
                         coordinate(element, 1) % window[1])];
    for (auto [element, count] : repeats)
      if (count != windows)
        return false;
  }
  return true;
}

namespace {

class FragmentLaws : public testing::Test {
protected:
  int64_t draw(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }
  int drawDim() { return static_cast<int>(draw(0, 1)); }

  int64_t drawDivisor(int64_t whole) {
    int64_t divisor = draw(1, whole);
    while (whole % divisor != 0)
      ++divisor;
    return divisor;
  }

  /// Cuts a tile into digits, and deals them to threads and values in any
  /// order. `shape` receives the tile's.
  Fragment drawFragment(TileShape &shape) {
    std::vector<Leaf> threads, values;
    auto deal = [&](std::vector<Leaf> &digits, Leaf digit) {
      digits.insert(digits.begin() + draw(0, std::ssize(digits)), digit);
    };
    shape = {1, 1};
    for (int64_t left = draw(0, 6); left > 0; --left) {
      int dim = drawDim();
      int64_t size = draw(2, 4);
      deal(draw(0, 1) == 0 ? threads : values, {size, along(dim, shape[dim])});
      shape[dim] *= size;
    }
    if (draw(0, 3) == 0)
      deal(threads, {2, 0});
    return {Layout::fromLeaves(threads), Layout::fromLeaves(values)};
  }
  Fragment drawFragment() {
    TileShape shape;
    return drawFragment(shape);
  }

  /// Digits that seldom fit together.
  Layout drawDigits() {
    std::vector<Leaf> digits(draw(0, 2));
    for (Leaf &digit : digits) {
      digit.size = draw(1, 3);
      int64_t distance = draw(0, 3);
      digit.stride =
          draw(0, 9) == 0 ? position(distance, 1) : along(drawDim(), distance);
    }
    return Layout::fromLeaves(digits);
  }

  std::mt19937_64 random{1};
};

} // namespace

TEST_F(FragmentLaws, ShapeIsTheTileThatWasCut) {
  for (int i = 0; i < numDraws; ++i) {
    TileShape shape;
    Fragment fragment = drawFragment(shape);
    ASSERT_EQ(fragment.shape(), shape) << describe(fragment);
    ASSERT_TRUE(fragment.coversShape()) << describe(fragment);
  }
}

TEST_F(FragmentLaws, CoversShapeAgreesWithEnumeration) {
  int covering = 0;
  for (int i = 0; i < numDraws; ++i) {
    Fragment fragment{drawDigits(), drawDigits()};
    ASSERT_EQ(fragment.coversShape(), holdsEachOnce(fragment, fragment.shape()))
        << describe(fragment);
    covering += fragment.coversShape();
  }
  EXPECT_GT(covering, numDraws / 10);
  EXPECT_LT(covering, numDraws * 9 / 10);
}

TEST_F(FragmentLaws, BlockedSpreadsAnyTileOverAllThreads) {
  for (int i = 0; i < numDraws; ++i) {
    TileShape shape = {draw(1, 48), draw(1, 48)};
    int dim = drawDim();
    int64_t run = int64_t{1} << draw(0, 4), threads = 32 * draw(1, 12);
    Fragment fragment = Fragment::blocked(shape, dim, run, threads, threads);
    SCOPED_TRACE(describe(fragment));
    ASSERT_EQ(fragment.threads().size(), threads);
    ASSERT_TRUE(holdsEachOnce(fragment, shape));
    if (shape[dim] % run == 0)
      ASSERT_EQ(fragment.runs(dim, run).length, run);
    // Reductions count on this.
    ASSERT_TRUE(
        Fragment::blocked(shape, dim, 1, threads, 32).isWithinWarp(dim));
  }
}

TEST_F(FragmentLaws, SliceKeepsEachElementInItsThread) {
  int sliced = 0;
  for (int i = 0; i < numDraws; ++i) {
    TileShape shape;
    Fragment fragment = drawFragment(shape);
    TileShape window = {drawDivisor(shape[0]), drawDivisor(shape[1])};
    std::optional<Fragment> part = fragment.slice(window);
    if (!part)
      continue;
    SCOPED_TRACE(describe(fragment) + " to " + describe(*part));
    sliced += window != shape;
    ASSERT_TRUE(repeatsInWindows(fragment, window));
    for (int64_t thread = 0; thread < fragment.threads().size(); ++thread) {
      Positions inside = getElements(fragment, thread);
      std::erase_if(inside, [&](int64_t element) {
        return coordinate(element, 0) >= window[0] ||
               coordinate(element, 1) >= window[1];
      });
      ASSERT_EQ(getElements(*part, thread), inside);
    }
  }
  EXPECT_GT(sliced, numDraws / 20);
}

TEST_F(FragmentLaws, TheWholeTileIsASliceAndNothingLarger) {
  for (int i = 0; i < numDraws; ++i) {
    TileShape shape;
    Fragment fragment = drawFragment(shape);
    ASSERT_EQ(fragment.slice(shape), fragment) << describe(fragment);
    shape[drawDim()] *= 2;
    ASSERT_EQ(fragment.slice(shape), std::nullopt) << describe(fragment);
  }
}

TEST_F(FragmentLaws, ReduceGivesAThreadTheLinesThatItTouched) {
  for (int i = 0; i < numDraws; ++i) {
    TileShape shape;
    Fragment fragment = drawFragment(shape);
    int dim = drawDim();
    Fragment reduced = fragment.reduce(dim);
    SCOPED_TRACE(describe(fragment));
    shape[dim] = 1;
    ASSERT_TRUE(holdsEachOnce(reduced, shape));
    for (int64_t thread = 0; thread < fragment.threads().size(); ++thread) {
      std::set<int64_t> lines;
      for (int64_t element : getElements(fragment, thread))
        lines.insert(along(1 - dim, coordinate(element, 1 - dim)));
      Positions held = getElements(reduced, thread);
      ASSERT_EQ(std::set(held.begin(), held.end()), lines);
    }
  }
}

TEST_F(FragmentLaws, WithinAWarpEachWarpHasWholeLines) {
  int within = 0;
  for (int i = 0; i < numDraws; ++i) {
    TileShape shape;
    Fragment fragment = drawFragment(shape);
    int dim = drawDim();
    if (!fragment.isWithinWarp(dim))
      continue;
    ++within;
    std::map<std::pair<int64_t, int64_t>, std::set<int64_t>> byWarpAndLine;
    for (int64_t thread = 0; thread < fragment.threads().size(); ++thread)
      for (int64_t element : getElements(fragment, thread))
        byWarpAndLine[{thread / 32, coordinate(element, 1 - dim)}].insert(
            element);
    for (const auto &[key, elements] : byWarpAndLine)
      ASSERT_EQ(std::ssize(elements), shape[dim]) << describe(fragment);
  }
  EXPECT_GT(within, numDraws / 10);
  EXPECT_LT(within, numDraws * 9 / 10);
}

TEST_F(FragmentLaws, RunsAreAlignedNeighboursAndPartitionTheValues) {
  int longRuns = 0;
  for (int i = 0; i < numDraws; ++i) {
    Fragment fragment = drawFragment();
    int dim = drawDim();
    int64_t maxLength = int64_t{1} << draw(0, 4);
    ValueRuns runs = fragment.runs(dim, maxLength);
    SCOPED_TRACE(describe(fragment));
    longRuns += runs.length > 1;
    ASSERT_EQ(maxLength % runs.length, 0);
    ASSERT_EQ(std::ssize(runs.starts) * runs.length, fragment.values().size());

    Positions elements =
        getElements(fragment, draw(0, fragment.threads().size() - 1));
    std::set<int64_t> seen;
    for (int64_t start : runs.starts) {
      ASSERT_EQ(coordinate(elements.at(start), dim) % runs.length, 0);
      for (int64_t member = 0; member < runs.length; ++member) {
        int64_t value = start + member * runs.spacing;
        ASSERT_EQ(elements.at(value), elements[start] + along(dim, member));
        ASSERT_TRUE(seen.insert(value).second);
      }
    }
  }
  EXPECT_GT(longRuns, numDraws / 10);
}
