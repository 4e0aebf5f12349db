//===- Tensors.cpp - A function's tensors, computed or not ----------------===//

#include "Conversion/LinalgToTile/Tensors.h"

#include "Conversion/LinalgToTile/Contraction.h"

using namespace mlir;
using namespace tilegemm::tile;

/// These bound a kernel's parameters and code, and the depth of fusion's
/// recursion.
constexpr int64_t kMaxLength = 192, kLengthOfLoad = 4;

void Tensors::define(Value tensor, Polynomials shape) {
  Entry entry{entries.size(), std::move(shape), nullptr, 1};
  Operation *op = tensor.getDefiningOp();
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  bool isProduct = linalgOp && matchContraction(linalgOp);
  if (isProduct)
    entry.product = op;

  for (OpOperand &use : op->getOpOperands()) {
    Value operand = use.get();
    if (!isTensor(operand.getType()) || !readsElements(use) ||
        isa<tensor::InsertSliceOp>(op))
      continue;
    Operation *product = getPendingProduct(operand);
    bool isLoaded = getMemory(operand) || isTooLong(operand) ||
                    (isProduct && linalgOp.isDpsInput(&use) && product);
    entry.length += isLoaded ? kLengthOfLoad : entries.at(operand).length;
    if (!isProduct && product &&
        (!entry.product || getNumber(entry.product->getResult(0)) <
                               getNumber(product->getResult(0))))
      entry.product = product;
  }
  entries[tensor] = std::move(entry);
}

void Tensors::bind(Value tensor, Value memref) {
  Entry entry{entries.size(), sizes.describe(memref).sizes};
  entries[tensor] = std::move(entry);
  progress.memory[tensor] = memref;
}

Operation *Tensors::getPendingProduct(Value tensor) const {
  Operation *product = entries.at(tensor).product;
  return progress.products.contains(product) ? nullptr : product;
}

bool Tensors::isTooLong(Value tensor) const {
  return entries.at(tensor).length > kMaxLength;
}
