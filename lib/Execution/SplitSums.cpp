//===- SplitSums.cpp - Sums of products, taken apart ----------------------===//
//
//   c[m, n] -= f(a[m, k]) * g(b[k, n])
//
// becomes five ops, of which only one reduces:
//
//   x[m, k] = -f(a[m, k])
//   y[n, k] = g(b[k, n])
//   s[m, n] = extend(c[m, n])
//   s[m, n] += x[m, k] * y[n, k]
//   c[m, n] = round(s[m, n])
//
// Floats are summed in f64, so that the reference's own error does not count. A
// term that is no product is multiplied by one.
//
//===----------------------------------------------------------------------===//

#include "Execution/SplitSums.h"

#include "Execution/FunctionInfo.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

namespace {

/// What a body adds to one output. `right` is null if it is no product.
struct Term {
  Value left, right;
  bool isNegated = false;
};

using Loops = SmallVector<unsigned>;
using BodyBuilder = function_ref<Value(ImplicitLocOpBuilder &, ValueRange)>;

/// A memref, indexed by the loops of the original op.
struct Operand {
  Value memref;
  AffineMap map;
};

class SumSplitter {
public:
  SumSplitter(linalg::GenericOp op, OpOperand *output);
  void split(const Term &term, SumOps &sums);

private:
  Operand allocate(const Loops &loops, Type element);
  linalg::GenericOp createLoops(const Loops &loops, size_t numReductions,
                                ArrayRef<Operand> inputs, const Operand &output,
                                BodyBuilder buildBody);
  Operand computeFactor(Value factor, bool isNegated, Type type);

  linalg::GenericOp op;
  Operand output;
  ImplicitLocOpBuilder b;
  SmallVector<Range> ranges;
  Loops kept, summed;
};

} // namespace

static Term matchProduct(Value value, bool isNegated, bool isNarrow) {
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::NegFOp>(op))
    return matchProduct(op->getOperand(0), !isNegated, isNarrow);
  // A product is not rounded either on its way into a narrow sum.
  if (isNarrow && isa_and_present<arith::TruncFOp>(op) &&
      op->getOperand(0).getType().isF32() &&
      op->getOperand(0).getDefiningOp<arith::MulFOp>())
    op = op->getOperand(0).getDefiningOp();
  if (isa_and_present<arith::MulFOp, arith::MulIOp>(op))
    return {op->getOperand(0), op->getOperand(1), isNegated};
  return {value, nullptr, isNegated};
}

/// Follows the accumulator through its only uses to the terminator.
static std::optional<Term> matchTerm(linalg::GenericOp op, unsigned index) {
  Value sum = op.getRegionOutputArgs()[index];
  auto getUser = [](Value value) {
    return value.hasOneUse() ? *value.user_begin() : nullptr;
  };
  if (auto extension = dyn_cast_if_present<arith::ExtFOp>(getUser(sum));
      extension && extension.getType().isF32())
    sum = extension;
  Operation *step = getUser(sum);
  if (!step || step->getNumResults() != 1 || !getElementType(sum.getType()))
    return std::nullopt;
  Value next = step->getResult(0);
  if (auto rounding = dyn_cast_if_present<arith::TruncFOp>(getUser(next)))
    next = rounding;
  if (!next.hasOneUse() ||
      op.getBody()->getTerminator()->getOperand(index) != next)
    return std::nullopt;

  bool isNarrow = sum.getType().getIntOrFloatBitWidth() < 32;
  bool isFirst = step->getOperand(0) == sum;
  if (isa<arith::AddFOp, arith::AddIOp>(step))
    return matchProduct(step->getOperand(isFirst ? 1 : 0), false, isNarrow);
  if (isa<arith::SubFOp, arith::SubIOp>(step) && isFirst)
    return matchProduct(step->getOperand(1), true, isNarrow);
  if (auto fma = dyn_cast<math::FmaOp>(step); fma && fma.getC() == sum)
    return Term{fma.getA(), fma.getB()};
  return std::nullopt;
}

static Value convert(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(b, type, value);
  return arith::TruncFOp::create(b, type, value);
}

SumSplitter::SumSplitter(linalg::GenericOp op, OpOperand *output)
    : op(op), output{output->get(), op.getMatchingIndexingMap(output)},
      b(op.getLoc(), op),
      ranges(cast<linalg::LinalgOp>(*op).createLoopRanges(b, op.getLoc())) {
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    (this->output.map.isFunctionOfDim(loop) ? kept : summed).push_back(loop);
}

Operand SumSplitter::allocate(const Loops &loops, Type element) {
  auto sizes = llvm::map_to_vector(
      loops, [&](unsigned loop) { return ranges[loop].size; });
  return {memref::AllocOp::create(b, sizes, element),
          AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), loops,
                                               b.getContext())};
}

