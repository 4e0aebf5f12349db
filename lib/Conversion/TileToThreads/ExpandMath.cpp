//===- ExpandMath.cpp - Scalar ops that a GPU lacks -----------------------===//
//
//   %y = math.exp %x : f16
//
//   %wide = arith.extf %x : f16 to f32
//   %y = arith.truncf (math.exp2 (%wide * 1.4427) fastmath<afn>) : f32 to f16
//
// An op on a narrow float computes in f32 and rounds once, so its formula need
// be no better than that type. What has no formula here is an instruction, or
// becomes a call of libdevice in tile-convert-to-nvvm.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PassDetail.h"
#include "Conversion/TileToThreads/Formulas.h"
#include "Dialect/Tile/IR/Verifiers.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace tilegemm::tile {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Each further factor of a power would cost up to another ulp.
constexpr double kMaxInlinePower = 4;

static bool isNarrow(Type type) {
  return type.isFloat() && type.getIntOrFloatBitWidth() < 32;
}

static bool allows(Operation *op, arith::FastMathFlags flag) {
  auto fastMath = dyn_cast<arith::ArithFastMathInterface>(op);
  return fastMath && fastMath.getFastMathFlagsAttr() &&
         bitEnumContainsAll(fastMath.getFastMathFlagsAttr().getValue(), flag);
}

/// Also looks through a truncation, which does not fold if it is inexact.
static std::optional<double> getConstant(Value value) {
  if (std::optional<int64_t> integer = getConstantIntValue(value))
    return static_cast<double>(*integer);
  auto truncation = value.getDefiningOp<arith::TruncFOp>();
  APFloat number(0.0);
  if (!matchPattern(truncation ? truncation.getIn() : value,
                    m_ConstantFloat(&number)))
    return std::nullopt;
  bool losesInfo = false;
  number.convert(cast<FloatType>(value.getType()).getFloatSemantics(),
                 APFloat::rmNearestTiesToEven, &losesInfo);
  return number.convertToDouble();
}

//===----------------------------------------------------------------------===//
// Powers
//===----------------------------------------------------------------------===//

/// Squares and multiplies for each bit. A constant exponent folds most away.
static Value expandIntegerPower(ImplicitLocOpBuilder &b, math::IPowIOp op) {
  Int base(b, op.getLhs()), exponent(b, op.getRhs()), one(b, op.getType(), 1);
  Int power = one, square = base;
  for (unsigned bit : llvm::seq(op.getType().getIntOrFloatBitWidth())) {
    power = (exponent >> bit).to(b.getI1Type()).select(power * square, power);
    square = square * square;
  }
  // Only 1 and -1 have whole reciprocals.
  Int vanishes =
      exponent.isBefore(0) & (base.equals(1) | base.equals(-1)).equals(0);
  return vanishes.select(Int(b, op.getType(), 0), power);
}

/// Null unless the exponent is a small whole number, or plus or minus a half.
static Value expandConstantPower(Real x, double exponent, Grade grade) {
  double size = std::abs(exponent);
  if (size == 0.5) {
    // Unlike its root, the power of -0 and of -infinity is positive.
    Real positive = (x + 0.0).unless(x.equals(-kInfinity), kInfinity);
    return (exponent > 0 ? buildSqrt : buildRsqrt)(positive, grade);
  }
  if (size > kMaxInlinePower || size != std::floor(size))
    return nullptr;
  Real square = exponent < 0 ? buildQuotient(x.like(1), x, grade) : x;
  Real power = x.like(1);
  for (auto bits = static_cast<unsigned>(size); bits != 0; bits /= 2) {
    power = bits % 2 != 0 ? square * power : power;
    square = square * square;
  }
  return power;
}

/// The exponent may round as a float, so its parity is taken before.
static Value expandWholePower(ImplicitLocOpBuilder &b, Real x, Value exponent) {
  Real size = x.abs().apply<math::PowFOp>(
      Real(b, arith::SIToFPOp::create(b, Value(x).getType(), exponent)));
  return size.unless(Int(b, exponent).to(b.getI1Type()), size.withSignOf(x));
}

//===----------------------------------------------------------------------===//
// Choosing the expansion
//===----------------------------------------------------------------------===//

/// The formula for `op`, whose operands are now the f32 `operands`; or null.
static Value applyFormula(ImplicitLocOpBuilder &b, Operation *op,
                          ValueRange operands) {
  Type type = op->getResult(0).getType();
  bool approximate = allows(op, arith::FastMathFlags::afn);
  Grade grade = type.isBF16()                  ? Grade::BF16
                : type.isF32() && !approximate ? Grade::F32
                                               : Grade::F16;
  Real x(b, operands.front());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](math::ExpOp) { return buildExp(x, grade); })
      .Case([&](math::Exp2Op) { return buildExp2(x, grade); })
      .Case([&](math::LogOp) { return buildLog(x, grade); })
      .Case([&](math::SqrtOp) {
        // A root must round rightly, and some of f16 lie within 2^-25 of a tie.
        return buildSqrt(x, type.isF16() && !approximate ? Grade::F32 : grade);
      })
      .Case([&](math::RsqrtOp) { return buildRsqrt(x, grade); })
      .Case([&](math::ErfOp) { return buildErf(x, grade); })
      .Case([&](math::TanhOp) {
        return buildTanh(x, approximate ? Grade::BF16 : grade);
      })
      .Case<math::PowFOp, math::FPowIOp>([&](auto power) -> Value {
        std::optional<double> exponent = getConstant(power.getRhs());
        return exponent ? expandConstantPower(x, *exponent, grade) : nullptr;
      })
      .Case([&](arith::DivFOp division) -> Value {
        Real y(b, operands.back());
        std::optional<double> divisor = getConstant(division.getRhs());
        if (divisor && std::isnormal(static_cast<float>(1 / *divisor)) &&
            (approximate || allows(op, arith::FastMathFlags::arcp)))
          return x * (1 / *divisor);
        if (approximate)
          return buildRoughReciprocal(y) * x;
        return divisor ? buildQuotient(x, *divisor, grade)
                       : buildQuotient(x, y, grade);
      })
      .Default(nullptr);
}

