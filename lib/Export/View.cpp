//===- View.cpp - A memref as formulas ------------------------------------===//

#include "Export/View.h"
#include "Dialect/Tile/IR/Utils.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::formula;
using namespace tilegemm::tile;
namespace json = llvm::json;

/// A tensor map takes strides below this many bytes.
constexpr int64_t kMapStrideLimit = int64_t{1} << 40;

std::string formula::getName(Type type) {
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return name;
}

View::View(MemRefType type, ArrayRef<Formula> given)
    : type(type), fields(given) {
  auto [strides, offset] = type.getStridesAndOffset();
  SmallVector<int64_t> known = {ShapedType::kDynamic, offset};
  llvm::append_range(known, type.getShape());
  llvm::append_range(known, strides);
  for (auto [field, number] : llvm::zip_equal(fields, known))
    if (ShapedType::isStatic(number))
      field = number;
}

View View::getCompact(MemRefType type, Formula address,
                      ArrayRef<Formula> sizes) {
  SmallVector<Formula> strides(sizes.size(), 1);
  for (int64_t dim = std::ssize(sizes) - 1; dim > 0; --dim)
    strides[dim - 1] = mul(strides[dim], sizes[dim]);
  SmallVector<Formula> fields = {std::move(address), 0};
  llvm::append_range(fields, sizes);
  llvm::append_range(fields, strides);
  return {type, fields};
}

Formula View::getAddress() const {
  return add(fields[0], mul(fields[1], getElementBytes(type)));
}

json::Object View::describe() const {
  return json::Object{{"address", getAddress()},
                      {"type", getName(type.getElementType())},
                      {"sizes", json::Array(getSizes())},
                      {"strides", json::Array(getStrides())}};
}

static Formula isMultiple(Formula value, int64_t divisor) {
  return equal(apply("urem", std::move(value), divisor), 0);
}

Formula View::test(IsAlignedOp op) const {
  int64_t unit = getMemRefDim(op.getMatrix(), static_cast<int>(op.getDim()));
  int64_t chunk = getChunkElements(type);
  int64_t limit = kMapStrideLimit / getElementBytes(type);
  Formula aligned = both(
      isMultiple(getAddress(), kChunkBytes),
      both(equal(getStrides()[unit], 1), isMultiple(getSizes()[unit], chunk)));
  for (auto [dim, size, stride] : llvm::enumerate(getSizes(), getStrides()))
    if (std::cmp_not_equal(dim, unit))
      aligned = both(aligned, either(apply("ult", size, 2),
                                     both(isMultiple(stride, chunk),
                                          apply("ult", stride, limit))));
  return aligned;
}

/// The driver checks even the stride of a dimension of size 1, so that gets a
/// packed one.
static Formula getUnusedStride(const Formula &innerBytes) {
  Formula packed = apply("and", add(innerBytes, kChunkBytes - 1), -kChunkBytes);
  return select(apply("ult", packed, kMapStrideLimit), packed, kChunkBytes);
}

json::Object View::describe(TensorMapOp op) const {
  auto innermostFirst =
      llvm::to_vector(llvm::reverse(llvm::seq(type.getRank())));
  if (op.getDim() == 0)
    std::swap(innermostFirst[0], innermostFirst[1]);

  int64_t elementBytes = getElementBytes(type);
  json::Array sizes, strides, box;
  Formula innerBytes = elementBytes;
  for (int64_t dim : innermostFirst) {
    const Formula &size = getSizes()[dim];
    if (!sizes.empty()) {
      innerBytes = select(equal(size, 1), getUnusedStride(innerBytes),
                          mul(getStrides()[dim], elementBytes));
      strides.push_back(innerBytes);
    }
    innerBytes = mul(innerBytes, size);
    sizes.push_back(size);
    int64_t matrixDim = dim - (type.getRank() - 2);
    box.push_back(matrixDim < 0 ? 1 : op.getBox()[matrixDim]);
  }

  // Copies move bits, except that one of tf32 also rounds.
  std::string dataType =
      op.getTf32() ? "TFLOAT32" : "UINT" + std::to_string(8 * elementBytes);
  auto swizzle = static_cast<int64_t>(op.getSwizzleBytes());
  return json::Object{{"data_type", dataType},
                      {"address", getAddress()},
                      {"sizes", std::move(sizes)},
                      {"stride_bytes", std::move(strides)},
                      {"box", std::move(box)},
                      {"swizzle_bytes", swizzle > kChunkBytes ? swizzle : 0}};
}