linalg::GenericOp SumSplitter::createLoops(const Loops &loops,
                                           size_t numReductions,
                                           ArrayRef<Operand> inputs,
                                           const Operand &result,
                                           BodyBuilder buildBody) {
  SmallVector<AffineExpr> renamed(op.getNumLoops(), b.getAffineConstantExpr(0));
  for (auto [position, loop] : llvm::enumerate(loops))
    renamed[loop] = b.getAffineDimExpr(position);
  SmallVector<Value> memrefs;
  SmallVector<AffineMap> maps;
  for (const Operand &operand :
       llvm::concat<const Operand>(inputs, ArrayRef(result))) {
    memrefs.push_back(operand.memref);
    maps.push_back(
        operand.map.replaceDimsAndSymbols(renamed, {}, loops.size(), 0));
  }
  SmallVector<utils::IteratorType> iterators(loops.size() - numReductions,
                                             utils::IteratorType::parallel);
  iterators.append(numReductions, utils::IteratorType::reduction);
  return linalg::GenericOp::create(
      b, ValueRange(memrefs).drop_back(), result.memref, maps, iterators,
      [&](OpBuilder &builder, Location location, ValueRange arguments) {
        ImplicitLocOpBuilder body(location, builder);
        linalg::YieldOp::create(body, buildBody(body, arguments));
      });
}

/// Stores `factor` for each step of the loops that it depends on.
Operand SumSplitter::computeFactor(Value factor, bool isNegated, Type type) {
  DenseSet<Value> needed = {factor ? factor : output.memref};
  SmallVector<Operation *> slice;
  llvm::SmallBitVector isUsed(op.getNumLoops());
  for (Operation &scalar : llvm::reverse(*op.getBody())) {
    if (llvm::none_of(scalar.getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    slice.push_back(&scalar);
    needed.insert_range(scalar.getOperands());
    if (auto index = dyn_cast<linalg::IndexOp>(scalar))
      isUsed.set(index.getDim());
  }
  SmallVector<Operand> inputs;
  SmallVector<Value> elements;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!needed.contains(op.getMatchingBlockArgument(input)))
      continue;
    elements.push_back(op.getMatchingBlockArgument(input));
    inputs.push_back({input->get(), op.getMatchingIndexingMap(input)});
    isUsed |= getUnusedDimsBitVector(inputs.back().map).flip();
  }

  Loops loops = llvm::filter_to_vector(
      kept, [&](unsigned loop) { return isUsed.test(loop); });
  loops.append(summed);
  Operand lines = allocate(loops, type);
  auto buildBody = [&](ImplicitLocOpBuilder &body, ValueRange arguments) {
    IRMapping mapping;
    mapping.map(elements, arguments.drop_back());
    for (Operation *scalar : llvm::reverse(slice))
      if (auto index = dyn_cast<linalg::IndexOp>(body.clone(*scalar, mapping)))
        index.setDim(llvm::find(loops, index.getDim()) - loops.begin());
    Value value = factor
                      ? convert(body, mapping.lookupOrDefault(factor), type)
                      : arith::ConstantOp::create(body, body.getOneAttr(type));
    if (isNegated && isa<FloatType>(type))
      value = arith::NegFOp::create(body, value);
    else if (isNegated)
      value = arith::SubIOp::create(
          body, arith::ConstantOp::create(body, body.getZeroAttr(type)), value);
    return value;
  };
  createLoops(loops, 0, inputs, lines, buildBody);
  return lines;
}

void SumSplitter::split(const Term &term, SumOps &sums) {
  Type element = getElementTypeOrSelf(output.memref);
  bool isFloat = isa<FloatType>(element);
  Type accumulator = isFloat && !element.isF64() ? b.getF32Type() : element;
  Type stored = isFloat ? b.getF64Type() : element;

  Operand left = computeFactor(term.left, term.isNegated, accumulator);
  Operand right = computeFactor(term.right, false, accumulator);
  Operand sum = allocate(kept, stored);
  createLoops(kept, 0, output, sum, [&](auto &body, ValueRange arguments) {
    return convert(body, arguments[0], stored);
  });

  auto multiplyAdd = [&](auto &body, ValueRange arguments) -> Value {
    Value x = convert(body, arguments[0], stored);
    Value y = convert(body, arguments[1], stored);
    if (isFloat)
      return arith::AddFOp::create(body, arguments[2],
                                   arith::MulFOp::create(body, x, y));
    return arith::AddIOp::create(body, arguments[2],
                                 arith::MulIOp::create(body, x, y));
  };
  Loops all = kept;
  all.append(summed);
  sums[createLoops(all, summed.size(), {left, right}, sum, multiplyAdd)] = {
      *getElementType(accumulator), *getElementType(stored)};

  createLoops(kept, 0, sum, output, [&](auto &body, ValueRange arguments) {
    return convert(body, convert(body, arguments[0], accumulator), element);
  });
}

SumOps exec::splitSums(ModuleOp module) {
  SumOps sums;
  module.walk([&](linalg::GenericOp op) {
    bool hasPlainBody =
        llvm::all_of(op.getBody()->without_terminator(), [](Operation &scalar) {
          return scalar.getNumResults() > 0 && scalar.getNumRegions() == 0;
        });
    if (op.getNumReductionLoops() == 0 || !hasPlainBody)
      return;
    SmallVector<Term> terms;
    for (auto [index, output] : llvm::enumerate(op.getDpsInitsMutable())) {
      AffineMap map = op.getMatchingIndexingMap(&output);
      std::optional<Term> term = matchTerm(op, index);
      if (!term || !map.isProjectedPermutation(/*allowZeroInResults=*/true) ||
          getUnusedDimsBitVector(map).none())
        return;
      terms.push_back(*term);
    }
    for (auto [term, output] : llvm::zip_equal(terms, op.getDpsInitsMutable()))
      SumSplitter(op, &output).split(term, sums);
    op.erase();
  });
  return sums;
}
