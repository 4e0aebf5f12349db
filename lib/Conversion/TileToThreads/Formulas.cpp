//===- Formulas.cpp - The functions that activations use ------------------===//
//
// The special function unit is good for about 22 bits (tanh for 11), and takes
// subnormal operands and results as zero.
//
// Coefficients start with the constant term. They are minimax fits for the
// relative error of the whole formula, rounded to f32 one after another.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Formulas.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;
using std::numbers::ln2;
using std::numbers::log2e;

constexpr double kSmallestNormal = 0x1p-126;
constexpr int64_t kMantissaBits = 23;

/// One instruction of the special function unit.
template <typename Op, typename... Operands>
static Real rough(Real x, Operands... rest) {
  return {x.getBuilder(), Op::create(x.getBuilder(), x, Value(rest)...,
                                     arith::FastMathFlags::afn)};
}

static Real polynomial(Real x, ArrayRef<double> coefficients) {
  Real sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum.fma(x, coefficient);
  return sum;
}

/// `x`, times `factor` where `condition` holds.
static Real scaleIf(Int condition, Real x, double factor) {
  return x.unless(condition, x * factor);
}

//===----------------------------------------------------------------------===//
// Exponentials and the logarithm
//===----------------------------------------------------------------------===//

/// 2^(x * factor), for a 16-bit result.
static Real buildNarrowExp2(Real x, double factor, Grade grade) {
  if (grade == Grade::F16)
    return rough<math::Exp2Op>(x * factor);
  // The root is never subnormal where the result matters.
  Real root = rough<math::Exp2Op>(x * (factor / 2));
  return root * root;
}

Real tile::buildExp2(Real x, Grade grade) {
  if (grade != Grade::F32)
    return buildNarrowExp2(x, 1, grade);
  Int tiny = x < -126;
  return scaleIf(tiny, rough<math::Exp2Op>(x.unless(tiny, x + 64)), 0x1p-64);
}

Real tile::buildExp(Real x, Grade grade) {
  if (grade != Grade::F32)
    return buildNarrowExp2(x, log2e, grade);
  // e^x = 2^n 2^f, with a whole n for which 2^n is normal. The anchor's last
  // bit is worth 1, so the adder rounds, and leaves the biased n in its low
  // bits.
  constexpr double kLimit = 87, kAnchor = 0x1.8p23 + 127;
  constexpr double kHead = static_cast<float>(log2e), kTail = log2e - kHead;
  Real anchored =
      x.apply<arith::MaxNumFOp>(-kLimit).apply<arith::MinNumFOp>(kLimit).fma(
          kHead, kAnchor);
  Real f = x.fma(kTail, x.fma(kHead, x.like(kAnchor) - anchored));
  return rough<math::Exp2Op>(f) *
         Real::fromBits(x.getBuilder(), anchored.toBits() << kMantissaBits);
}

Real tile::buildLog(Real x, Grade grade) {
  if (grade == Grade::F16)
    return rough<math::Log2Op>(x) * ln2;
  Int tiny = x < kSmallestNormal;
  Real normal = scaleIf(tiny, x, 0x1p24);
  Real bias = x.like(0).unless(tiny, -24);
  Real roughLog2 = rough<math::Log2Op>(normal);
  if (grade == Grade::BF16)
    return (roughLog2 + bias) * ln2;

  // The unit's error near 1 is absolute, so it serves only for 0, infinity and
  // NaN. Otherwise x = 2^n (1 + d), with d between -1/3 and 1/3.
  constexpr int64_t kTwoThirds = 0x3f2aaaab, kLargest = 0x7f7fffff;
  ImplicitLocOpBuilder &b = x.getBuilder();
  Int bits = normal.toBits();
  Int shiftedN = (bits - kTwoThirds) & -(int64_t{1} << kMantissaBits);
  Real n = Real(b, arith::SIToFPOp::create(b, b.getF32Type(), shiftedN))
               .fma(0x1p-23, bias);
  Real d = Real::fromBits(b, bits - shiftedN) - 1;
  Real rest =
      polynomial(d, {-0.499999374, 0.333332002, -0.250077486, 0.200110704,
                     -0.16417025, 0.139972106, -0.153836519, 0.1402013});
  return roughLog2.unless(bits - 1 < kLargest,
                          n.fma(ln2, (rest * d).fma(d, d)));
}

//===----------------------------------------------------------------------===//
// Roots
//===----------------------------------------------------------------------===//

Real tile::buildRsqrt(Real x, Grade grade) {
  if (grade == Grade::F16)
    return rough<math::RsqrtOp>(x);
  Int tiny = x < kSmallestNormal;
  return scaleIf(tiny, rough<math::RsqrtOp>(scaleIf(tiny, x, 0x1p24)), 0x1p12);
}

Real tile::buildSqrt(Real x, Grade grade) {
  if (grade == Grade::F16)
    return rough<math::SqrtOp>(x);
  // Scaled so that the residue does not underflow either.
  Int tiny = x < 0x1p-64;
  Real scaled = scaleIf(tiny, x, 0x1p64);
  Real root = rough<math::SqrtOp>(scaled);
  if (grade == Grade::F32) {
    Real residue = (-root).fma(root, scaled);
    root = root.unless(residue.isNonzero(),
                       residue.fma(rough<math::RsqrtOp>(scaled) * 0.5, root));
  }
  return scaleIf(tiny, root, 0x1p-32);
}

