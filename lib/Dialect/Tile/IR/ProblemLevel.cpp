//===- ProblemLevel.cpp - tile.gemm ---------------------------------------===//

#include "Dialect/Tile/IR/Verifiers.h"

using namespace mlir;
using namespace tilegemm::tile;

LogicalResult GemmOp::verify() {
  if (failed(verifyProduct(*this, getA().getType(), getB().getType(),
                           getUnsignedA() || getUnsignedB(), getTf32())))
    return failure();
  if (getOutputs().empty())
    return emitOpError("needs an output");

  ArrayRef<int64_t> a = getA().getType().getShape();
  ArrayRef<int64_t> b = getB().getType().getShape();
  if (failed(verifyCompatibleDims({a.back(), b.end()[-2]})))
    return emitOpError("K is ")
           << a.back() << " in a, but " << b.end()[-2] << " in b";

  auto result = cast<MemRefType>(getOutputs().front().getType());
  ArrayRef<int64_t> batch = result.getShape().drop_back(2);
  for (ArrayRef<int64_t> operand : {a, b})
    if (operand.size() > 2 &&
        failed(verifyCompatibleShape(operand.drop_back(2), batch)))
      return emitOpError("an operand has the batches of the output, or none");

  SmallVector<int64_t> product(batch);
  product.append({a.end()[-2], b.back()});
  for (Value matrix : getOperands().drop_front(2))
    if (failed(verifyCompatibleShape(
            cast<MemRefType>(matrix.getType()).getShape(), product)))
      return emitOpError() << matrix.getType()
                           << " does not have the shape of the product";
  return success();
}

LogicalResult GemmOp::verifyRegions() {
  auto elementOf = [](Value matrix) { return getElementTypeOrSelf(matrix); };
  SmallVector<Type> arguments = {
      getSumType(elementOf(getA()), elementOf(getB()))};
  llvm::append_range(arguments, llvm::map_range(getInputs(), elementOf));
  return verifyScalarRegion(getEpilogue(), arguments,
                            llvm::map_to_vector(getOutputs(), elementOf));
}
