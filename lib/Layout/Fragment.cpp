//===- Fragment.cpp - Which thread holds which element of a tile ----------===//

#include "tilegemm/Layout/Fragment.h"

#include <algorithm>
#include <numeric>

using namespace tilegemm;

Fragment::Fragment(const Layout &threads, const Layout &values)
    : threadLayout(coalesce(threads)), valueLayout(coalesce(values)) {}

Fragment Fragment::blocked(TileShape shape, int dim, int64_t runLength,
                           int64_t numThreads, int64_t maxAlong) {
  int across = 1 - dim;
  int64_t run = std::gcd(shape[dim], runLength);
  int64_t inLine = std::gcd(shape[dim] / run, std::gcd(numThreads, maxAlong));
  int64_t lines = std::gcd(shape[across], numThreads / inLine);
  return {
      Layout::fromLeaves({{inLine, along(dim, run)},
                          {lines, along(across, 1)},
                          {numThreads / inLine / lines, 0}}),
      Layout::fromLeaves({{run, along(dim, 1)},
                          {shape[dim] / run / inLine, along(dim, run * inLine)},
                          {shape[across] / lines, along(across, lines)}})};
}

TileShape Fragment::shape() const {
  int64_t last = threadLayout.cosize() + valueLayout.cosize() - 2;
  return {coordinate(last, 0) + 1, coordinate(last, 1) + 1};
}

bool Fragment::coversShape() const {
  std::vector<Layout::Leaf> digits = valueLayout.leaves();
  for (Layout::Leaf digit : threadLayout.leaves())
    if (digit.stride != 0)
      digits.push_back(digit);
  std::erase_if(digits, [](Layout::Leaf digit) { return digit.size == 1; });
  std::ranges::sort(digits, {}, &Layout::Leaf::stride);

  // Along each dimension, a digit must begin where the smaller ones end.
  TileShape covered = {1, 1};
  for (auto [size, stride] : digits) {
    int dim = stride < kPositionPitch ? 0 : 1;
    if (stride != along(dim, covered[dim]))
      return false;
    covered[dim] *= size;
    if (covered[dim] >= kPositionPitch)
      return false;
  }
  return true;
}

std::optional<Fragment> Fragment::slice(TileShape window) const {
  std::vector<Layout::Leaf> digits = valueLayout.leaves();
  for (auto &[size, stride] : digits) {
    if (size == 1)
      continue;
    int dim = stride < kPositionPitch ? 0 : 1;
    size = std::clamp(window[dim] / coordinate(stride, dim), int64_t{1}, size);
  }
  Fragment part(threadLayout, Layout::fromLeaves(digits));
  TileShape whole = shape();
  if (!part.coversShape() || part.shape() != window ||
      whole[0] % window[0] != 0 || whole[1] % window[1] != 0)
    return std::nullopt;
  return part;
}

Fragment Fragment::reduce(int dim) const {
  auto isSummed = [&](Layout::Leaf digit) {
    return coordinate(digit.stride, dim) != 0;
  };
  std::vector<Layout::Leaf> threadDigits = threadLayout.leaves();
  for (Layout::Leaf &digit : threadDigits)
    if (isSummed(digit))
      digit.stride = 0;
  std::vector<Layout::Leaf> valueDigits = valueLayout.leaves();
  std::erase_if(valueDigits, isSummed);
  return {Layout::fromLeaves(threadDigits), Layout::fromLeaves(valueDigits)};
}

bool Fragment::isWithinWarp(int dim) const {
  constexpr int64_t kLanes = 32;
  int64_t threads = 1;
  for (auto [size, stride] : threadLayout.leaves()) {
    threads *= size;
    if (coordinate(stride, dim) != 0 && kLanes % threads != 0)
      return false;
  }
  return true;
}

ValueRuns Fragment::runs(int dim, int64_t maxLength) const {
  // Every other digit along `dim` is a multiple of the unit digit's size, so
  // the runs within that digit are aligned.
  ValueRuns result;
  int64_t spacing = 1;
  for (auto [size, stride] : valueLayout.leaves()) {
    if (stride == along(dim, 1)) {
      result.length = std::gcd(size, maxLength);
      result.spacing = spacing;
    }
    spacing *= size;
  }
  for (int64_t value = 0; value < valueLayout.size(); ++value)
    if (value / result.spacing % result.length == 0)
      result.starts.push_back(value);
  return result;
}
