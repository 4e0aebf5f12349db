//===- ControlFlow.cpp - A kernel's control flow, without tiles -----------===//

#include "Dialect/Tile/Transforms/ControlFlow.h"

#include "Dialect/Tile/Transforms/Builders.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }

static SmallVector<Value> scalarsOf(ValueRange values) {
  return llvm::filter_to_vector(
      values, [](Value value) { return isScalar(value.getType()); });
}

void tile::cloneControlFlow(ImplicitLocOpBuilder &b, Block &block,
                            IRMapping &mapping,
                            function_ref<void(Operation &)> visit) {
  auto lookUp = [&](ValueRange values) {
    return llvm::map_to_vector(scalarsOf(values), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  };
  auto cloneBody = [&](Block &body) {
    cloneControlFlow(b, body, mapping, visit);
    return lookUp(body.getTerminator()->getOperands());
  };

  for (Operation &op : block) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      SmallVector<Value> operands = lookUp(loop.getOperands());
      auto clone = scf::ForOp::create(
          b, loop.getLoc(), operands[0], operands[1], operands[2],
          ValueRange(operands).drop_front(3),
          [&](OpBuilder &, Location, Value index, ValueRange carried) {
            mapping.map(loop.getInductionVar(), index);
            mapping.map(scalarsOf(loop.getRegionIterArgs()), carried);
            scf::YieldOp::create(b, cloneBody(*loop.getBody()));
          },
          loop.getUnsignedCmp());
      mapping.map(scalarsOf(loop.getResults()), clone.getResults());
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      ValueRange results = buildIfElse(
          b, mapping.lookupOrDefault(branch.getCondition()),
          [&] { return cloneBody(*branch.thenBlock()); },
          [&] {
            return branch.elseBlock() ? cloneBody(*branch.elseBlock())
                                      : SmallVector<Value>();
          });
      mapping.map(scalarsOf(branch.getResults()), results);
    } else if (op.getNumResults() != 0 &&
               llvm::all_of(op.getResultTypes(), isScalar)) {
      b.clone(op, mapping);
    } else {
      visit(op);
    }
  }
}
