//===- Normalize.cpp - Fewer ways to say the same -------------------------===//

#include "Conversion/LinalgToTile/Normalize.h"

#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/LinalgToTile/NarrowTypes.h"
#include "Conversion/LinalgToTile/TensorOps.h"
#include "Dialect/Tile/IR/Utils.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace tilegemm::tile;

constexpr int64_t kMaxCallDepth = 64, kMaxInlinedOps = 1'000'000;

/// The host's ops, each before those in its regions.
static SmallVector<Operation *> getHostOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    return isa<LaunchOp, GemmOp, ElementwiseOp>(op) ? WalkResult::skip()
                                                    : WalkResult::advance();
  });
  return ops;
}

static LogicalResult inlineCalls(func::FuncOp func, SymbolTable &symbols,
                                 SetVector<Operation *> &callees) {
  SmallVector<std::pair<func::CallOp, int64_t>> calls;
  int64_t ops = 0;
  auto collect = [&](Operation *root, int64_t depth) {
    for (Operation *op : getHostOps(root)) {
      ops += depth > 0;
      if (auto call = dyn_cast<func::CallOp>(op))
        calls.emplace_back(call, depth);
    }
  };
  collect(func, 0);
  while (!calls.empty()) {
    auto [call, depth] = calls.pop_back_val();
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!callee || !callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().getTerminator()))
      return refuse(call) << ": its callee must have a body of one block";
    if (isSharedLaunch(callee))
      continue;
    if (callee == func || depth == kMaxCallDepth)
      return refuse(call) << ": calls are recursive, or nest more than "
                          << kMaxCallDepth << " deep";
    if (ops > kMaxInlinedOps)
      return refuse(call) << ": calls expand to more than " << kMaxInlinedOps
                          << " ops";
    callees.insert(callee);
    OpBuilder b(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      collect(b.clone(op, mapping), depth + 1);
    for (auto [result, returned] : llvm::zip_equal(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }
  return success();
}

static void rewriteOps(func::FuncOp func, PatternApplicator &patterns) {
  PatternRewriter rewriter(func.getContext());
  SmallVector<Operation *> ops = getHostOps(func);
  // Innermost first, since a rewrite erases the regions of its op.
  for (Operation *op : llvm::reverse(ops)) {
    rewriter.setInsertionPoint(op);
    if (auto copy = dyn_cast<memref::CopyOp>(op))
      rewriter.replaceOpWithNewOp<linalg::CopyOp>(
          op, ValueRange(copy.getSource()), ValueRange(copy.getTarget()));
    else if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
      // An element that is the same for all iterations is a scalar operand.
      moveLoopInvariantCode(
          &op->getRegion(0),
          [](Value value, Region *body) {
            return !body->isAncestor(value.getParentRegion());
          },
          [](Operation *inner, Region *) {
            return isa<tensor::ExtractOp, arith::ConstantOp>(inner);
          },
          [&](Operation *inner, Region *) { inner->moveBefore(op); });
    else if (isa<tensor::ConcatOp, tensor::PadOp, tosa::ApplyScaleOp>(op) ||
             (isa_and_present<arith::ArithDialect, math::MathDialect>(
                  op->getDialect()) &&
              llvm::any_of(op->getOperandTypes(), isTensor)))
      (void)patterns.matchAndRewrite(op, rewriter);
  }
}

void tilegemm::tile::eraseDeadOps(func::FuncOp func) {
  SmallVector<Operation *> ops = getHostOps(func);
  for (Operation *op : llvm::reverse(ops))
    if (op != func && !isa<LaunchOp>(op) && isOpTriviallyDead(op))
      op->erase();
}

LogicalResult tilegemm::tile::normalize(ModuleOp module) {
  SymbolTable symbols(module);
  SetVector<Operation *> candidates;
  for (auto func : module.getOps<func::FuncOp>())
    if (failed(inlineCalls(func, symbols, candidates)))
      return failure();
  candidates.remove_if(
      [](Operation *op) { return !cast<func::FuncOp>(op).isPrivate(); });
  candidates.insert_range(module.getOps<ml_program::GlobalOp>());
  if (!candidates.empty()) {
    SymbolTableCollection tables;
    SymbolUserMap users(tables, module);
    for (Operation *op : candidates)
      if (users.useEmpty(op))
        op->erase();
  }

  RewritePatternSet set(module.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(set);
  linalg::populateDecomposePadPatterns(set);
  tensor::populateDecomposeTensorConcatPatterns(set);
  tosa::populateTosaRescaleToArithConversionPatterns(&set);
  FrozenRewritePatternSet frozen(std::move(set));
  PatternApplicator patterns(frozen);
  patterns.applyDefaultCostModel();
  for (auto func : module.getOps<func::FuncOp>())
    rewriteOps(func, patterns);
  holdNarrowTypesInBytes(module);
  return success();
}
