//===- ProblemLevel.cpp - tile.gemm and tile.elementwise ------------------===//

#include "Dialect/Tile/IR/Factor.h"
#include "Dialect/Tile/IR/Verifiers.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static SmallVector<Type> getElementTypes(ValueRange matrices) {
  return llvm::map_to_vector(
      matrices, [](Value matrix) { return getElementTypeOrSelf(matrix); });
}

static ArrayRef<int64_t> getShape(Value matrix) {
  return cast<MemRefType>(matrix.getType()).getShape();
}

static LogicalResult verifyShapes(Operation *op, ValueRange matrices,
                                  ArrayRef<int64_t> shape, StringRef owner) {
  for (Value matrix : matrices)
    if (failed(verifyCompatibleShape(getShape(matrix), shape)))
      return op->emitOpError()
             << matrix.getType() << " does not have the shape of " << owner;
  return success();
}

//===----------------------------------------------------------------------===//
// tile.gemm
//===----------------------------------------------------------------------===//

static Type getFactorType(Value operand, Region &prologue) {
  YieldOp yield = prologue.empty() || prologue.front().empty()
                      ? nullptr
                      : dyn_cast<YieldOp>(prologue.front().back());
  return getElementTypeOrSelf(
      yield && yield.getNumOperands() == 1 ? yield.getOperand(0) : operand);
}

Type GemmOp::getFactorTypeA() { return getFactorType(getA(), getAPrologue()); }

Type GemmOp::getFactorTypeB() {
  return getFactorType(getB().front(), getBPrologue());
}

Type GemmOp::getSumElementType() {
  return getAScale() || getBScale()
             ? Float32Type::get(getContext())
             : getSumType(getFactorTypeA(), getFactorTypeB());
}

std::optional<int> GemmOp::getGroupedDim() {
  if (!getOffsets())
    return std::nullopt;
  return getA().getType().getRank() > 2 ? 1 : 0;
}

std::pair<Value, int> GemmOp::getDepthSource() {
  if (getPackedA())
    return {getB().front(), 0};
  return {getA(), 1};
}

static int64_t countBlocks(int64_t size, int64_t block) {
  return ShapedType::isDynamic(size) ? size
                                     : llvm::divideCeilSigned(size, block);
}

/// Checks that each of `matrices` has an element for each `block` of `shape`.
static LogicalResult verifyBlocks(GemmOp gemm, ValueRange matrices,
                                  SmallVector<int64_t> shape, TileShape block,
                                  StringRef owner) {
  if (block == TileShape{1, 1})
    return verifyShapes(gemm, matrices, shape, owner);
  for (int dim : {0, 1})
    shape.end()[dim - 2] = countBlocks(shape.end()[dim - 2], block[dim]);
  for (Value matrix : matrices)
    if (failed(verifyCompatibleShape(getShape(matrix), shape)))
      return gemm.emitOpError("expects ")
             << MemRefType::get(shape, getElementTypeOrSelf(matrix))
             << " for blocks of " << block[0] << "x" << block[1] << " of "
             << owner << ", not " << matrix.getType();
  return success();
}

static LogicalResult verifyPacking(Factor factor, int64_t depth) {
  GemmOp gemm = factor.gemm;
  Value words = factor.getOperands().front().get();
  if (gemm.getPackedA() && gemm.getPackedB())
    return gemm.emitOpError("can have only one packed operand");
  Region &prologue = factor.getPrologue();
  if (!getElementTypeOrSelf(words).isInteger(32) || prologue.empty() ||
      prologue.getNumArguments() == 0 ||
      !prologue.getArgument(0).getType().isFloat(16))
    return gemm.emitOpError("a packed operand has words of i32, and a prologue "
                            "that takes its levels as f16 or bf16");
  int64_t chunks = countBlocks(depth, kChunkWords * factor.getPacking());
  int64_t count = getShape(words).end()[factor.getKDim() - 2];
  if (ShapedType::isStaticShape({chunks, count}) &&
      count != chunks * kChunkWords)
    return gemm.emitOpError("expects ")
           << chunks * kChunkWords << " words for " << depth << " levels of "
           << factor.getLevel() << ", not " << count;
  return success();
}

/// Checks what belongs to one side: its words, inputs and scales.
static LogicalResult verifyFactor(Factor factor) {
  GemmOp gemm = factor.gemm;
  StringRef name = factor.side == 0 ? "a" : "b";
  auto shape = llvm::to_vector(getShape(factor.getOperands().front().get()));
  if (factor.getLevel()) {
    auto [other, dim] = gemm.getDepthSource();
    int64_t depth = getShape(other).end()[dim - 2];
    if (failed(verifyPacking(factor, depth)))
      return failure();
    shape.end()[factor.getKDim() - 2] = depth;
  }
  if (failed(verifyBlocks(gemm, OperandRange(factor.getInputs()), shape,
                          factor.getRepeat(), name)))
    return failure();

  Value scale = factor.getScale();
  if (!scale !=
      !(factor.side == 0 ? gemm.getScaleBlockA() : gemm.getScaleBlockB()))
    return gemm.emitOpError("takes a scale and its block together");
  if (!scale)
    return success();
  if (!getElementTypeOrSelf(scale).isF32() || factor.getType().isF64())
    return gemm.emitOpError("scales are f32, and not for products of f64");
  if (factor.getOperands().size() > 1)
    return gemm.emitOpError("cannot have one scale for several b");
  return verifyBlocks(gemm, scale, shape, factor.getScaleBlock(), name);
}

