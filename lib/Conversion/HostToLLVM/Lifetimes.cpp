//===- Lifetimes.cpp - How far a buffer gets in host code -----------------===//

#include "Conversion/HostToLLVM/Lifetimes.h"

#include "Conversion/PassDetail.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Whether `result` may lead to the bytes that `operand` of its op leads to.
static bool leadsOn(Value operand, Value result) {
  if (isa<MemRefType>(result.getType()))
    return true;
  Operation *op = result.getDefiningOp();
  if (isa<MemRefType>(operand.getType()))
    return isa<memref::ExtractAlignedPointerAsIndexOp, TensorMapOp>(op);
  // The rest is arithmetic on an address.
  return !isa<arith::CmpIOp>(op);
}

SmallVector<OpOperand *> tile::getAliasingUses(Value memref) {
  SmallVector<OpOperand *> uses;
  SetVector<Value> aliases;
  aliases.insert(memref);
  auto carry = [&](scf::ForOp loop, unsigned index) {
    aliases.insert(loop.getRegionIterArg(index));
    aliases.insert(loop.getResult(index));
  };
  for (size_t i = 0; i < aliases.size(); ++i) {
    for (OpOperand &use : aliases[i].getUses()) {
      uses.push_back(&use);
      Operation *user = use.getOwner();
      unsigned index = use.getOperandNumber();
      if (auto loop = dyn_cast<scf::ForOp>(user)) {
        if (index >= loop.getNumControlOperands())
          carry(loop, index - loop.getNumControlOperands());
      } else if (!isa<scf::YieldOp>(user)) {
        for (Value result : user->getResults())
          if (leadsOn(use.get(), result))
            aliases.insert(result);
      } else if (auto parent = dyn_cast<scf::ForOp>(user->getParentOp())) {
        carry(parent, index);
      } else {
        aliases.insert(user->getParentOp()->getResult(index));
      }
    }
  }
  return uses;
}

/// Whether what `loop` yields at `index` is gone after one more iteration.
static bool isCarriedOnce(scf::ForOp loop, unsigned index) {
  return llvm::none_of(
      getAliasingUses(loop.getRegionIterArg(index)), [&](OpOperand *use) {
        return use->getOwner() == loop.getBody()->getTerminator();
      });
}

Lifetime tile::findLifetime(memref::AllocOp alloc) {
  SmallVector<OpOperand *> uses = getAliasingUses(alloc);

  // The tensor outlasts each branch and loop around it that yields it.
  Lifetime lifetime{alloc};
  scf::ForOp innermost = alloc->getParentOfType<scf::ForOp>();
  for (OpOperand *use : uses) {
    Operation *parent = use->getOwner()->getParentOp();
    if (!isa<scf::YieldOp>(use->getOwner()) || !parent->isAncestor(alloc))
      continue;
    if (parent->isAncestor(lifetime.end))
      lifetime.end = parent;
    if (auto loop = dyn_cast<scf::ForOp>(parent)) {
      if (loop != innermost || !isCarriedOnce(loop, use->getOperandNumber()))
        return {};
      lifetime.overlapsNext = true;
    }
  }

  for (OpOperand *use : uses) {
    if (!isa<DispatchOp, func::CallOp, RequireDisjointOp>(use->getOwner()))
      continue;
    Operation *user =
        lifetime.end->getBlock()->findAncestorOpInBlock(*use->getOwner());
    if (lifetime.end->isBeforeInBlock(user))
      lifetime.end = user;
  }
  return lifetime;
}
