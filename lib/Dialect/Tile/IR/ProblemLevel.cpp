//===- ProblemLevel.cpp - tile.gemm and tile.elementwise ------------------===//

#include "Dialect/Tile/IR/Verifiers.h"

using namespace mlir;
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

  ArrayRef<int64_t> a = getShape(getA());
  ArrayRef<int64_t> batch = getShape(getOutputs().front()).drop_back(2);
  for (ArrayRef<int64_t> b : llvm::map_range(getB(), getShape)) {
    if (failed(verifyCompatibleDims({a.back(), b.end()[-2]})))
      return emitOpError("K is ")
             << a.back() << " in a, but " << b.end()[-2] << " in b";
    for (ArrayRef<int64_t> operand : {a, b})
      if (operand.size() > 2 &&
          failed(verifyCompatibleShape(operand.drop_back(2), batch)))
        return emitOpError("an operand has the batches of the output, or none");

    SmallVector<int64_t> product(batch);
    product.append({a.end()[-2], b.back()});
    if (failed(verifyShapes(*this, getInputs(), product, "the product")) ||
        failed(verifyShapes(*this, getOutputs(), product, "the product")))
      return failure();
  }
  return success(
      succeeded(verifyShapes(*this, getAInputs(), a, "a")) &&
      succeeded(verifyShapes(*this, getBInputs(), getShape(getB()[0]), "b")));
}

static LogicalResult verifyPrologue(Region &prologue, Value operand,
                                    ValueRange inputs) {
  if (prologue.empty() && !inputs.empty())
    return prologue.getParentOp()->emitOpError("has inputs for no prologue");
  if (prologue.empty())
    return success();
  SmallVector<Type> arguments = getElementTypes(operand);
  arguments.append(getElementTypes(inputs));
  return verifyScalarRegion(prologue, arguments,
                            getFactorType(operand, prologue));
}

LogicalResult GemmOp::verifyRegions() {
  SmallVector<Type> arguments(getB().size(),
                              getSumType(getFactorTypeA(), getFactorTypeB()));
  arguments.append(getElementTypes(getInputs()));
  return success(
      succeeded(verifyPrologue(getAPrologue(), getA(), getAInputs())) &&
      succeeded(verifyPrologue(getBPrologue(), getB()[0], getBInputs())) &&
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
