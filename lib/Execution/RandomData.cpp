//===- RandomData.cpp - Seeded test data ----------------------------------===//
//
// Every chunk has a generator of its own. The standard fixes the output of its
// engines but not of its distributions, so those are written out.
//
//===----------------------------------------------------------------------===//

#include "Execution/RandomData.h"

#include <cmath>
#include <random>
#include <vector>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

/// Marsaglia's polar method.
static void drawNormal(std::mt19937_64 &engine,
                       MutableArrayRef<double> values) {
  auto drawUniform = [&] { return double(int64_t(engine())) * 0x1p-63; };
  for (size_t i = 0; i < values.size();) {
    double x = drawUniform(), y = drawUniform();
    double radius = x * x + y * y;
    if (radius >= 1 || radius == 0)
      continue;
    double scale = std::sqrt(-2 * std::log(radius) / radius);
    values[i++] = x * scale;
    if (i < values.size())
      values[i++] = y * scale;
  }
}

static void drawIntegers(std::mt19937_64 &engine, int64_t low, int64_t high,
                         MutableArrayRef<double> values) {
  for (double &value : values)
    value = double(low + (int64_t(engine() >> 32) * (high - low + 1) >> 32));
}

HostTensor exec::drawTensor(ElementType type, ArrayRef<int64_t> shape,
                            DataKind kind, uint64_t seed, uint64_t stream) {
  assert(kind != DataKind::Given && "given data is not drawn");
  HostTensor tensor(type, shape);
  parallelForRanges(tensor.size(), 1 << 15, [&](int64_t begin, int64_t end) {
    std::seed_seq seeds{seed, seed >> 32, stream, uint64_t(begin),
                        uint64_t(begin) >> 32};
    std::mt19937_64 engine(seeds);
    std::vector<double> values(end - begin);
    // A lone element is a scale, a shift or a zero point. Near 0 or 1, it would
    // hide the rest of the function, or its own loss.
    if (tensor.size() == 1) {
      bool isWhole = kind == DataKind::Integers || isInteger(type);
      drawIntegers(engine, isWhole ? 2 : 256, isWhole ? 3 : 768, values);
      values[0] /= isWhole ? 1 : 1024;
    } else if (kind == DataKind::Integers)
      drawIntegers(engine, -3, 3, values);
    else if (isInteger(type))
      drawIntegers(engine, INT8_MIN, INT8_MAX, values);
    else
      drawNormal(engine, values);
    encode(type, values.data(), tensor.data(begin), end - begin);
  });
  return tensor;
}

HostTensor exec::drawTensor(const Placement &placement, DataKind kind,
                            uint64_t seed, uint64_t stream) {
  if (placement.narrow != Narrow::F8E8M0)
    return drawTensor(placement.type, placement.shape, kind, seed, stream);
  constexpr int kBias = 127;
  HostTensor scales = drawTensor(placement.type, placement.shape,
                                 DataKind::Integers, seed, stream);
  for (int64_t i = 0, size = scales.size(); i < size; ++i)
    scales.set(i, scales.get(i) + kBias);
  return scales;
}
