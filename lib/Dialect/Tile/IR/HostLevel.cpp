//===- HostLevel.cpp - The ops for checks and launches --------------------===//

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilegemm::tile;

LogicalResult RequireEqualOp::canonicalize(RequireEqualOp op,
                                           PatternRewriter &rewriter) {
  if (!isEqualConstantIntOrValue(op.getLhs(), op.getRhs()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

LogicalResult DispatchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *kernels = symbols.lookupNearestSymbolFrom(*this, getModuleAttr());
  if (!kernels)
    return emitOpError("there is no module ") << getModuleAttr();
  // A binary does not list its kernels.
  if (kernels->hasTrait<OpTrait::SymbolTable>() &&
      !symbols.lookupSymbolIn(kernels, getKernelAttr()))
    return emitOpError("there is no kernel ")
           << getKernelAttr() << " in " << getModuleAttr();
  return success();
}
