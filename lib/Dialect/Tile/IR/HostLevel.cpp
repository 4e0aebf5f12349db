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
  if (!symbols.lookupNearestSymbolFrom(*this, getModuleAttr()))
    return emitOpError("there is no module ") << getModuleAttr();
  return success();
}
