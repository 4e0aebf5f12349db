//===- Formula.cpp - Integer expressions of launch information ------------===//

#include "Export/Formula.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::formula;

constexpr unsigned kWidth = 64;

/// Folds the operators that sizes and alignments are made of.
static std::optional<int64_t> fold(StringRef name, uint64_t lhs, uint64_t rhs) {
  if (rhs != 0 && (name == "udiv" || name == "urem"))
    return name == "udiv" ? lhs / rhs : lhs % rhs;
  return llvm::StringSwitch<std::optional<int64_t>>(name)
      .Case("add", lhs + rhs)
      .Case("sub", lhs - rhs)
      .Case("mul", lhs * rhs)
      .Case("and", lhs & rhs)
      .Case("eq", lhs == rhs)
      .Case("ult", lhs < rhs)
      .Default(std::nullopt);
}

Formula formula::apply(StringRef name, Formula lhs, Formula rhs) {
  std::optional<int64_t> left = lhs.getAsInteger(), right = rhs.getAsInteger();
  if (left && right)
    if (std::optional<int64_t> folded = fold(name, *left, *right))
      return *folded;
  if (name == "mul" && (left == 0 || right == 0))
    return 0;
  if (name == "add" || name == "mul") {
    int64_t neutral = name == "mul";
    if (left == neutral || right == neutral)
      return left == neutral ? rhs : lhs;
  }
  return llvm::json::Array{name.str(), std::move(lhs), std::move(rhs)};
}

Formula formula::select(Formula condition, Formula yes, Formula no) {
  if (std::optional<int64_t> known = condition.getAsInteger())
    return *known ? yes : no;
  if (yes == no)
    return yes;
  return llvm::json::Array{"select", std::move(condition), std::move(yes),
                           std::move(no)};
}

Formula formula::both(Formula lhs, Formula rhs) {
  if (lhs.getAsInteger())
    return select(std::move(lhs), std::move(rhs), 0);
  if (rhs.getAsInteger())
    return select(std::move(rhs), std::move(lhs), 0);
  return apply("and", std::move(lhs), std::move(rhs));
}

Formula formula::either(Formula lhs, Formula rhs) {
  if (lhs.getAsInteger())
    return select(std::move(lhs), 1, std::move(rhs));
  if (rhs.getAsInteger())
    return select(std::move(rhs), 1, std::move(lhs));
  return apply("or", std::move(lhs), std::move(rhs));
}

static unsigned getWidth(Type type) {
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : kWidth;
}

Formula formula::toBits(Formula value, Type type) {
  if (getWidth(type) == kWidth)
    return value;
  return apply("and", std::move(value), (int64_t{1} << getWidth(type)) - 1);
}

Formula formula::toSigned(Formula bits, Type type) {
  unsigned spare = kWidth - getWidth(type);
  if (spare == 0)
    return bits;
  if (std::optional<int64_t> known = bits.getAsInteger())
    return llvm::SignExtend64(*known, getWidth(type));
  return apply("shr", apply("shl", std::move(bits), spare), spare);
}

static Formula translate(arith::ConstantOp op) {
  if (auto real = dyn_cast<FloatAttr>(op.getValue()))
    return static_cast<int64_t>(
        real.getValue().bitcastToAPInt().getZExtValue());
  return static_cast<int64_t>(
      cast<IntegerAttr>(op.getValue()).getValue().getZExtValue());
}

static Formula translate(arith::CmpIOp op, Formula lhs, Formula rhs) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = op.getPredicate();
  if (llvm::is_contained({sgt, sle, ugt, ule}, predicate))
    std::swap(lhs, rhs);
  Type type = op.getLhs().getType();
  Formula test = llvm::is_contained({eq, ne}, predicate) ? equal(lhs, rhs)
                 : llvm::is_contained({ult, ule, ugt, uge}, predicate)
                     ? apply("ult", lhs, rhs)
                     : apply("lt", toSigned(lhs, type), toSigned(rhs, type));
  bool isNegated = llvm::is_contained({ne, sle, sge, ule, uge}, predicate);
  return isNegated ? equal(test, 0) : test;
}

std::optional<Formula> formula::translate(Operation *op,
                                          ArrayRef<Formula> operands) {
  if (op->getNumResults() != 1 || getWidth(op->getResult(0).getType()) > kWidth)
    return std::nullopt;
  Type type = op->getResult(0).getType();
  auto getSigned = [&](unsigned index) {
    return toSigned(operands[index], op->getOperand(index).getType());
  };
  // The bits of an operand are its value as an unsigned number.
  auto onBits = [&](StringRef name) {
    return [&, name](auto) { return apply(name, operands[0], operands[1]); };
  };
  auto wrapping = [&](StringRef name) {
    return [&, name](auto) { return toBits(onBits(name)(op), type); };
  };
  auto onSigned = [&](StringRef name) {
    return [&, name](auto) {
      return toBits(apply(name, getSigned(0), getSigned(1)), type);
    };
  };

  using namespace arith;
  if (type.isInteger(1) && isa<AndIOp, OrIOp>(op))
    return (isa<AndIOp>(op) ? both : either)(operands[0], operands[1]);
  return TypeSwitch<Operation *, std::optional<Formula>>(op)
      .Case([](ConstantOp op) { return ::translate(op); })
      .Case(
          [&](CmpIOp op) { return ::translate(op, operands[0], operands[1]); })
      .Case<BitcastOp, ExtUIOp, LLVM::IntToPtrOp>(
          [&](auto) { return operands[0]; })
      .Case<IndexCastUIOp, TruncIOp>(
          [&](auto) { return toBits(operands[0], type); })
      .Case<IndexCastOp, ExtSIOp>(
          [&](auto) { return toBits(getSigned(0), type); })
      .Case<AddIOp>(wrapping("add"))
      .Case<SubIOp>(wrapping("sub"))
      .Case<MulIOp>(wrapping("mul"))
      .Case<ShLIOp>(wrapping("shl"))
      .Case<AndIOp>(onBits("and"))
      .Case<OrIOp>(onBits("or"))
      .Case<XOrIOp>(onBits("xor"))
      .Case<DivUIOp>(onBits("udiv"))
      .Case<RemUIOp>(onBits("urem"))
      .Case<ShRUIOp>(onBits("ushr"))
      .Case<MinUIOp>(onBits("umin"))
      .Case<MaxUIOp>(onBits("umax"))
      .Case<DivSIOp>(onSigned("div"))
      .Case<RemSIOp>(onSigned("rem"))
      .Case<ShRSIOp>(onSigned("shr"))
      .Case<MinSIOp>(onSigned("min"))
      .Case<MaxSIOp>(onSigned("max"))
      .Default([](auto) { return std::nullopt; });
}
