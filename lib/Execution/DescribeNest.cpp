//===- DescribeNest.cpp - What the host knows of a linalg op --------------===//
//
// Maps become accesses, and each scalar of the body an instruction.
//
//===----------------------------------------------------------------------===//

#include "Execution/DescribeNest.h"

#include "Execution/FunctionInfo.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

int64_t exec::getStoredBytes(Type type) {
  return type.isIndex() ? sizeof(int64_t)
                        : llvm::PowerOf2Ceil(llvm::divideCeil(
                              type.getIntOrFloatBitWidth(), 8));
}

std::string exec::formatLocation(Location location) {
  if (auto place = location->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                         place.getLine(), place.getColumn());
  return "an unknown place";
}

static std::optional<ScalarType> convertType(Type type) {
  if (type.isIndex())
    return ScalarType{std::nullopt, 64};
  if (isa<IntegerType>(type))
    return ScalarType{std::nullopt, int(type.getIntOrFloatBitWidth())};
  if (std::optional<ElementType> real = getElementType(type))
    return ScalarType{real, int(type.getIntOrFloatBitWidth())};
  return std::nullopt;
}

static bool isSame(Value x, Value y) {
  Attribute first, second;
  return x == y || (matchPattern(x, m_Constant(&first)) &&
                    matchPattern(y, m_Constant(&second)) && first == second);
}

/// The predicate's name, such as "ugt", if `op` is a comparison.
static StringRef getPredicate(Operation *op) {
  if (auto compare = dyn_cast_if_present<arith::CmpFOp>(op))
    return stringifyCmpFPredicate(compare.getPredicate());
  if (auto compare = dyn_cast_if_present<arith::CmpIOp>(op))
    return stringifyCmpIPredicate(compare.getPredicate());
  return "";
}

static bool comparesUnsigned(Operation *op) {
  return isa<arith::CmpIOp>(op) && getPredicate(op).starts_with("u");
}

/// A ReLU is often a comparison and a select. It has no jump where the
/// comparison flips, so it is bounded as the maximum that it is.
static std::optional<Rule> matchExtremum(arith::SelectOp select) {
  Operation *compare = select.getCondition().getDefiningOp();
  StringRef order = getPredicate(compare).substr(1, 1);
  if ((order != "g" && order != "l") || comparesUnsigned(compare))
    return std::nullopt;
  auto selects = [&](unsigned first, unsigned second) {
    return isSame(compare->getOperand(first), select.getTrueValue()) &&
           isSame(compare->getOperand(second), select.getFalseValue());
  };
  if (!selects(0, 1) && !selects(1, 0))
    return std::nullopt;
  return getRule(selects(0, 1) == (order == "g") ? "arith.maxnumf"
                                                 : "arith.minnumf");
}

static Rule findRule(Operation *op) {
  Rule rule = getRule(op->getName().getStringRef());
  rule.isUnsigned |= comparesUnsigned(op);
  if (!rule.function || !isa<FloatType>(op->getResult(0).getType()))
    return rule;
  if (auto rounding = dyn_cast<arith::TruncFOp>(op))
    rule.isApproximate |= rounding.getRoundingmode().has_value();
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  if (flagged && flagged.getFastMathFlagsAttr()) {
    using enum arith::FastMathFlags;
    arith::FastMathFlags flags = flagged.getFastMathFlagsAttr().getValue();
    rule.isCoarse = rule.isApproximate && bitEnumContainsAny(flags, afn);
    rule.isApproximate |=
        bitEnumContainsAny(flags, reassoc | arcp | contract | afn);
  }
  return rule;
}

namespace {
class Describer {
public:
  explicit Describer(linalg::GenericOp op) : op(op) {}
  FailureOr<NestDescription> describe(std::optional<Nest::Sum> sum);

private:
  Access &addAccess(Value memref);
  LogicalResult addOperand(OpOperand &operand);
  unsigned addInstruction(Value scalar, const Instruction &instruction);
  unsigned getInstruction(Value scalar);
  LogicalResult addScalarOp(Operation *scalar);

  linalg::GenericOp op;
  NestDescription result;
  DenseMap<Value, unsigned> instructions, accessOfArgument;
};
} // namespace

Access &Describer::addAccess(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  result.memrefs.push_back(memref);
  Access &access = result.nest.accesses.emplace_back();
  access.elementBytes = getStoredBytes(type.getElementType());
  access.indices.resize(type.getRank());
  return access;
}

