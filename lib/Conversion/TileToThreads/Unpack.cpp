//===- Unpack.cpp - From packed levels to floats --------------------------===//
//
// The hardware converts integers slowly, and one at a time. But in a float
// whose last bit is worth 1, such as 128 in bf16, the fraction is an integer.
// So two levels are masked into two such floats, from which 128 is then
// subtracted.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/ThreadBuilder.h"
#include "Dialect/Tile/IR/Packing.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// Builds two floats at a time.
class Pairs {
public:
  Pairs(ThreadBuilder &b, FloatType element)
      : b(b), element(element), type(VectorType::get(2, element)),
        unit(int64_t{1} << (element.getFPMantissaWidth() - 1)) {}

  /// The levels that start at bits 0 and 16 of `word`.
  Value convert(Int word, IntegerType level);

private:
  APFloat getFloat(int64_t number) const {
    return FloatAttr::get(element, static_cast<double>(number)).getValue();
  }
  /// The floats `base`, with the bits of `mask` flipped where `word` has them.
  Value merge(Int word, int64_t mask, int64_t base);
  Value subtract(Value pair, int64_t number);

  ThreadBuilder &b;
  FloatType element;
  VectorType type;
  /// The float whose last bit is worth 1.
  int64_t unit;
};
} // namespace

Value Pairs::merge(Int word, int64_t mask, int64_t base) {
  constexpr int64_t kBothHalves = 0x10001;
  uint64_t bits = getFloat(base).bitcastToAPInt().getZExtValue();
  return b.bitcast((word & (mask * kBothHalves)) ^ (bits * kBothHalves), type);
}

Value Pairs::subtract(Value pair, int64_t number) {
  return b.createOrFold<arith::SubFOp>(
      pair, arith::ConstantOp::create(
                b, DenseElementsAttr::get(type, getFloat(number))));
}

Value Pairs::convert(Int word, IntegerType level) {
  int64_t range = int64_t{1} << level.getWidth();
  int64_t bias = level.isSigned() ? range / 2 : 0;
  if (range <= unit)
    return subtract(merge(word, range - 1, unit), unit + bias);
  // bf16 has no room for an eighth bit. That one instead decides between
  // subtracting 256 and 128, which leaves the level less 128.
  Value centred = arith::SubFOp::create(b, merge(word, unit - 1, unit),
                                        merge(word, unit, 2 * unit));
  return subtract(centred, bias - unit);
}

static Replacements lowerUnpack(ThreadBuilder &b, UnpackOp op,
                                Adaptor<UnpackOp> adaptor) {
  auto dim = static_cast<int>(op.getDim());
  auto level = cast<IntegerType>(op.getLevel());
  int64_t chunk = kChunkWords * getLevelsPerWord(level);
  auto words = b.byPosition(op.getWords().getType(), adaptor.getWords());
  Pairs pairs(b, cast<FloatType>(op.getType().getElementType()));
  Layout values = getFragment(op.getType()).values();
  SmallVector<Value> registers;
  for (int64_t index = 0; index < values.size(); index += 2) {
    int64_t at = coordinate(values(index), dim);
    Int word(b, words.at(values(index) - along(dim, at) +
                         along(dim, at / chunk * kChunkWords)));
    registers.push_back(pairs.convert(
        word >> (at % chunk / kPairSpacing * level.getWidth()), level));
  }
  return {registers};
}

void tile::populateUnpackPatterns(ThreadPatterns &patterns) {
  patterns.add<UnpackOp>(lowerUnpack);
}
