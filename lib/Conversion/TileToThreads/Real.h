//===- Real.h - f32 arithmetic that reads as a formula ----------*- C++ -*-===//
//
// What Int is for integers. Each operator is one op, with one rounding.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_TILETOTHREADS_REAL_H
#define TILEGEMM_CONVERSION_TILETOTHREADS_REAL_H

#include "Dialect/Tile/Transforms/Int.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace tilegemm::tile {

class Real {
public:
  Real(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; } // NOLINT: meant to convert.
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }

  /// An operand: a value, or a constant.
  struct Operand {
    Operand(const Real &other) : value(other.value) {} // NOLINT: as above.
    Operand(double constant) : constant(constant) {}   // NOLINT: as above.
    mlir::Value value;
    double constant = 0;
  };
  /// `operand` as a value of the same type as this one.
  Real like(Operand operand) const {
    if (operand.value)
      return {*builder, operand.value};
    return {*builder, mlir::arith::ConstantOp::create(
                          *builder, builder->getFloatAttr(value.getType(),
                                                          operand.constant))};
  }

  /// An op with this as its first operand.
  template <typename Op, typename... Operands>
  Real apply(Operands... rest) const {
    return {*builder, builder->createOrFold<Op>(value, like(rest).value...)};
  }
  Real operator-() const { return apply<mlir::arith::NegFOp>(); }
  Real operator+(Operand rhs) const { return apply<mlir::arith::AddFOp>(rhs); }
  Real operator-(Operand rhs) const { return apply<mlir::arith::SubFOp>(rhs); }
  Real operator*(Operand rhs) const { return apply<mlir::arith::MulFOp>(rhs); }
  Real operator/(Operand rhs) const { return apply<mlir::arith::DivFOp>(rhs); }
  Real abs() const { return apply<mlir::math::AbsFOp>(); }
  Real withSignOf(Real other) const {
    return apply<mlir::math::CopySignOp>(other);
  }
  /// `*this * factor + addend`.
  Real fma(Operand factor, Operand addend) const {
    return apply<mlir::math::FmaOp>(factor, addend);
  }

  Int compare(mlir::arith::CmpFPredicate predicate, Operand rhs) const {
    return {*builder, builder->createOrFold<mlir::arith::CmpFOp>(
                          predicate, value, like(rhs).value)};
  }
  /// These three are false for NaN.
  Int operator<(Operand rhs) const {
    return compare(mlir::arith::CmpFPredicate::OLT, rhs);
  }
  Int equals(Operand rhs) const {
    return compare(mlir::arith::CmpFPredicate::OEQ, rhs);
  }
  Int isNonzero() const { return compare(mlir::arith::CmpFPredicate::ONE, 0); }
  /// `condition ? replacement : *this`.
  Real unless(Int condition, Operand replacement) const {
    return {*builder, builder->createOrFold<mlir::arith::SelectOp>(
                          condition, like(replacement).value, value)};
  }

  Int toBits() const {
    return {*builder, builder->createOrFold<mlir::arith::BitcastOp>(
                          builder->getI32Type(), value)};
  }
  static Real fromBits(mlir::ImplicitLocOpBuilder &builder, Int bits) {
    return {builder, builder.createOrFold<mlir::arith::BitcastOp>(
                         builder.getF32Type(), bits)};
  }

private:
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_TILETOTHREADS_REAL_H
