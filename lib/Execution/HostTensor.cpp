//===- HostTensor.cpp - Tensors in host memory ----------------------------===//
//
// Sizes, element access, and copies between layouts.
//
//===----------------------------------------------------------------------===//

#include "Execution/HostTensor.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Parallel.h"

#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

static int64_t saturate(uint64_t value) {
  return std::min<uint64_t>(value, INT64_MAX);
}

int64_t exec::countElements(ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (uint64_t size : shape)
    count = SaturatingMultiply(count, size);
  return saturate(count);
}

Shape exec::getCompactStrides(ArrayRef<int64_t> shape) {
  Shape strides;
  for (size_t d = 0; d < shape.size(); ++d)
    strides.push_back(countElements(shape.drop_front(d + 1)));
  return strides;
}

std::string exec::formatShape(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return "()";
  return formatv("{0:$[x]}", make_range(shape.begin(), shape.end()));
}

int64_t Placement::getSpan() const {
  if (is_contained(shape, 0))
    return 0;
  uint64_t span = 1;
  for (auto [size, stride] : zip_equal(shape, strides))
    span = SaturatingMultiplyAdd<uint64_t>(size - 1, stride, span);
  return saturate(span);
}

HostTensor::HostTensor(ElementType type, ArrayRef<int64_t> shape)
    : type(type), shape(shape),
      bytes(std::make_unique_for_overwrite<std::byte[]>(getByteSize())) {}

HostTensor HostTensor::clone() const {
  HostTensor copy(type, shape);
  std::memcpy(copy.data(), data(), getByteSize());
  return copy;
}

double HostTensor::get(int64_t index) const {
  double value;
  decode(type, data(index), 1, &value, 1);
  return value;
}

void HostTensor::set(int64_t index, double value) {
  encode(type, &value, data(index), 1);
}

bool HostTensor::isPoison(int64_t index) const {
  return std::all_of(data(index), data(index + 1),
                     [&](std::byte byte) { return byte == getPoison(type); });
}

void exec::parallelForRanges(int64_t count, int64_t grain,
                             function_ref<void(int64_t, int64_t)> body) {
  if (count > 0 && count <= grain)
    return body(0, count);
  parallelFor(0, divideCeil(count, grain), [&](int64_t range) {
    body(range * grain, std::min(count, (range + 1) * grain));
  });
}

void exec::copyStrided(ElementType type, ArrayRef<int64_t> shape, std::byte *to,
                       ArrayRef<int64_t> toStrides, const std::byte *from,
                       ArrayRef<int64_t> fromStrides) {
  int64_t bytes = getBytes(type);
  if (shape.empty()) {
    std::memcpy(to, from, bytes);
    return;
  }
  if (is_contained(shape, 0))
    return;

  int64_t columns = shape.back();
  int64_t toStep = toStrides.back() * bytes;
  int64_t fromStep = fromStrides.back() * bytes;
  auto copyRow = [&](int64_t row) {
    std::byte *target = to;
    const std::byte *source = from;
    for (size_t d = shape.size() - 1; d-- > 0; row /= shape[d]) {
      target += row % shape[d] * toStrides[d] * bytes;
      source += row % shape[d] * fromStrides[d] * bytes;
    }
    if (toStep == bytes && fromStep == bytes)
      std::memcpy(target, source, columns * bytes);
    else
      for (int64_t i = 0; i < columns; ++i)
        std::memcpy(target + i * toStep, source + i * fromStep, bytes);
  };

  // Rows that may share their target are copied in order, so that the same one
  // wins every time.
  int64_t rows = countElements(shape.drop_back());
  bool mayCollide = toStrides != ArrayRef<int64_t>(getCompactStrides(shape));
  int64_t grain = mayCollide ? rows : divideCeil(1 << 18, columns);
  parallelForRanges(rows, grain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row)
      copyRow(row);
  });
}
