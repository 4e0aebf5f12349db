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
/// The parameter is the width of a row in bytes.
class SwizzleLaws : public testing::TestWithParam<int64_t> {};
} // namespace

INSTANTIATE_TEST_SUITE_P(Rows, SwizzleLaws, testing::Values(16, 32, 64, 128));

TEST_P(SwizzleLaws, IsItsOwnInverseAndRepeats) {
  Swizzle swizzle = Swizzle::forRowBytes(GetParam());
  for (int64_t offset = 0; offset < 2 * swizzle.period(); ++offset) {
    ASSERT_EQ(swizzle(swizzle(offset)), offset);
    ASSERT_EQ(swizzle(offset + swizzle.period()),
              swizzle(offset) + swizzle.period());
  }
}

TEST_P(SwizzleLaws, MovesWholeChunksWithinTheirRow) {
  int64_t rowBytes = GetParam();
  Swizzle swizzle = Swizzle::forRowBytes(rowBytes);
  for (int64_t offset = 0; offset < swizzle.period(); ++offset) {
    int64_t inChunk = offset % chunkBytes;
    ASSERT_EQ(swizzle(offset), swizzle(offset - inChunk) + inChunk);
    ASSERT_EQ(swizzle(offset) / rowBytes, offset / rowBytes);
  }
}

TEST_P(SwizzleLaws, SpreadsAColumnOfEightRowsOverAllBanks) {
  int64_t rowBytes = GetParam();
  Swizzle swizzle = Swizzle::forRowBytes(rowBytes);
  for (int64_t column = 0; column < rowBytes; column += chunkBytes) {
    std::set<int64_t> banks;
    for (int64_t row = 0; row < 8; ++row)
      banks.insert(swizzle(row * rowBytes + column) % lineBytes);
    EXPECT_EQ(banks.size(), 8U) << "at byte " << column;
  }
}

TEST(SwizzleExamples, XorsTheLineIntoTheChunk) {
  int64_t line5 = 5 * lineBytes, offset = line5 + 6 * chunkBytes;
  EXPECT_EQ(Swizzle::forRowBytes(128)(offset), line5 + 3 * chunkBytes);
  EXPECT_EQ(Swizzle::forRowBytes(64)(offset), line5 + 7 * chunkBytes);
  EXPECT_EQ(Swizzle::forRowBytes(16)(offset), offset);
  EXPECT_EQ(Swizzle::forRowBytes(128).period(), 1024);
}
