//===- Reference.cpp - What a function should compute ---------------------===//
//
// The comparison of a tensor, element by element.
//
//===----------------------------------------------------------------------===//

#include "Execution/Reference.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

std::string
exec::judgeTensor(const HostTensor &observed, ArrayRef<int64_t> expectedShape,
                  TileSize tile, function_ref<bool(int64_t)> isRight,
                  function_ref<std::optional<double>(int64_t)> getExpected) {
  ArrayRef<int64_t> shape = observed.getShape();
  if (shape != expectedShape)
    return formatv("it has sizes {0}, but should have {1}", formatShape(shape),
                   formatShape(expectedShape));
  if (observed.size() == 0)
    return "";

  // A vector, such as the sums of rows, counts as one column.
  int64_t columns = shape.size() < 2 ? 1 : shape.back();
  int64_t rows = shape.size() < 2 ? observed.size() : shape.end()[-2];
  ErrorMap errors(observed.size() / rows / columns, rows, columns);
  parallelForRanges(observed.size(), 1 << 16, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      if (!isRight(i))
        errors.mark(i / columns / rows, i / columns % rows, i % columns);
  });

  auto flatten = [&](int64_t batch, int64_t row, int64_t column) {
    return (batch * rows + row) * columns + column;
  };
  return errors.describe(
      tile,
      [&](auto... index) {
        return ErrorMap::Element{observed.get(flatten(index...)),
                                 getExpected(flatten(index...))};
      },
      [&](auto... index) { return observed.isPoison(flatten(index...)); });
}

std::string exec::compareTensors(const HostTensor &observed,
                                 const HostTensor &expected, TileSize tile) {
  auto hasSameBits = [&](int64_t index, int64_t count) {
    return std::memcmp(observed.data(index), expected.data(index),
                       count * getBytes(observed.getType())) == 0;
  };
  if (observed.getShape() == expected.getShape() &&
      hasSameBits(0, observed.size()))
    return "";
  return judgeTensor(
      observed, expected.getShape(), tile,
      [&](int64_t index) { return hasSameBits(index, 1); },
      [&](int64_t index) { return expected.get(index); });
}