//===----------------------------------------------------------------------===//
// Sigmoid curves
//===----------------------------------------------------------------------===//

Real tile::buildTanh(Real x, Grade grade) {
  if (grade == Grade::BF16)
    return rough<math::TanhOp>(x);
  // This cancels near 0, where a series takes over.
  auto far = [](Real y) {
    Real sum = rough<math::Exp2Op>(y * (2 * log2e)) + 1;
    return buildRoughReciprocal(sum).fma(-2, 1);
  };
  if (grade == Grade::F16)
    return far(x).unless(x.abs() < 0x1p-6, x);
  Real square = x * x;
  Real near = x * polynomial(square, {1, -0.333323419, 0.133081824,
                                      -0.0519481413, 0.0151956035});
  return far(x.abs()).withSignOf(x).unless(x.abs() < 0.625, near);
}

Real tile::buildErf(Real x, Grade grade) {
  if (grade == Grade::BF16)
    return rough<math::TanhOp>(x * polynomial(x * x, {1.1287812, 0.100689165}));
  // Near 0, a series in x. Beyond, a fit to log2(1 - erf(x)), which keeps
  // falling past the end of its range, and so needs no clamp.
  auto join = [&](double limit, ArrayRef<double> series,
                  ArrayRef<double> logarithm) {
    Real near = x * polynomial(x * x, series);
    Real far = x.like(1) - rough<math::Exp2Op>(polynomial(x.abs(), logarithm));
    // The series keeps x's sign, which LLVM would dig out of an f16.
    return far.withSignOf(grade == Grade::F16 ? near : x)
        .unless(x.abs() < limit, near);
  };
  if (grade == Grade::F16)
    return join(0x1p-7, {2 * std::numbers::inv_sqrtpi},
                {0, -1.62790823, -0.918376267, -0.148937523, 0.0297977868,
                 -0.00299625075});
  return join(
      0.75,
      {1.12837911, -0.376119792, 0.112740532, -0.0263677537, 0.00416473113},
      {-0.00139720633, -1.6210798, -0.931456685, -0.136761263, 0.0243360046,
       -0.00205813977});
}

//===----------------------------------------------------------------------===//
// Quotients
//===----------------------------------------------------------------------===//

// The quotient of two values of p bits is a tie between two such values only if
// it is subnormal. Otherwise it misses every tie by more than 2^(-2p - 1) of
// itself: 2^-17 for bf16, and 2^-23 for f16. The ties of bf16 are subnormal in
// f32 too, where rounding the product lands on them.

Real tile::buildRoughReciprocal(Real x) {
  return rough<arith::DivFOp>(x.like(1), x);
}

Real tile::buildQuotient(Real x, Real y, Grade grade) {
  if (grade == Grade::F32)
    return x / y;
  if (grade == Grade::BF16) {
    // Makes both y and its reciprocal normal. x has 16 bits to spare.
    Real scale = x.like(0x1p-2).unless(y.abs() < 0x1p-64, 0x1p32);
    return x * scale * buildRoughReciprocal(y * scale);
  }
  Real reciprocal = buildRoughReciprocal(y);
  Real quotient = x * reciprocal;
  Real residue = (-quotient).fma(y, x);
  return quotient.unless(residue.isNonzero(),
                         residue.fma(reciprocal, quotient));
}

/// With the nearest reciprocal, one correction by the exact residue rounds an
/// f32 quotient rightly. The scales keep that so for subnormal quotients.
static Real buildF32Quotient(Real x, double y) {
  constexpr double kLargestDivisor = 0x1p18;
  double reciprocal = static_cast<float>(1 / y);
  if (std::abs(y) < 1 || std::abs(y) > kLargestDivisor)
    return x / y;
  Real quotient = x * reciprocal;
  if (y == std::floor(y)) {
    // Rounding the correction by itself leaves a tie exact.
    Real residue = (-quotient).fma(y, x);
    return quotient.unless(
        residue.isNonzero(),
        (residue * (reciprocal * 0x1p20)).fma(0x1p-20, quotient));
  }
  Int small = x.abs() < 1;
  Real residue = (-quotient).fma(x.like(y).unless(small, y * 0x1p32),
                                 scaleIf(small, x, 0x1p32));
  return quotient.unless(
      residue.isNonzero(),
      residue.fma(x.like(reciprocal).unless(small, reciprocal * 0x1p-32),
                  quotient));
}

Real tile::buildQuotient(Real x, double y, Grade grade) {
  auto reciprocal = static_cast<float>(1 / y);
  if (!std::isnormal(reciprocal))
    return buildQuotient(x, x.like(y), grade);
  if (reciprocal == 1 / y)
    return x * reciprocal;
  if (grade == Grade::F32)
    return buildF32Quotient(x, y);
  // Only an even divisor can make a tie of f16.
  if (grade == Grade::BF16 || std::fmod(y, 2) != 0)
    return x * reciprocal;
  // With two parts of one sign, zeros and infinities come out right.
  float head =
      reciprocal * y > 1 ? std::nextafter(reciprocal, 0.0F) : reciprocal;
  return x.fma(head, x * (1 / y - head));
}