LogicalResult Describer::addOperand(OpOperand &operand) {
  if (!isa<MemRefType>(operand.get().getType()))
    return success();
  BlockArgument element = op.getMatchingBlockArgument(&operand);
  if (!convertType(element.getType()))
    return emitError(op.getLoc(), "the reference cannot compute in ")
           << element.getType();
  accessOfArgument[element] = result.memrefs.size();
  Access &access = addAccess(operand.get());
  access.isRead = !element.use_empty();
  access.isWritten = op.isDpsInit(&operand);
  for (auto [index, expression] : llvm::zip_equal(
           access.indices, op.getMatchingIndexingMap(&operand).getResults())) {
    if (auto loop = dyn_cast<AffineDimExpr>(expression))
      index.loop = loop.getPosition();
    else if (auto constant = dyn_cast<AffineConstantExpr>(expression))
      index.constant = constant.getValue();
    else if (access.isRead || access.isWritten)
      return emitError(op.getLoc(), "the reference needs an output that is "
                                    "indexed by loops and constants");
  }
  return success();
}

unsigned Describer::addInstruction(Value scalar,
                                   const Instruction &instruction) {
  result.scalars.push_back(scalar);
  result.nest.body.push_back(instruction);
  return instructions[scalar] = result.scalars.size() - 1;
}

/// Elements, and scalars from outside, get their instruction when first used.
unsigned Describer::getInstruction(Value scalar) {
  if (auto found = instructions.find(scalar); found != instructions.end())
    return found->second;
  Instruction leaf;
  if (auto found = accessOfArgument.find(scalar);
      found != accessOfArgument.end())
    leaf.access = found->second;
  return addInstruction(scalar, leaf);
}

LogicalResult Describer::addScalarOp(Operation *scalar) {
  if (scalar->getNumRegions() > 0 || isa<memref::StoreOp>(scalar) ||
      !llvm::all_of(scalar->getResultTypes(),
                    [](Type type) { return convertType(type).has_value(); }))
    return scalar->emitOpError("cannot be checked in the body of a linalg op");
  if (scalar->getNumResults() == 0)
    return success();

  Instruction instruction;
  instruction.op.rule = findRule(scalar);
  OperandRange operands = scalar->getOperands();
  if (auto select = dyn_cast<arith::SelectOp>(scalar)) {
    if (std::optional<Rule> extremum = matchExtremum(select)) {
      instruction.op.rule = *extremum;
      operands = operands.drop_front();
    }
  } else if (auto load = dyn_cast<memref::LoadOp>(scalar)) {
    instruction.access = result.memrefs.size();
    Access &access = addAccess(load.getMemRef());
    access.isRead = access.isGathered = true;
  }
  for (Value operand : llvm::reverse(operands)) {
    if (std::optional<ScalarType> type = convertType(operand.getType())) {
      instruction.operands.insert(instruction.operands.begin(),
                                  getInstruction(operand));
      instruction.op.operandType = *type;
    }
  }
  for (Value value : scalar->getResults()) {
    instruction.op.type = *convertType(value.getType());
    addInstruction(value, instruction);
  }
  return success();
}

FailureOr<NestDescription> Describer::describe(std::optional<Nest::Sum> sum) {
  Nest &nest = result.nest;
  nest.location = formatLocation(op.getLoc());
  nest.sum = sum;
  for (OpOperand &operand : op->getOpOperands())
    if (failed(addOperand(operand)))
      return failure();
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop) {
    bool isFree = llvm::all_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
      return op.getMatchingIndexingMap(&output).isFunctionOfDim(loop);
    });
    (isFree ? nest.freeLoops : nest.serialLoops).push_back(loop);
  }
  if (sum)
    return result;

  for (Operation &scalar : op.getBody()->without_terminator())
    if (failed(addScalarOp(&scalar)))
      return failure();
  for (auto [element, yielded] :
       llvm::zip_equal(op.getRegionOutputArgs(),
                       op.getBody()->getTerminator()->getOperands()))
    nest.accesses[accessOfArgument.lookup(element)].yielded =
        getInstruction(yielded);
  return result;
}

FailureOr<NestDescription> exec::describeNest(linalg::GenericOp op,
                                              std::optional<Nest::Sum> sum) {
  return Describer(op).describe(sum);
}
