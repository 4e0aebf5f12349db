//===- Kernel.cpp - A kernel as a formula for one element -----------------===//

#include "Conversion/LinalgToTile/Kernel.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilegemm::tile;

Value Kernel::load(const View &view) {
  for (const auto &[element, known] : loads)
    if (known == view)
      return element;
  Value element = addPlaceholder(view.memref ? getElementTypeOrSelf(view.memref)
                                             : b.getIndexType());
  loads[element] = view;
  return element;
}

DenseSet<Value> Kernel::getSlice(ValueRange elements) const {
  DenseSet<Value> slice;
  SmallVector<Value> pending(elements);
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value.getParentBlock() == &scalars && slice.insert(value).second &&
        value.getDefiningOp())
      llvm::append_range(pending, value.getDefiningOp()->getOperands());
  }
  return slice;
}

SmallVector<Value> Kernel::getLoads(ValueRange elements) const {
  DenseSet<Value> slice = getSlice(elements);
  return llvm::filter_to_vector(
      llvm::make_first_range(loads),
      [&](Value element) { return slice.contains(element); });
}

Polynomials Kernel::getAddresses(ValueRange elements) const {
  return llvm::map_to_vector<0>(getLoads(elements), [&](Value element) {
    return loads.lookup(element).address;
  });
}

bool Kernel::uses(Value element, const Axis &axis) const {
  return llvm::any_of(getAddresses(element), [&](const Polynomial &address) {
    return address.uses(axis.variable);
  });
}

SmallVector<Value> Kernel::clone(OpBuilder &builder, ValueRange elements,
                                 IRMapping &mapping) {
  DenseSet<Value> slice = getSlice(elements);
  for (Operation &op : scalars)
    if (llvm::any_of(op.getResults(),
                     [&](Value result) { return slice.contains(result); }))
      builder.clone(op, mapping);
  return llvm::map_to_vector(elements, [&](Value element) {
    return mapping.lookupOrDefault(element);
  });
}
