//===- ExpandFp8.cpp - fp8 conversions without fp8 hardware ---------------===//
//
//   %y = arith.extf %x : f8E5M2 to f32
//
//   %y = arith.extf (arith.bitcast (bits of %x << 8) : i16 to f16) : f16 to f32
//
// The hardware's conversions need sm_89, and saturate where `arith.truncf`
// overflows to infinity or NaN. These give arith's results on every target.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PassDetail.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_EXPANDFP8PASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr int64_t kF32Mantissa = 23, kF32Bias = 127, kF32Infinity = 0x7f800000;

static Value bitcast(ImplicitLocOpBuilder &b, Value value, Type type) {
  return b.createOrFold<arith::BitcastOp>(type, value);
}

static Value constant(ImplicitLocOpBuilder &b, Type type, double value) {
  return arith::ConstantOp::create(b, b.getFloatAttr(type, value));
}

/// An f16 holds every value of both fp8 types.
static Value extendToF16(ImplicitLocOpBuilder &b, Value value) {
  Type f16 = b.getF16Type();
  Int bits = Int(b, bitcast(b, value, b.getI8Type())).to(b.getI16Type());
  if (isa<Float8E5M2Type>(value.getType()))
    return bitcast(b, bits << 8, f16);
  // With the fields in place, only the bias is wrong, which a product mends for
  // subnormal values too.
  Int magnitude = bits & 0x7f;
  Int moved = magnitude.equals(0x7f).select(Int(b, b.getI16Type(), 0x7e00),
                                            magnitude << 7);
  return arith::MulFOp::create(b, bitcast(b, moved | ((bits & 0x80) << 8), f16),
                               constant(b, f16, 256));
}

/// An f32 that rounds to fp8 as `value` does.
static Value narrowToF32(ImplicitLocOpBuilder &b, Value value) {
  Type f32 = b.getF32Type();
  if (!value.getType().isF64())
    return value.getType() == f32 ? value
                                  : arith::ExtFOp::create(b, f32, value);
  // Rounding twice is harmless if the first result is odd when inexact.
  Value nearest = arith::TruncFOp::create(b, f32, value);
  Int exact(b, bitcast(b, value, b.getI64Type()));
  Int rounded(b, bitcast(b, arith::ExtFOp::create(b, value.getType(), nearest),
                         b.getI64Type()));
  Int bits(b, bitcast(b, nearest, b.getI32Type()));
  Int odd = (bits - (exact < rounded).toI32()) | 1;
  Int keep(b, arith::CmpFOp::create(
                  b, arith::CmpFPredicate::UEQ, value,
                  arith::ExtFOp::create(b, value.getType(), nearest)));
  return bitcast(b, keep.select(bits, odd), f32);
}

/// Rounds to nearest, ties to even.
static Value truncateF32(ImplicitLocOpBuilder &b, Value value, Type type) {
  bool e5m2 = isa<Float8E5M2Type>(type);
  int64_t mantissa = e5m2 ? 2 : 3, bias = e5m2 ? 15 : 7;
  int64_t overflow = e5m2 ? 0x7c : 0x7f, nan = e5m2 ? 0x7e : 0x7f;
  int64_t dropped = kF32Mantissa - mantissa;

  Int bits(b, bitcast(b, value, b.getI32Type()));
  Int magnitude = bits & 0x7fffffff;
  Int rounded =
      (magnitude + ((1 << (dropped - 1)) - 1) + ((magnitude >> dropped) & 1)) >>
      dropped;
  Int normal = (rounded - ((kF32Bias - bias) << mantissa)).min(overflow);

  // The sum's last bit is worth the smallest subnormal, so the adder rounds.
  int64_t anchor = (kF32Bias + 1 - bias + dropped) << kF32Mantissa;
  Value sum =
      arith::AddFOp::create(b, bitcast(b, magnitude, b.getF32Type()),
                            bitcast(b, Int::i32(b, anchor), b.getF32Type()));
  Int subnormal = Int(b, bitcast(b, sum, b.getI32Type())) - anchor;

  Int isSubnormal = magnitude < ((kF32Bias + 1 - bias) << kF32Mantissa);
  Int isNumber = magnitude < kF32Infinity + 1;
  Int result = isNumber.select(isSubnormal.select(subnormal, normal), nan);
  return bitcast(b, (result | ((bits >> 24) & 0x80)).to(b.getI8Type()), type);
}

static LogicalResult expand(Operation *op) {
  auto isFp8 = [](Type type) { return type.isFloat(8); };
  if (!isa_and_present<arith::ArithDialect>(op->getDialect()) ||
      isa<arith::BitcastOp, arith::ConstantOp, arith::SelectOp>(op) ||
      (llvm::none_of(op->getOperandTypes(), isFp8) &&
       llvm::none_of(op->getResultTypes(), isFp8)))
    return success();

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value source = op->getOperand(0), result;
  Type type = op->getResult(0).getType();
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  if (isa<arith::ExtFOp>(op) && isElementType(source.getType())) {
    result = extendToF16(b, source);
    if (!type.isF16())
      result = arith::ExtFOp::create(b, b.getF32Type(), result);
    if (type.isBF16())
      result = arith::TruncFOp::create(b, type, result);
    else if (result.getType() != type)
      result = arith::ExtFOp::create(b, type, result);
  } else if (truncation && !truncation.getRoundingmode() &&
             isElementType(type)) {
    result = truncateF32(b, narrowToF32(b, source), type);
  } else {
    return op->emitOpError("is not supported on fp8, which can only be "
                           "extended and truncated to");
  }
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
  return success();
}

namespace {
struct ExpandFp8Pass : tile::impl::ExpandFp8PassBase<ExpandFp8Pass> {
  void runOnOperation() override {
    WalkResult result = getOperation().walk(
        [](Operation *op) { return WalkResult(expand(op)); });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
