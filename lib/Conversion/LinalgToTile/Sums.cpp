//===- Sums.cpp - Factors that tensor cores can multiply ------------------===//

#include "Conversion/LinalgToTile/Sums.h"

#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilegemm::tile;

/// More accumulators would leave each too small a tile.
constexpr size_t kMaxSums = 2;

static unsigned getBits(Value value) {
  return value.getType().getIntOrFloatBitWidth();
}

Value tilegemm::tile::resize(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  bool widens = getBits(value) < type.getIntOrFloatBitWidth();
  if (type.isInteger())
    return widens ? Value(arith::ExtSIOp::create(b, type, value))
                  : arith::TruncIOp::create(b, type, value);
  return widens ? Value(arith::ExtFOp::create(b, type, value))
                : arith::TruncFOp::create(b, type, value);
}

template <typename Extension>
static Value strip(Value value) {
  while (auto extension = value.getDefiningOp<Extension>())
    value = extension.getIn();
  return value;
}

/// The narrowest factors that give the IR's sums, or wider ones.
static Sum narrowFloats(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  Value x = strip<arith::ExtFOp>(lhs), y = strip<arith::ExtFOp>(rhs);
  auto suffices = [&](Type first, Type second) {
    Type sum = getSumType(first, second);
    return sum && sum.getIntOrFloatBitWidth() >= getBits(lhs);
  };
  if (suffices(x.getType(), y.getType()))
    return {nullptr, {x}, {y}};
  Type wider = (getBits(x) > getBits(y) ? x : y).getType();
  if (getBits(x) != getBits(y) && suffices(wider, wider))
    return {nullptr, {resize(b, x, wider)}, {resize(b, y, wider)}};
  return {nullptr, {lhs}, {rhs}};
}

namespace {
/// `factor - zeroPoint`, where the zero point is an i32 or null.
struct Quantized {
  Factor factor;
  Value zeroPoint;
};
} // namespace

static Quantized narrowInteger(Kernel &kernel, const Axes &reductions,
                               Value value) {
  ImplicitLocOpBuilder &b = kernel.b;
  auto isFixed = [&](Value term) {
    return llvm::none_of(
        reductions, [&](const Axis &axis) { return kernel.uses(term, axis); });
  };
  Int zeroPoint = Int::i32(b, 0);
  for (Operation *op = nullptr;
       getBits(value) > 8 && isa_and_present<arith::AddIOp, arith::SubIOp>(
                                 op = value.getDefiningOp());) {
    bool adds = isa<arith::AddIOp>(op);
    Value varying = op->getOperand(0), fixed = op->getOperand(1);
    if (adds && !isFixed(fixed))
      std::swap(varying, fixed);
    if (!isFixed(fixed))
      break;
    fixed = resize(b, fixed, b.getI32Type());
    zeroPoint = adds ? zeroPoint - fixed : zeroPoint + fixed;
    value = varying;
  }

  Value signedPart = strip<arith::ExtSIOp>(value);
  Factor factor{strip<arith::ExtUIOp>(signedPart)};
  factor.isUnsigned = factor.element != signedPart;
  if (getBits(factor.element) < 8)
    factor.element =
        factor.isUnsigned
            ? arith::ExtUIOp::create(b, b.getI8Type(), factor.element)
            : resize(b, factor.element, b.getI8Type());

  // Flipping the top bit is how front ends make u8 signed; u8 serves as it is.
  constexpr int64_t kTopBit = 128;
  Operation *flip = factor.element.getDefiningOp();
  APInt constant;
  if (!matchPattern(Value(zeroPoint), m_Zero()) && !factor.isUnsigned &&
      isa_and_present<arith::AddIOp, arith::SubIOp, arith::XOrIOp>(flip) &&
      matchPattern(flip->getOperand(1), m_ConstantInt(&constant)) &&
      constant == kTopBit) {
    factor = {flip->getOperand(0), /*isUnsigned=*/true};
    zeroPoint = zeroPoint + kTopBit;
  }
  return {factor, matchPattern(Value(zeroPoint), m_Zero()) ? Value()
                                                           : Value(zeroPoint)};
}

/// Appends `sum`, with its factors in the order that gives all sums one `a`.
static bool join(SmallVectorImpl<Sum> &sums, Sum sum) {
  if (sums.empty()) {
    sums.push_back(sum);
    return true;
  }
  if (sums.size() == kMaxSums)
    return false;
  Sum first = sums.front();
  for (int attempt : llvm::seq(4)) {
    if (first.a.element == sum.a.element &&
        first.a.isUnsigned == sum.a.isUnsigned &&
        first.b.isUnsigned == sum.b.isUnsigned &&
        first.b.element.getType() == sum.b.element.getType() &&
        first.result.getType() == sum.result.getType()) {
      sums.assign({first, sum});
      return true;
    }
    Sum &turned = attempt % 2 == 0 ? sum : first;
    std::swap(turned.a, turned.b);
  }
  return false;
}

static InFlightDiagnostic refuse(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                                 Type product) {
  return b.emitError("unsupported product of ")
         << lhs.getType() << " and " << rhs.getType() << " in " << product;
}

static FailureOr<Value> addIntegerSum(Kernel &kernel, const Axes &reductions,
                                      Value lhs, Value rhs, Value depth) {
  ImplicitLocOpBuilder &b = kernel.b;
  Type i32 = b.getI32Type();
  auto [a, x] = narrowInteger(kernel, reductions, lhs);
  auto [c, y] = narrowInteger(kernel, reductions, rhs);
  if (getSumType(a.element.getType(), c.element.getType()) != i32 ||
      getBits(lhs) > 32)
    return refuse(b, a.element, c.element, lhs.getType())
           << "; integer operands are i8, with sums of at most 32 bits";

  Value products = kernel.addPlaceholder(i32);
  Int result(b, products);
  if (y)
    result = result - Int(b, y) * (a.total = kernel.addPlaceholder(i32));
  if (x)
    result = result - Int(b, x) * (c.total = kernel.addPlaceholder(i32));
  if (x && y)
    result = result + Int(b, depth).toI32() * x * y;
  return join(kernel.sums, {products, a, c}) ? Value(result) : Value();
}

FailureOr<Value> tilegemm::tile::addSum(Kernel &kernel, const Axes &reductions,
                                        Value lhs, Value rhs) {
  if (lhs.getType().isInteger())
    return addIntegerSum(
        kernel, reductions, lhs, rhs,
        kernel.load({nullptr, Dimension{reductions}.getSize()}));
  if (!lhs.getType().isFloat())
    return refuse(kernel.b, lhs, rhs, lhs.getType());

  Sum sum = narrowFloats(kernel.b, lhs, rhs);
  Type type = getSumType(sum.a.element.getType(), sum.b.element.getType());
  if (!type)
    return refuse(kernel.b, lhs, rhs, lhs.getType());
  sum.result = kernel.addPlaceholder(type);
  return join(kernel.sums, sum) ? sum.result : Value();
}
