//===- DistributeThreads.cpp - From tiles to threads ----------------------===//
//
//   tile.write %y, %buffer : tensor<128x64xf16, #fragment>, !buffer
//
//   nvvm.stmatrix %address, %y0, %y1, %y2, %y3      and so on, for each thread
//
// What remains is `arith`, `scf`, `vector`, `nvgpu`, `nvvm` and `llvm`. The
// host gains the code for the pointers, strides and tensor maps that the kernel
// uses.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PassDetail.h"
#include "Conversion/TileToThreads/Preconditions.h"
#include "Conversion/TileToThreads/Prefetch.h"
#include "Conversion/TileToThreads/RelaxBarriers.h"
#include "Conversion/TileToThreads/ThreadBuilder.h"
#include "Target/Resources.h"

#include "mlir/Dialect/SCF/Transforms/Patterns.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_DISTRIBUTETHREADSPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static LogicalResult convertTiles(LaunchOp launch, const Target &gpu) {
  MLIRContext *context = launch.getContext();
  TypeConverter converter;
  converter.addConversion([](Type type) { return type; });
  converter.addConversion(
      [](RankedTensorType tile, SmallVectorImpl<Type> &types) {
        llvm::append_range(types, getRegisterTypes(tile));
        return success();
      });
  Type pointer = LLVM::LLVMPointerType::get(context, kSharedSpace);
  converter.addConversion([=](BufferType) { return pointer; });
  converter.addConversion([=](MBarriersType) { return pointer; });

  ConversionTarget target(*context);
  target.addIllegalDialect<TileDialect>();
  target.addLegalOp<LaunchOp, RoleOp, ElectOp, YieldOp, TensorMapOp,
                    SharedMemoryOp, AsMemRefOp, PinOp, MmaSyncOp, WgmmaOp,
                    StoreAsyncOp>();
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return converter.isLegal(op); });

  RewritePatternSet patterns(context);
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  ThreadPatterns threadPatterns(patterns, converter, gpu);
  populateElementwisePatterns(threadPatterns);
  populateGlobalMemoryPatterns(threadPatterns, launch);
  populateSharedMemoryPatterns(threadPatterns);
  populateCopyPatterns(threadPatterns);
  populateMmaPatterns(threadPatterns);
  populatePartialSumPatterns(threadPatterns);
  populateSyncPatterns(threadPatterns);
  populateUnpackPatterns(threadPatterns);
  return applyFullConversion(launch, target, std::move(patterns));
}

static void moveBody(Operation *from, ThreadBuilder &b) {
  b.getBlock()->getOperations().splice(
      b.getInsertionPoint(), from->getRegion(0).front().getOperations());
}

static void lowerElect(ElectOp elect) {
  ThreadBuilder b(elect, OpBuilder(elect));
  auto body = [&] { moveBody(elect, b); };
  // elect.sync picks the same thread each time. After any other choice, ptxas
  // puts each TMA copy in a loop over the warp's active threads. But it takes
  // registers, which kernels with their operands in them do not have.
  ScheduleAttr schedule = b.getLaunch().getScheduleAttr();
  if (schedule && schedule.getMma() == MmaKind::Wgmma)
    buildIf(b, b.getGroup(kWarpThreads).equals(0), [&] {
      buildIf(b, NVVM::ElectSyncOp::create(b, b.getI1Type(), Value()), body);
    });
  else
    buildIf(b, b.getThread().equals(0), body);
  elect.erase();
}

/// ptxas honours setmaxnreg only if the roles are the branches of one if/else.
static void lowerRoles(ArrayRef<RoleOp> roles) {
  ThreadBuilder b(roles.front(), OpBuilder(roles.front()));
  auto atLaunch = getRegistersAtLaunch(getThreadGroup(b.getLaunch()).count);
  Int warp = b.makeUniform(b.getThreadInBlock() / kWarpThreads);
  for (RoleOp role : roles) {
    scf::IfOp branch;
    if (role != roles.back()) {
      branch =
          scf::IfOp::create(b, warp < getThreadGroup(role).end() / kWarpThreads,
                            /*withElseRegion=*/true);
      b.setInsertionPoint(branch.thenYield());
    }
    if (std::optional<uint64_t> registers = role.getRegisters())
      NVVM::SetMaxRegisterOp::create(
          b, *registers,
          std::cmp_less(*registers, atLaunch)
              ? NVVM::SetMaxRegisterAction::decrease
              : NVVM::SetMaxRegisterAction::increase);
    moveBody(role, b);
    if (branch)
      b.setInsertionPoint(branch.elseYield());
  }
  for (RoleOp role : roles)
    role.erase();
}

static LogicalResult distribute(LaunchOp launch, const Target &target) {
  if (failed(verifyReadyForThreads(launch, target)) ||
      failed(convertTiles(launch, target)))
    return failure();
  prefetchMarkedLoads(launch);
  // These go last, since the patterns ask which role an op is in.
  launch.walk(lowerElect);
  while (!launch.getOps<RoleOp>().empty()) {
    SmallVector<RoleOp> adjacent = {*launch.getOps<RoleOp>().begin()};
    while (auto next =
               dyn_cast_if_present<RoleOp>(adjacent.back()->getNextNode()))
      adjacent.push_back(next);
    lowerRoles(adjacent);
  }
  relaxFirstClusterBarriers(launch);
  return success();
}

namespace {
struct DistributeThreadsPass
    : tile::impl::DistributeThreadsPassBase<DistributeThreadsPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    WalkResult result = getOperation().walk([&](LaunchOp launch) {
      return WalkResult(failure(failed(distribute(launch, *target))));
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
