//===- SwizzleTest.cpp - The laws of the swizzle --------------------------===//
//
// The swizzles are few and their periods short, so these tests try them all.
//
//===----------------------------------------------------------------------===//

#include "tilegemm/Layout/Swizzle.h"

#include <gtest/gtest.h>

#include <set>

using namespace tilegemm;

static constexpr int64_t chunkBytes = 16, lineBytes = 128;

namespace {
/// The parameters are the bytes in a row and in an atom.
class SwizzleLaws : public testing::TestWithParam<std::pair<int, int>> {};
} // namespace

static constexpr std::pair<int, int> widths[] = {
    {16, 16}, {32, 16},  {64, 16}, {128, 16}, {32, 32},
    {64, 32}, {128, 32}, {64, 64}, {128, 64}};
INSTANTIATE_TEST_SUITE_P(Rows, SwizzleLaws, testing::ValuesIn(widths));

TEST_P(SwizzleLaws, IsItsOwnInverseAndRepeats) {
  auto [rowBytes, atomBytes] = GetParam();
  Swizzle swizzle = Swizzle::forRowBytes(rowBytes, atomBytes);
  for (int64_t offset = 0; offset < 2 * swizzle.period(); ++offset) {
    ASSERT_EQ(swizzle(swizzle(offset)), offset);
    ASSERT_EQ(swizzle(offset + swizzle.period()),
              swizzle(offset) + swizzle.period());
  }
}

TEST_P(SwizzleLaws, MovesWholeAtomsWithinTheirRow) {
  auto [rowBytes, atomBytes] = GetParam();
  Swizzle swizzle = Swizzle::forRowBytes(rowBytes, atomBytes);
  for (int64_t offset = 0; offset < swizzle.period(); ++offset) {
    int64_t inAtom = offset % atomBytes;
    ASSERT_EQ(swizzle(offset), swizzle(offset - inAtom) + inAtom);
    ASSERT_EQ(swizzle(offset) / rowBytes, offset / rowBytes);
  }
}

TEST_P(SwizzleLaws, SpreadsAColumnOfAtomsOverAllBanks) {
  auto [rowBytes, atomBytes] = GetParam();
  Swizzle swizzle = Swizzle::forRowBytes(rowBytes, atomBytes);
  for (int64_t column = 0; column < rowBytes; column += atomBytes) {
    std::set<int64_t> banks;
    for (int64_t row = 0; row < lineBytes / atomBytes; ++row)
      banks.insert(swizzle(row * rowBytes + column) % lineBytes);
    EXPECT_EQ(std::ssize(banks), lineBytes / atomBytes) << "at byte " << column;
  }
}

TEST(SwizzleExamples, XorsTheLineIntoTheChunk) {
  int64_t line5 = 5 * lineBytes, offset = line5 + 6 * chunkBytes;
  EXPECT_EQ(Swizzle::forRowBytes(128)(offset), line5 + 3 * chunkBytes);
  EXPECT_EQ(Swizzle::forRowBytes(64)(offset), line5 + 7 * chunkBytes);
  EXPECT_EQ(Swizzle::forRowBytes(128, 32)(offset), line5 + 4 * chunkBytes);
  EXPECT_EQ(Swizzle::forRowBytes(16)(offset), offset);
  EXPECT_EQ(Swizzle::forRowBytes(128).period(), 1024);
}
