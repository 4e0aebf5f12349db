//===- Int.h - Integer arithmetic that reads as a formula -------*- C++ -*-===//
//
// `(id / width) * 8 + 1` on Ints builds the arith ops, folding as it goes.
// Division, shifts and comparisons are unsigned.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_INT_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_INT_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tilegemm::tile {

class Int {
public:
  Int(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}
  Int(mlir::ImplicitLocOpBuilder &builder, mlir::Type type, int64_t constant)
      : Int(builder, mlir::arith::ConstantOp::create(
                         builder, builder.getIntegerAttr(type, constant))) {}

  static Int i32(mlir::ImplicitLocOpBuilder &builder, int64_t constant) {
    return {builder, builder.getI32Type(), constant};
  }
  static Int index(mlir::ImplicitLocOpBuilder &builder, int64_t constant) {
    return {builder, builder.getIndexType(), constant};
  }

  operator mlir::Value() const { return value; } // NOLINT: meant to convert.

  /// The right side of an operator: a value, or a constant of the left's type.
  struct Operand {
    Operand(const Int &other) : value(other.value) {} // NOLINT: as above.
    Operand(mlir::Value value) : value(value) {}      // NOLINT: as above.
    template <std::integral T>
    Operand(T constant) : constant(static_cast<int64_t>(constant)) {} // NOLINT
    mlir::Value value;
    int64_t constant = 0;
  };

  Int operator+(Operand rhs) const { return apply<mlir::arith::AddIOp>(rhs); }
  Int operator-(Operand rhs) const { return apply<mlir::arith::SubIOp>(rhs); }
  Int operator*(Operand rhs) const { return apply<mlir::arith::MulIOp>(rhs); }
  Int operator/(Operand rhs) const { return apply<mlir::arith::DivUIOp>(rhs); }
  Int operator%(Operand rhs) const { return apply<mlir::arith::RemUIOp>(rhs); }
  Int operator&(Operand rhs) const { return apply<mlir::arith::AndIOp>(rhs); }
  Int operator|(Operand rhs) const { return apply<mlir::arith::OrIOp>(rhs); }
  Int operator^(Operand rhs) const { return apply<mlir::arith::XOrIOp>(rhs); }
  Int operator<<(Operand rhs) const { return apply<mlir::arith::ShLIOp>(rhs); }
  Int operator>>(Operand rhs) const { return apply<mlir::arith::ShRUIOp>(rhs); }
  Int min(Operand rhs) const { return apply<mlir::arith::MinUIOp>(rhs); }
  Int ceilDiv(int64_t rhs) const { return (*this + (rhs - 1)) / rhs; }

  Int compare(mlir::arith::CmpIPredicate predicate, Operand rhs) const {
    return {*builder, builder->createOrFold<mlir::arith::CmpIOp>(
                          predicate, value, materialize(rhs))};
  }
  Int operator<(Operand rhs) const {
    return compare(mlir::arith::CmpIPredicate::ult, rhs);
  }
  Int equals(Operand rhs) const {
    return compare(mlir::arith::CmpIPredicate::eq, rhs);
  }
  /// The signed comparison of a loop's bounds.
  Int isBefore(Operand rhs) const {
    return compare(mlir::arith::CmpIPredicate::slt, rhs);
  }
  /// `*this ? yes : no`.
  Int select(Int yes, Operand no) const {
    return {*builder, builder->createOrFold<mlir::arith::SelectOp>(
                          value, yes.value, yes.materialize(no))};
  }

  /// Truncates or zero-extends to `type`, which may be `index`.
  Int to(mlir::Type type) const {
    using namespace mlir::arith;
    mlir::Type from = value.getType();
    if (from == type)
      return *this;
    if (from.isIndex() || type.isIndex())
      return {*builder, builder->createOrFold<IndexCastUIOp>(type, value)};
    if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
      return {*builder, builder->createOrFold<ExtUIOp>(type, value)};
    return {*builder, builder->createOrFold<TruncIOp>(type, value)};
  }
  Int toI32() const { return to(builder->getI32Type()); }
  Int toI64() const { return to(builder->getI64Type()); }
  Int toIndex() const { return to(builder->getIndexType()); }

private:
  mlir::Value materialize(Operand operand) const {
    return operand.value ? operand.value
                         : Int(*builder, value.getType(), operand.constant);
  }
  template <typename Op>
  Int apply(Operand rhs) const {
    return {*builder, builder->createOrFold<Op>(value, materialize(rhs))};
  }

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_INT_H
