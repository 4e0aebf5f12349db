//===- VerifyHostCode.cpp - What host code may hold -----------------------===//
//
// Host code computes scalars and views, checks them, and launches kernels. It
// cannot touch an element, since matrices are in the device's memory. Anything
// else is refused here, so that no op passes for compiled when it was not.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/Constants.h"
#include "Conversion/HostToLLVM/Lifetimes.h"
#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/PassDetail.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "tilegemm/Runtime/ABI.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_VERIFYHOSTCODEPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static InFlightDiagnostic refuse(Operation *op) {
  return emitError(op->getLoc(), "cannot compile '") << op->getName() << "'";
}

static bool isTensorType(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  return memref && memref.isStrided() && !memref.getMemorySpace() &&
         memref.getRank() <= TILEGEMM_MAX_RANK &&
         isElementType(memref.getElementType());
}

static bool isScalarType(Type type) {
  return isElementType(type) || type.isSignlessInteger(1) || type.isIndex();
}

/// Only an entry calls, and only shared launches, so nothing recurses.
static bool isSharedCall(func::CallOp call, const SymbolTable &symbols) {
  return isSharedLaunch(symbols.lookup<func::FuncOp>(call.getCallee())) &&
         !isSharedLaunch(call->getParentOfType<func::FuncOp>());
}

static bool isHostOp(Operation *op, const SymbolTable &symbols) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return isSharedCall(call, symbols);
  if (isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return llvm::all_of(op->getResultTypes(), [](Type type) {
      return type.isIntOrIndexOrFloat() || isa<MemRefType>(type);
    });
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    return isTensorType(alloc.getType()) &&
           alloc.getType().getLayout().isIdentity();
  return isa<DispatchOp, ElementwiseOp, GemmOp, IsAlignedOp, LaunchOp,
             RequireAlignedOp, RequireDisjointOp, RequireEqualOp, TensorMapOp>(
             op) ||
         isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp,
             cf::AssertOp, func::ReturnOp, LLVM::IntToPtrOp, scf::ForOp,
             scf::IfOp, scf::YieldOp, memref::CastOp, memref::CollapseShapeOp,
             memref::DeallocOp, memref::DimOp, memref::ExpandShapeOp,
             memref::ExtractAlignedPointerAsIndexOp,
             memref::ExtractStridedMetadataOp, memref::GetGlobalOp,
             memref::ReinterpretCastOp, memref::SubViewOp, memref::TransposeOp>(
             op);
}

static LogicalResult verifySignature(func::FuncOp func) {
  if (isSharedLaunch(func))
    return func.getNumResults() == 0
               ? success()
               : refuse(func) << ": a shared launch has no results";
  for (BlockArgument argument : func.getArguments())
    if (!isTensorType(argument.getType()) && !isScalarType(argument.getType()))
      return emitError(argument.getLoc(), "unsupported type ")
             << argument.getType()
             << "; an argument is a scalar, a tensor or a "
             << "strided memref of f16, bf16, f32, f64, f8E4M3FN, f8E5M2, i8, "
             << "i16, i32 or i64, or else an i1 or an index";
  Operation *exit = func.front().getTerminator();
  DenseSet<Operation *> returned;
  for (auto [index, value] : llvm::enumerate(exit->getOperands())) {
    auto cast = value.getDefiningOp<memref::CastOp>();
    auto alloc = (cast ? Value(cast.getSource()) : value)
                     .getDefiningOp<memref::AllocOp>();
    if (!alloc || !returned.insert(alloc).second)
      return refuse(exit) << ": result " << index
                          << " is not a 'memref.alloc' of its own";
  }
  return success();
}

static LogicalResult verifyFunction(func::FuncOp func,
                                    const SymbolTable &symbols) {
  if (!func.getBody().hasOneBlock())
    return refuse(func) << ": its body must be one block";
  WalkResult result = func.getBody().walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult {
        if (!isHostOp(op, symbols))
          return refuse(op);
        return isa<LaunchOp, GemmOp, ElementwiseOp>(op) ? WalkResult::skip()
                                                        : WalkResult::advance();
      });
  return result.wasInterrupted() ? failure() : verifySignature(func);
}

/// An op that may write to `memref`, or null.
static Operation *findWriter(Value memref, const SymbolTable &symbols) {
  for (OpOperand *use : getAliasingUses(memref)) {
    Operation *user = use->getOwner();
    if (auto call = dyn_cast<func::CallOp>(user)) {
      auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
      if (findWriter(callee.getArgument(use->getOperandNumber()), symbols))
        return call;
    } else if (hasEffect<MemoryEffects::Write>(user, use->get())) {
      return user;
    }
  }
  return nullptr;
}

static LogicalResult verifyNeverWritten(memref::GetGlobalOp constant,
                                        const SymbolTable &symbols) {
  if (Operation *writer = findWriter(constant, symbols))
    return emitError(writer->getLoc(), "cannot write to the constant ")
           << constant.getNameAttr();
  return success();
}

static LogicalResult verifyMember(Operation *op, const SymbolTable &symbols) {
  if (auto func = dyn_cast<func::FuncOp>(op))
    return func.isExternal() && !isSharedLaunch(func)
               ? success()
               : verifyFunction(func, symbols);
  if (auto global = dyn_cast<memref::GlobalOp>(op))
    return readConstant(global);
  return isa<gpu::GPUModuleOp, gpu::BinaryOp>(op) ? success() : refuse(op);
}

namespace {
struct VerifyHostCodePass
    : tile::impl::VerifyHostCodePassBase<VerifyHostCodePass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    SymbolTable symbols(getOperation());
    bool isValid = true;
    for (Operation &op : getOperation().getOps())
      isValid &= succeeded(verifyMember(&op, symbols));
    if (isValid)
      getOperation().walk([&](memref::GetGlobalOp constant) {
        isValid &= succeeded(verifyNeverWritten(constant, symbols));
      });
    if (!isValid)
      signalPassFailure();
  }
};
} // namespace