/// `x > c or NaN ? x : c`, as front ends write ReLU, is one instruction, even
/// for a pair of halves; unless c is -0, over which the maximum would choose
/// +0.
static bool isMaximum(arith::SelectOp op) {
  auto comparison = op.getCondition().getDefiningOp<arith::CmpFOp>();
  APFloat bound(0.0);
  return comparison && comparison.getPredicate() == arith::CmpFPredicate::UGT &&
         llvm::equal(comparison.getOperands(), op.getOperands().drop_front()) &&
         matchPattern(op.getFalseValue(), m_ConstantFloat(&bound)) &&
         !bound.isNaN() && !bound.isNegZero() && !op.getType().isFloat(8);
}

/// The results of `op` from simpler ops on `operands`, of any type; or none.
static SmallVector<Value> decompose(ImplicitLocOpBuilder &b, Operation *op,
                                    ValueRange operands) {
  using Values = SmallVector<Value>;
  Real x(b, operands.front());
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](math::IPowIOp power) {
        return Values{expandIntegerPower(b, power)};
      })
      .Case([&](math::FPowIOp power) {
        return Values{expandWholePower(b, x, power.getRhs())};
      })
      .Case([&](arith::SelectOp select) {
        return isMaximum(select) ? Values{arith::MaximumFOp::create(
                                       b, operands[1], operands[2])}
                                 : Values();
      })
      .Case([&](math::SincosOp) {
        return Values{x.apply<math::SinOp>(), x.apply<math::CosOp>()};
      })
      .Case([&](math::ClampFOp) {
        return Values{x.apply<arith::MinimumFOp>(Real(b, operands[2]))
                          .apply<arith::MaximumFOp>(Real(b, operands[1]))};
      })
      .Case([&](math::IsNaNOp) {
        return Values{x.compare(arith::CmpFPredicate::UNO, x)};
      })
      .Case([&](math::IsInfOp) { return Values{x.abs().equals(kInfinity)}; })
      .Case([&](math::IsFiniteOp) { return Values{x.abs() < kInfinity}; })
      .Case([&](math::IsNormalOp) {
        auto type = cast<FloatType>(op->getOperand(0).getType());
        double least = APFloat::getSmallestNormalized(type.getFloatSemantics())
                           .convertToDouble();
        return Values{x.abs().compare(arith::CmpFPredicate::OGE, least) &
                      (x.abs() < kInfinity)};
      })
      .Default(Values());
}

/// Whether `op` has a narrow float that it cannot work on as it is.
static bool mustWiden(Operation *op) {
  if (isa<arith::BitcastOp, arith::SelectOp, arith::ExtFOp, arith::TruncFOp>(
          op))
    return false;
  bool native = !isa<arith::DivFOp, arith::RemFOp>(op) &&
                (isa<arith::ArithDialect>(op->getDialect()) ||
                 isa<math::AbsFOp, math::CopySignOp>(op));
  return llvm::any_of(
      std::array{op->getOperand(0).getType(), op->getResult(0).getType()},
      [&](Type type) { return native ? type.isFloat(8) : isNarrow(type); });
}

static void expand(Operation *op) {
  // The verifier allows only the default, which LLVM knows better unnamed.
  if (auto truncation = dyn_cast<arith::TruncFOp>(op);
      truncation &&
      truncation.getRoundingmode() == arith::RoundingMode::to_nearest_even)
    truncation.removeRoundingmodeAttr();

  ImplicitLocOpBuilder b(op->getLoc(), op);
  bool widens = mustWiden(op);
  auto widen = [&](Type type) -> Type {
    return widens && isNarrow(type) ? b.getF32Type() : type;
  };
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value value) {
    Type type = widen(value.getType());
    return type == value.getType() ? value
                                   : b.createOrFold<arith::ExtFOp>(type, value);
  });

  Value formula = operands.front().getType().isF32()
                      ? applyFormula(b, op, operands)
                      : nullptr;
  SmallVector<Value> results =
      formula ? SmallVector<Value>{formula} : decompose(b, op, operands);
  if (results.empty()) {
    if (!widens)
      return;
    results =
        mlir::clone(b, op, llvm::map_to_vector(op->getResultTypes(), widen),
                    operands)
            ->getResults();
  }
  for (auto [result, type] : llvm::zip_equal(results, op->getResultTypes()))
    if (result.getType() != type)
      result = arith::TruncFOp::create(b, type, result);
  op->replaceAllUsesWith(results);
  op->erase();
}

namespace {
struct ExpandMathPass : tile::impl::ExpandMathPassBase<ExpandMathPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (isScalarArith(op) && op->getNumOperands() != 0 && isInLaunch(op))
        expand(op);
    });
  }
};
} // namespace
