//===- VerifyHostCode.cpp - What host code may hold -----------------------===//
//
// Host code computes sizes and views, checks them, and launches kernels. It
// cannot touch an element, since matrices are in the device's memory. Anything
// else is refused here, so that no op passes for compiled when it was not.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PassDetail.h"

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

static bool isHostOp(Operation *op) {
  if (isa_and_present<arith::ArithDialect>(op->getDialect()))
    return llvm::all_of(op->getResultTypes(), [](Type type) {
      return type.isIntOrIndexOrFloat() || isa<MemRefType>(type);
    });
  if (auto alloc = dyn_cast<memref::AllocOp>(op))
    return isTensorType(alloc.getType()) &&
           alloc.getType().getLayout().isIdentity();
  return isa<DispatchOp, GemmOp, IsAlignedOp, LaunchOp, RequireAlignedOp,
             RequireDisjointOp, RequireEqualOp, TensorMapOp>(op) ||
         isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp,
             cf::AssertOp, func::ReturnOp, LLVM::IntToPtrOp, scf::ForOp,
             scf::IfOp, scf::YieldOp, memref::CastOp, memref::CollapseShapeOp,
             memref::DeallocOp, memref::DimOp, memref::ExpandShapeOp,
             memref::ExtractAlignedPointerAsIndexOp,
             memref::ExtractStridedMetadataOp, memref::ReinterpretCastOp,
             memref::SubViewOp, memref::TransposeOp>(op);
}

static LogicalResult verifySignature(func::FuncOp func) {
  for (BlockArgument argument : func.getArguments())
    if (!isTensorType(argument.getType()))
      return emitError(argument.getLoc(), "unsupported type ")
             << argument.getType() << "; an argument is a tensor or a strided "
             << "memref of f16, bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, "
             << "i32 or i64";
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

static LogicalResult verifyFunction(func::FuncOp func) {
  if (!func.getBody().hasOneBlock())
    return refuse(func) << ": its body must be one block";
  WalkResult result =
      func.getBody().walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        if (!isHostOp(op))
          return refuse(op);
        return isa<LaunchOp, GemmOp>(op) ? WalkResult::skip()
                                         : WalkResult::advance();
      });
  return result.wasInterrupted() ? failure() : verifySignature(func);
}

namespace {
struct VerifyHostCodePass
    : tile::impl::VerifyHostCodePassBase<VerifyHostCodePass> {
  void runOnOperation() override {
    for (Operation &op : getOperation().getOps()) {
      auto func = dyn_cast<func::FuncOp>(op);
      if (isa<gpu::GPUModuleOp, gpu::BinaryOp>(op) ||
          (func && func.isExternal()))
        continue;
      if (failed(func ? verifyFunction(func) : refuse(&op)))
        signalPassFailure();
    }
    markAllAnalysesPreserved();
  }
};
} // namespace
