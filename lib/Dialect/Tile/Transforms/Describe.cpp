//===- Describe.cpp - A product, as schedules and tuners see it -----------===//

#include "Dialect/Tile/Transforms/Describe.h"

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Prologues.h"
#include "Tuning/Fields.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace mlir;

namespace tilegemm::tile {

static bool hasAnyFlag(Operation &op, arith::FastMathFlags flags) {
  auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
  return fast && fast.getFastMathFlagsAttr() &&
         bitEnumContainsAny(fast.getFastMathFlagsAttr().getValue(), flags);
}

static bool isApproximate(Operation &op) {
  return hasAnyFlag(op, arith::FastMathFlags::afn);
}

/// Whether an element gets the same bits in any tile, and can be stored twice.
static bool mayOverlap(GemmOp gemm, int dim) {
  WalkResult inOneOrder = gemm.walk([](Operation *op) {
    using enum arith::FastMathFlags;
    return WalkResult(failure(hasAnyFlag(*op, reassoc | contract | arcp)));
  });
  Factor factor(gemm, dim);
  // An input may be the output, unless it repeats a line. The host sees to the
  // product that is a single line.
  return !inOneOrder.wasInterrupted() && !gemm.getOffsets() &&
         llvm::none_of(
             gemm.getInputs(),
             [](Value input) { return getBroadcastDims(input).empty(); }) &&
         (!factor.hasRepeat() || factor.getRepeat()[dim] == 1) &&
         (!factor.getScale() || factor.getScaleBlock()[dim] == 1);
}

Problem::Matrix describeMatrix(Value matrix) {
  return {getElementTypeOrSelf(matrix), guessContiguousDim(matrix)};
}

Problem::Matrices describePrologue(ArrayRef<Value> sources) {
  Problem::Matrices fetched;
  for (Value matrix : SetVector<Value>(llvm::from_range, sources))
    if (!isBroadcast(matrix))
      fetched.push_back(describeMatrix(matrix));
  return fetched;
}

static Problem::Matrices describePrologue(Factor factor) {
  SmallVector<Value> sources = factor.getSources();
  if (factor.hasRepeat())
    sources.truncate(1);
  if (!factor.getLevel())
    return describePrologue(sources);
  Problem::Matrices fetched = describePrologue(ArrayRef(sources).drop_front());
  fetched.insert(fetched.begin(), describeMatrix(sources.front()))->packing =
      factor.getPacking();
  return fetched;
}

bool isSpecialFunction(Operation &op) {
  if (isa<arith::ArithDialect, TileDialect>(op.getDialect()))
    return isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
               arith::RemUIOp>(op);
  return !isa<math::FmaOp, math::AbsFOp>(op);
}

int64_t estimateInstructions(Region &region) {
  constexpr int64_t kRoutine = 16;
  int64_t count = 0;
  for (Operation &op : region.front().without_terminator()) {
    // The hardware's approximations are single instructions.
    bool isRoutine = isSpecialFunction(op) && !isApproximate(op);
    if (!isa<arith::ConstantOp, arith::BitcastOp>(op))
      count += isRoutine ? kRoutine : 1;
  }
  return count;
}

Problem describe(GemmOp gemm) {
  MemRefType a = gemm.getA().getType();
  auto b = cast<MemRefType>(gemm.getB().front().getType());
  Problem problem;
  problem.operands = {gemm.getFactorTypeA(), gemm.getFactorTypeB(),
                      gemm.getTf32(), guessContiguousDim(gemm.getA()) == 1,
                      llvm::all_of(gemm.getB(), [](Value matrix) {
                        return guessContiguousDim(matrix) == 0;
                      })};
  problem.accumulators = std::ssize(gemm.getB());
  problem.fastAccumulation = gemm.getFastAccumulation();
  for (int side : {0, 1}) {
    Factor factor(gemm, side);
    if (factor.hasPrologue())
      problem.prologues[side] = describePrologue(factor);
    if (factor.hasRepeat())
      problem.repeatedInputs += factor.getInputs().size();
    if (factor.getScale()) {
      TileShape block = factor.getScaleBlock();
      problem.scaleDepth =
          std::gcd(problem.scaleDepth, block[factor.getKDim()]);
      problem.scaleBlock[side] = block[side];
    }
  }
  if (std::optional<int> dim = gemm.getGroupedDim()) {
    problem.groups = {gemm.getOffsets().getType().getDimSize(0), *dim};
    // A group starts anywhere, so its operand is repacked unless K is
    // contiguous.
    (dim == 0 ? problem.operands.aKMajor : problem.operands.bKMajor) = true;
  }
  problem.mayOverlap = {mayOverlap(gemm, 0), mayOverlap(gemm, 1)};
  problem.m = a.getShape().end()[-2];
  problem.n = b.getShape().back();
  problem.k = gemm.getPackedA() ? b.getShape().end()[-2] : a.getShape().back();
  auto result = cast<MemRefType>(gemm.getOutputs().front().getType());
  for (int64_t size : result.getShape().drop_back(2))
    if (ShapedType::isDynamic(size) || ShapedType::isDynamic(problem.batch) ||
        llvm::MulOverflow(problem.batch, size, problem.batch))
      problem.batch = ShapedType::kDynamic;
  problem.outputs = llvm::map_to_vector<1>(gemm.getOutputs(), describeMatrix);
  problem.epilogueInstructions = estimateInstructions(gemm.getEpilogue());
  problem.slowInstructions =
      llvm::count_if(gemm.getEpilogue().front(), isSpecialFunction);
  for (Value input : gemm.getInputs()) {
    ++problem.epilogueInstructions;
    ++problem.slowInstructions;
    if (!isBroadcast(input))
      problem.inputBytes += getElementBytes(input.getType());
  }
  return problem;
}

bool hasOpenLayout(Value matrix) {
  return !isBroadcast(matrix) &&
         !getContiguousDim(cast<MemRefType>(matrix.getType()));
}

ScheduleAttr getImpliedFields(GemmOp gemm) {
  // What is repeated is read an element at a time, however it lies.
  bool isOpen = llvm::any_of(
      llvm::concat<Value>(gemm.getInputs(), gemm.getOutputs(), gemm.getB()),
      hasOpenLayout);
  for (int side : {0, 1}) {
    Factor factor(gemm, side);
    SmallVector<Value> sources = factor.getSources();
    isOpen |= llvm::any_of(
        ArrayRef(sources).take_front(factor.hasRepeat() ? 1 : sources.size()),
        hasOpenLayout);
  }
  return cantFail(
      parseFields(isOpen ? "operands = straight" : "", gemm.getContext()));
}

std::string nameProduct(GemmOp gemm) {
  std::string name;
  llvm::raw_string_ostream os(name);
  llvm::ListSeparator space(" ");
  int64_t rank = cast<MemRefType>(gemm.getOutputs()[0].getType()).getRank();

  auto addMatrices = [&](StringRef role, ValueRange matrices, StringRef dims) {
    for (Value matrix : matrices) {
      auto type = cast<MemRefType>(matrix.getType());
      os << space << role << "=" << type.getElementType() << ":";
      if (isBroadcast(matrix))
        os << "broadcast";
      else
        os << (hasOpenLayout(matrix) ? '?' : dims[guessContiguousDim(matrix)]);
      if (type.getRank() < rank)
        os << ":shared";
    }
  };
  // Constants are left out, since a pass may move them in or out of a region.
  auto addOps = [&](StringRef role, Region &region) {
    SmallVector<std::string> ops;
    for (Operation &op : region.getOps())
      if (!isa<arith::ConstantOp, YieldOp>(op))
        ops.push_back(op.getName().stripDialect().str() +
                      (isApproximate(op) ? ":afn" : ""));
    if (!ops.empty())
      os << space << role << "=" << llvm::join(ops, ",");
  };
  auto addQuantization = [&](StringRef role, Factor factor) {
    auto addBlock = [&](StringRef name, TileShape block) {
      os << " " << role << name << block[0] << "x" << block[1];
    };
    if (factor.getLevel())
      os << " " << role << "_packed=" << factor.getLevel();
    if (factor.hasRepeat())
      addBlock("_repeat=", factor.getRepeat());
    if (factor.getScale())
      addBlock("_scale=", factor.getScaleBlock());
  };

  addMatrices("a", gemm.getA(), "mk");
  addQuantization("a", {gemm, 0});
  addMatrices("a_in", gemm.getAInputs(), "mk");
  addOps("a_prologue", gemm.getAPrologue());
  addMatrices("b", gemm.getB(), "kn");
  addQuantization("b", {gemm, 1});
  addMatrices("b_in", gemm.getBInputs(), "kn");
  addOps("b_prologue", gemm.getBPrologue());
  addMatrices("in", gemm.getInputs(), "mn");
  addMatrices("out", gemm.getOutputs(), "mn");
  addOps("epilogue", gemm.getEpilogue());
  if (gemm.getTf32())
    os << " tf32";
  if (gemm.getFastAccumulation())
    os << " fast_accumulation";
  if (std::optional<int> dim = gemm.getGroupedDim()) {
    int64_t count = gemm.getOffsets().getType().getDimSize(0);
    os << " groups="
       << (ShapedType::isDynamic(count) ? "?" : std::to_string(count))
       << (dim == 0 ? ":m" : ":n");
  }
  return name;
}

} // namespace tilegemm::tile
