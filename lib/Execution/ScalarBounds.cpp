//===- ScalarBounds.cpp - Estimates through scalar ops --------------------===//
//
// An op's function is taken at the corners of its operands' intervals, and the
// extremes are rounded as the op rounds. So an interval that lies between two
// rounding boundaries shrinks to one value, and the result is exact again.
//
//===----------------------------------------------------------------------===//

#include "Execution/ScalarBounds.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringMap.h"

#include <array>
#include <functional>
#include <numbers>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

/// CUDA documents at most 5 for the functions of the math dialect.
static constexpr double kWideMathUlps = 6, kNarrowMathUlps = 1;
/// The least accurate instruction is tanh.approx, with 11 bits. Those for
/// logarithms and waves have an absolute error.
static constexpr double kCoarseRelativeError = 0x1p-10;
static constexpr double kCoarseAbsoluteError = 0x1p-20;

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

#define FUNCTION(expression)                                                   \
  [](double x, double y, double z) -> double { return expression; }

static StringMap<Rule> createRules() {
  StringMap<Rule> rules;
  auto add = [&](ArrayRef<StringRef> names, Rule rule) {
    for (StringRef name : names)
      rules[name] = rule;
  };
  add({"arith.select"}, {Rule::Select});
  add({"arith.cmpf", "arith.cmpi"}, {Rule::Compare});

  auto monotonic = [&](ArrayRef<StringRef> names, auto function,
                       Rule::Hazard hazard = Rule::None) {
    add(names, {Rule::Monotonic, function, hazard});
  };
  monotonic({"arith.extf", "arith.truncf", "arith.extsi", "arith.extui",
             "arith.trunci", "arith.sitofp", "arith.uitofp", "arith.index_cast",
             "arith.index_castui"},
            FUNCTION(x));
  monotonic({"arith.addf", "arith.addi"}, FUNCTION(x + y));
  monotonic({"arith.subf", "arith.subi"}, FUNCTION(x - y));
  monotonic({"arith.mulf", "arith.muli"}, FUNCTION(x * y));
  monotonic({"arith.divf"}, FUNCTION(x / y), Rule::ZeroDivisor);
  monotonic({"arith.negf"}, FUNCTION(-x));
  monotonic({"arith.maximumf", "arith.maxnumf", "arith.maxsi", "arith.maxui"},
            FUNCTION(std::fmax(x, y)));
  monotonic({"arith.minimumf", "arith.minnumf", "arith.minsi", "arith.minui"},
            FUNCTION(std::fmin(x, y)));
  monotonic({"arith.shli"}, FUNCTION(x * std::exp2(y)), Rule::LongShift);
  monotonic({"math.absf", "math.absi"}, FUNCTION(std::fabs(x)));
  monotonic({"math.clampf"}, FUNCTION(std::fmax(std::fmin(x, z), y)));
  monotonic({"math.copysign"}, FUNCTION(std::copysign(x, y)));
  monotonic({"math.fma"}, FUNCTION(std::fma(x, y, z)));
  monotonic({"math.sqrt"}, FUNCTION(std::sqrt(x)));

  auto stepped = [&](ArrayRef<StringRef> names, auto function,
                     Rule::Hazard hazard = Rule::None) {
    add(names, {Rule::Stepped, function, hazard});
  };
  stepped({"math.floor"}, FUNCTION(std::floor(x)));
  stepped({"math.ceil"}, FUNCTION(std::ceil(x)));
  stepped({"math.trunc"}, FUNCTION(std::trunc(x)));
  stepped({"math.round"}, FUNCTION(std::round(x)));
  stepped({"math.roundeven"}, FUNCTION(std::nearbyint(x)));
  stepped({"arith.fptosi", "arith.fptoui"}, FUNCTION(std::trunc(x)),
          Rule::Overflow);
  stepped({"arith.divsi", "arith.divui"}, FUNCTION(std::trunc(x / y)),
          Rule::ZeroDivisor);
  stepped({"arith.floordivsi"}, FUNCTION(std::floor(x / y)), Rule::ZeroDivisor);
  stepped({"arith.ceildivsi", "arith.ceildivui"}, FUNCTION(std::ceil(x / y)),
          Rule::ZeroDivisor);
  stepped({"arith.shrsi", "arith.shrui"},
          FUNCTION(std::floor(x / std::exp2(y))), Rule::LongShift);
  stepped({"tosa.apply_scale"}, FUNCTION(std::round(x * y / std::exp2(z))),
          Rule::Rescale);
  add({"arith.remsi", "arith.remui"}, {.hazard = Rule::ZeroDivisor});

  for (StringRef name : {"arith.extui", "arith.uitofp", "arith.fptoui",
                         "arith.index_castui", "arith.maxui", "arith.minui",
                         "arith.divui", "arith.ceildivui", "arith.shrui"})
    rules[name].isUnsigned = true;

  auto approximate = [&](StringRef name, auto function,
                         Rule::Kind kind = Rule::Monotonic,
                         Rule::Hazard hazard = Rule::None) {
    add(name, {kind, function, hazard, false, /*isApproximate=*/true});
  };
#define LIBM(name, ...)                                                        \
  approximate("math." #name, FUNCTION(std::name(x)) __VA_OPT__(, ) __VA_ARGS__)
  LIBM(acos), LIBM(acosh), LIBM(asin), LIBM(asinh), LIBM(atan), LIBM(atanh);
  LIBM(cbrt), LIBM(cosh), LIBM(sinh), LIBM(tanh), LIBM(erf), LIBM(erfc);
  LIBM(exp), LIBM(exp2), LIBM(expm1);
  LIBM(log), LIBM(log2), LIBM(log10), LIBM(log1p);
  LIBM(sin, Rule::Wave), LIBM(cos, Rule::Wave), LIBM(tan, Rule::Tangent);
#undef LIBM
  approximate("math.rsqrt", FUNCTION(1 / std::sqrt(x)));
  approximate("math.atan2", FUNCTION(std::atan2(x, y)));
  for (StringRef name : {"math.powf", "math.fpowi"})
    approximate(name, FUNCTION(std::pow(x, y)), Rule::Monotonic,
                Rule::ZeroBase);
  return rules;
}

#undef FUNCTION

Rule exec::getRule(StringRef name) {
  static const StringMap<Rule> rules = createRules();
  return rules.lookup(name);
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

static Estimate anyValue(const ScalarType &type, double value) {
  if (type.real)
    return Estimate::unbounded(value);
  double half = std::ldexp(1, type.bits - 1);
  return Estimate::within(value, -half, half - 1);
}

Estimate exec::wrapInteger(Estimate estimate, int bits) {
  double half = std::ldexp(1, bits - 1);
  double turns = 2 * half * std::floor((estimate.low + half) / (2 * half));
  double low = std::ceil(estimate.low - turns);
  double high = std::floor(estimate.high - turns);
  // Beyond 2^53, a double does not tell neighbours apart.
  if (!(high < half) || std::fmax(-estimate.low, estimate.high) > 0x1p53)
    return anyValue({std::nullopt, bits}, estimate.value);
  return Estimate::within(estimate.value, low, high, estimate.deviation);
}

static Estimate toUnsigned(const Estimate &x, int bits) {
  double turn = std::ldexp(1, bits);
  if (x.low >= 0)
    return x;
  if (x.high < 0)
    return {x.value + turn, x.low + turn, x.high + turn, x.deviation};
  return Estimate::within(x.value < 0 ? x.value + turn : x.value, 0, turn - 1);
}

/// The spacing of `type` around `value`, as if it never overflowed.
static double getUlp(ElementType type, double value) {
  if (!std::isfinite(value))
    return 0;
  int leastExponent = type == TILEGEMM_F64                              ? -1022
                      : type == TILEGEMM_F8E4M3                         ? -6
                      : type == TILEGEMM_F16 || type == TILEGEMM_F8E5M2 ? -14
                                                                        : -126;
  return std::ldexp(getEpsilon(type),
                    std::max(std::ilogb(value), leastExponent));
}

/// How far a GPU's function may be from the true `value`.
static double getMathError(const ScalarOp &op, double value) {
  if (!op.rule.isApproximate || !std::isfinite(value))
    return 0;
  // Just below a power of two, the wider spacing above it counts.
  ElementType type = *op.type.real;
  double error = getUlp(type, value * (1 + 2 * getEpsilon(type))) *
                 (op.type.bits > 16 ? kWideMathUlps : kNarrowMathUlps);
  if (op.rule.isCoarse)
    error += kCoarseRelativeError * std::fabs(value) + kCoarseAbsoluteError;
  // Subnormal f32 results may be flushed.
  return op.type.bits < 64 ? std::max(error, 0x1p-126) : error;
}

//===----------------------------------------------------------------------===//
// Bounds
//===----------------------------------------------------------------------===//

static bool holdsZero(const Estimate &x) { return x.low <= 0 && 0 <= x.high; }

static bool meetsHazard(const ScalarOp &op, ArrayRef<Estimate> operands) {
  const Estimate &first = operands.front(), &last = operands.back();
  switch (op.rule.hazard) {
  case Rule::None:
    return false;
  case Rule::ZeroBase:
    return !first.isExact() && holdsZero(first) && last.low < 0;
  case Rule::ZeroDivisor:
    return holdsZero(last) && !(op.type.real && last.isExact());
  case Rule::LongShift:
    return last.low < 0 || last.high >= op.type.bits;
  case Rule::Rescale:
    return last.low < 1 || last.high > 63;
  case Rule::Overflow: {
    double half = std::ldexp(1, op.type.bits - 1);
    double least = op.rule.isUnsigned ? 0 : -half;
    return !(std::trunc(first.low) >= least && first.high < least + 2 * half);
  }
  }
  llvm_unreachable("unknown hazard");
}

static Estimate boundSelect(double value, const Estimate &condition,
                            const Estimate &onTrue, const Estimate &onFalse) {
  if (condition.isExact())
    return condition.value != 0 ? onTrue : onFalse;
  if (onTrue.isExactNaN() || onFalse.isExactNaN())
    return Estimate::unbounded(value);
  return Estimate::within(value, std::min(onTrue.low, onFalse.low),
                          std::max(onTrue.high, onFalse.high));
}

/// Signed and unsigned predicates are both constant on intervals that are apart
/// and keep their sign.
static bool isDecided(const ScalarOp &op, const Estimate &x,
                      const Estimate &y) {
  auto changesSign = [](const Estimate &z) { return z.low < 0 && z.high >= 0; };
  if (op.rule.isUnsigned && (changesSign(x) || changesSign(y)))
    return false;
  return x.isExactNaN() || y.isExactNaN() || x.high < y.low || y.high < x.low;
}

namespace {
using Point = std::array<double, 3>;

struct Extremes {
  double low = INFINITY, high = -INFINITY;
  bool hasNaN = false;
};
} // namespace

/// Varies the operands from `next` on, over their ends and zero.
static void visitCorners(const Rule &rule, ArrayRef<Estimate> operands,
                         Point point, size_t next, Extremes &extremes) {
  if (next == operands.size()) {
    double result = std::apply(rule.function, point);
    extremes.low = std::min(extremes.low, result);
    extremes.high = std::max(extremes.high, result);
    extremes.hasNaN |= std::isnan(result);
    return;
  }
  auto visit = [&](double operand) {
    point[next] = operand;
    visitCorners(rule, operands, point, next + 1, extremes);
  };
  const Estimate &x = operands[next];
  if (x.isExact())
    return visit(x.value);
  visit(x.low);
  visit(x.high);
  if (holdsZero(x)) {
    visit(0.0);
    visit(-0.0);
  }
}

/// Each operand's deviation, times the steepest slope over its interval. They
/// add up in full, as they may stem from one error.
static double carryDeviations(const Rule &rule, ArrayRef<Estimate> operands,
                              const Point &center) {
  double result = std::apply(rule.function, center), deviation = 0;
  for (auto [index, x] : enumerate(operands)) {
    if (x.isExact())
      continue;
    Point low = center, high = center;
    low[index] = x.low;
    high[index] = x.high;
    deviation += x.deviation / x.getRadius() *
                 std::fmax(std::fabs(std::apply(rule.function, low) - result),
                           std::fabs(std::apply(rule.function, high) - result));
  }
  return deviation;
}

static Estimate boundFunction(const ScalarOp &op, double value,
                              ArrayRef<Estimate> operands) {
  const Rule &rule = op.rule;
  Point center = {};
  for (auto [index, x] : enumerate(operands))
    center[index] = x.value;
  Extremes extremes;
  visitCorners(rule, operands, center, 0, extremes);
  auto [low, high, hasNaN] = extremes;
  if (hasNaN)
    return Estimate::unbounded(value);

  const Estimate &x = operands.front();
  double width = x.high - x.low;
  if (rule.kind == Rule::Wave) {
    // The curve strays from its chord by at most this.
    low = std::max(low - width * width / 8, -1.0);
    high = std::min(high + width * width / 8, 1.0);
  } else if (rule.kind == Rule::Tangent &&
             (width >= std::numbers::pi ||
              std::tan(x.low) > std::tan(x.high))) {
    return Estimate::unbounded(value);
  }

  double deviation = carryDeviations(rule, operands, center);
  if (rule.kind == Rule::Stepped)
    deviation = std::hypot(deviation, 0.5);
  if (!op.type.real) {
    // Ties and double rounding move a rescaled value by one.
    double slack = rule.hazard == Rule::Rescale ? 1 : 0;
    return wrapInteger({value, low - slack, high + slack, deviation},
                       op.type.bits);
  }
  ElementType type = *op.type.real;
  double noise = std::max(getUlp(type, value) / 2, getMathError(op, value));
  return Estimate::within(value, roundTo(type, low - getMathError(op, low)),
                          roundTo(type, high + getMathError(op, high)),
                          std::hypot(deviation, noise));
}

Estimate exec::boundScalar(const ScalarOp &op, double value,
                           ArrayRef<Estimate> operands) {
  const Rule &rule = op.rule;
  if (rule.kind == Rule::Select)
    return boundSelect(value, operands[0], operands[1], operands[2]);
  if (meetsHazard(op, operands))
    return Estimate::unbounded(value);
  bool isNaN = std::isnan(value);
  if (all_of(operands, std::mem_fn(&Estimate::isExact)) &&
      (!rule.isApproximate || isNaN))
    return Estimate::exact(value);
  if (isNaN && any_of(operands, std::mem_fn(&Estimate::isExactNaN)))
    return Estimate::exact(value);
  if (any_of(operands, std::mem_fn(&Estimate::isUnbounded)))
    return Estimate::unbounded(value);

  if (rule.kind == Rule::Compare && isDecided(op, operands[0], operands[1]))
    return Estimate::exact(value);
  if (!rule.function)
    return anyValue(op.type, value);
  if (!rule.isUnsigned || op.operandType.real)
    return boundFunction(op, value, operands);
  return boundFunction(op, value,
                       map_to_vector<3>(operands, [&](const Estimate &x) {
                         return toUnsigned(x, op.operandType.bits);
                       }));
}
