//===- RelaxBarriers.cpp - A cheaper start for a cluster ------------------===//
//
// An arrival that releases costs a fence for the whole GPU, which would delay
// the kernel's first copy. Initialised mbarriers have a fence of their own.
//
//   nvvm.mbarrier.init; nvvm.fence.mbarrier.init; nvvm.cluster.arrive
//
//   nvvm.mbarrier.init; nvvm.fence.mbarrier.init; nvvm.cluster.arrive.relaxed
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/RelaxBarriers.h"

#include "Conversion/PassDetail.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Whether `op` itself does nothing that a release would have to publish.
static bool needsNoRelease(Operation *op) {
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return store.getMemRef().getDefiningOp<memref::AllocaOp>();
  return isMemoryEffectFree(op) ||
         isa<scf::IfOp, memref::AllocaOp, NVVM::MBarrierInitOp,
             NVVM::FenceMbarrierInitOp, NVVM::Barrier0Op, NVVM::ClusterArriveOp,
             NVVM::ClusterWaitOp>(op);
}

void tile::relaxFirstClusterBarriers(LaunchOp launch) {
  launch.getBody()->walk([](Operation *op) -> WalkResult {
    if (!needsNoRelease(op))
      return failure();
    if (auto arrive = dyn_cast<NVVM::ClusterArriveOp>(op);
        arrive && isa<LaunchOp>(op->getParentOp()))
      IRRewriter(op).replaceOpWithNewOp<NVVM::ClusterArriveRelaxedOp>(
          op, arrive.getAlignedAttr());
    return success();
  });
}