/// The batch dimensions, which with groups the outputs lack.
static FailureOr<ArrayRef<int64_t>> getBatch(GemmOp gemm) {
  ArrayRef<int64_t> batch = getShape(gemm.getOutputs().front()).drop_back(2);
  if (!gemm.getOffsets())
    return batch;
  auto isSplit = [&](Value b) {
    return getShape(gemm.getA()).size() + getShape(b).size() == 5;
  };
  if (!batch.empty() || !llvm::all_of(gemm.getB(), isSplit))
    return gemm.emitOpError("with groups, either a or each b has one batch "
                            "dimension, and the outputs have none");
  return getShape(gemm.getOffsets());
}

LogicalResult GemmOp::verify() {
  if (getB().empty() || !llvm::all_equal(getElementTypes(getB())))
    return emitOpError("needs at least one b, and all of one element type");
  if (getB().size() > 1 && !getBPrologue().empty())
    return emitOpError("cannot have a prologue on several b");
  if (failed(verifyProduct(*this, getFactorTypeA(), getFactorTypeB(),
                           getUnsignedA() || getUnsignedB(), getTf32())))
    return failure();
  if (getOutputs().empty())
    return emitOpError("needs an output");
  FailureOr<ArrayRef<int64_t>> batch = getBatch(*this);
  if (failed(batch))
    return failure();

  ArrayRef<int64_t> a = getShape(getA());
  for (ArrayRef<int64_t> b : llvm::map_range(getB(), getShape)) {
    if (!getPackedA() && !getPackedB() &&
        failed(verifyCompatibleDims({a.back(), b.end()[-2]})))
      return emitOpError("K is ")
             << a.back() << " in a, but " << b.end()[-2] << " in b";
    for (ArrayRef<int64_t> operand : {a, b})
      if (operand.size() > 2 &&
          failed(verifyCompatibleShape(operand.drop_back(2), *batch)))
        return emitOpError(
            getOffsets()
                ? "an operand has a matrix for each offset, or a single one"
                : "an operand has the batches of the output, or none");

    SmallVector<int64_t> product(*batch);
    product.append({a.end()[-2], b.back()});
    for (Value matrix : llvm::concat<Value>(getInputs(), getOutputs())) {
      bool isSingle =
          getOffsets() && (getShape(matrix).size() == 2 ||
                           llvm::is_contained(getOutputs(), matrix));
      if (failed(verifyShapes(*this, matrix,
                              ArrayRef(product).drop_front(isSingle ? 1 : 0),
                              "the product")))
        return failure();
    }
  }
  return success(succeeded(verifyFactor({*this, 0})) &&
                 succeeded(verifyFactor({*this, 1})));
}

static LogicalResult verifyPrologue(Factor factor) {
  Region &prologue = factor.getPrologue();
  if (prologue.empty() && !factor.getInputs().empty())
    return factor.gemm.emitOpError("has inputs for no prologue");
  if (prologue.empty())
    return success();
  SmallVector<Type> arguments = getElementTypes(factor.getSources());
  if (factor.getLevel())
    arguments.front() = prologue.getArgument(0).getType();
  return verifyScalarRegion(prologue, arguments, factor.getType());
}

LogicalResult GemmOp::verifyRegions() {
  SmallVector<Type> arguments(getB().size(), getSumElementType());
  arguments.append(getElementTypes(getInputs()));
  return success(succeeded(verifyPrologue({*this, 0})) &&
                 succeeded(verifyPrologue({*this, 1})) &&
                 succeeded(verifyScalarRegion(getEpilogue(), arguments,
                                              getElementTypes(getOutputs()))));
}

//===----------------------------------------------------------------------===//
// tile.elementwise and tile.index
//===----------------------------------------------------------------------===//

LogicalResult ElementwiseOp::verify() {
  if (getOutputs().empty())
    return emitOpError("needs an output");
  return verifyShapes(*this, getOperands(), getShape(getOutputs().front()),
                      "the first output");
}

LogicalResult ElementwiseOp::verifyRegions() {
  return verifyScalarRegion(getRegion(), getElementTypes(getInputs()),
                            getElementTypes(getOutputs()));
}

LogicalResult IndexOp::verify() {
  Region *region = (*this)->getParentRegion();
  auto gemm = dyn_cast<GemmOp>(region->getParentOp());
  if (gemm && region != &gemm.getEpilogue())
    return emitOpError("cannot be in a prologue");
  ValueRange outputs =
      gemm ? gemm.getOutputs()
           : cast<ElementwiseOp>(region->getParentOp()).getOutputs();
  if (getDim() >= getShape(outputs.front()).size())
    return emitOpError("the outputs have no dimension ") << getDim();
  return success();
}
