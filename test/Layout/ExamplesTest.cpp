//===- ExamplesTest.cpp - Layouts worked out by hand ----------------------===//
//
// Small cases whose answers can be checked on paper, and the layouts that the
// tensor cores use.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Layout/Layout.h"

#include <gtest/gtest.h>

using namespace tilegemm;

static Layout flat(const std::vector<Layout::Leaf> &leaves) {
  return Layout::fromLeaves(leaves);
}

static std::string show(const std::optional<Layout> &layout) {
  return layout ? layout->str() : "none";
}

/// An 8x16 tile stored as two panels of 8 columns.
static Layout getPanels() {
  return Layout::tuple({Layout(8, 8), flat({{8, 1}, {2, 64}})});
}

TEST(LayoutExamples, FirstDigitIsFastest) {
  Layout layout = flat({{4, 2}, {2, 1}});
  std::vector<int64_t> offsets(8);
  for (int64_t index = 0; index < 8; ++index)
    offsets[index] = layout(index);
  EXPECT_EQ(offsets, (std::vector<int64_t>{0, 2, 4, 6, 1, 3, 5, 7}));
}

TEST(LayoutExamples, ModesGroupDigits) {
  Layout panels = getPanels();
  EXPECT_EQ(panels.str(), "(8, (8, 2)):(8, (1, 64))");
  EXPECT_EQ(panels.rank(), 2U);
  EXPECT_EQ(panels.mode(1).str(), "(8, 2):(1, 64)");
  EXPECT_EQ(panels.size(), 128);
  EXPECT_EQ(panels(3, 9), 3 * 8 + 1 + 64);
  EXPECT_NE(panels, flat(panels.leaves()));
}

TEST(LayoutExamples, ShortTuplesAreLeaves) {
  EXPECT_EQ(Layout::tuple({}).str(), "1:0");
  EXPECT_EQ(Layout::tuple({Layout(4, 2)}), Layout(4, 2));
  EXPECT_EQ(Layout(4, 2).mode(0), Layout(4, 2));
}

TEST(LayoutExamples, Coalesce) {
  EXPECT_EQ(coalesce(flat({{2, 1}, {1, 7}, {6, 2}})).str(), "12:1");
  EXPECT_EQ(coalesce(flat({{2, 0}, {3, 0}, {4, 1}})).str(), "(6, 4):(0, 1)");
  EXPECT_EQ(coalesce(Layout(1, 5)).str(), "1:0");
}

TEST(LayoutExamples, ComposeSplitsADigitWhereTheOuterLayoutDoes) {
  EXPECT_EQ(show(compose(getPanels(), Layout(16, 8))), "(8, 2):(1, 64)");
}

TEST(LayoutExamples, ComposeFollowsADiagonal) {
  Layout rowMajor = flat({{4, 10}, {4, 1}});
  EXPECT_EQ(show(compose(rowMajor, Layout(4, 5))), "4:11");
}

TEST(LayoutExamples, ComposePlacesAnAccumulatorFragment) {
  // (lane, register) -> row + 16 * column, for a 16x8 accumulator.
  Layout fragment =
      Layout::tuple({flat({{4, 32}, {8, 1}}), flat({{2, 16}, {2, 8}})});
  Layout rowsOf192 = flat({{16, 192}, {8, 1}});
  EXPECT_EQ(show(compose(rowsOf192, fragment)),
            "((4, 8), (2, 2)):((2, 192), (1, 1536))");
}

TEST(LayoutExamples, ComposeRefusesWhatNoLayoutDescribes) {
  Layout outer = flat({{4, 1}, {4, 100}});
  EXPECT_EQ(show(compose(outer, Layout(17, 1))), "none");
  EXPECT_EQ(show(compose(outer, Layout(6, 1))), "none");
  // Either mode fits in the first digit, but 2 + 2 carries out of it.
  EXPECT_EQ(show(compose(outer, flat({{3, 1}, {2, 2}}))), "none");
}

TEST(LayoutExamples, Complement) {
  EXPECT_EQ(show(complement(Layout(4, 2), 24)), "(2, 3):(1, 8)");
  EXPECT_EQ(show(complement(flat({{4, 1}, {5, 0}}), 4)), "1:0");
  EXPECT_EQ(show(complement(Layout(4, 1), 6)), "none");
  EXPECT_EQ(show(complement(Layout(4, 1), 0)), "none");
  EXPECT_EQ(show(complement(flat({{2, 1}, {2, 1}}), 8)), "none");
}

TEST(LayoutExamples, Divide) {
  EXPECT_EQ(show(divide(Layout(192, 2), Layout(64, 1))), "(64, 3):(2, 128)");
  EXPECT_EQ(show(divide(Layout(208, 2), Layout(64, 1))), "none");
}

TEST(LayoutExamples, Product) {
  EXPECT_EQ(show(product(flat({{8, 8}, {8, 1}}), flat({{2, 3}, {3, 1}}))),
            "((8, 8), (2, 3)):((8, 1), (192, 64))");
  // Copies fill the gaps of a tile before they move past it.
  EXPECT_EQ(show(product(Layout(2, 2), Layout(4, 1))),
            "(2, (2, 2)):(2, (1, 4))");
}
