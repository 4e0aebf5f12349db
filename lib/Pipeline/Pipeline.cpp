//===- Pipeline.cpp - The order of the passes -----------------------------===//

#include "Pipeline/Stages.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "tilegemm/Conversion/Passes.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr StringLiteral kOptionalPasses[] = {
    "tile-simplify-broadcasts", "tile-multicast",     "tile-subtile-epilogue",
    "tile-stage-stores",        "tile-merge-mma",     "tile-fit-swizzles",
    "tile-specialize-warps",    "tile-hoist-loads",   "tile-pipeline-loops",
    "tile-overlap-mma",         "tile-hint-eviction", "tile-form-teams",
    "tile-defer-stores",        "tile-split-launch",  "tile-start-early",
    "tile-subtile-products"};

namespace {
/// Stands where a pipeline could not be built, since a builder cannot fail.
struct RefusePass : PassWrapper<RefusePass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RefusePass)

  explicit RefusePass(std::string reason) : reason(std::move(reason)) {}
  void runOnOperation() override {
    emitError(getOperation().getLoc(), reason);
    signalPassFailure();
  }
  std::string reason;
};

struct PipelineFlags : PassPipelineOptions<PipelineFlags> {
  Option<std::string> target{*this, "target",
                             llvm::cl::desc("The GPU, such as sm_90a")};
  Option<std::string> schedule{
      *this, "schedule",
      llvm::cl::desc("Schedule fields, such as 'stages = 3'")};
  ListOption<std::string> skip{*this, "skip",
                               llvm::cl::desc("Optional passes to leave out")};
  Option<bool> tf32{
      *this, "tf32",
      llvm::cl::desc("Let f32 products round their operands to tf32")};
  Option<std::string> tuning{*this, "tuning",
                             llvm::cl::desc("The file of a tuning database")};
  Option<bool> batchInvariant{
      *this, "batch-invariant",
      llvm::cl::desc("Give a row the same bits whatever M is")};
  Option<bool> fastAccumulation{
      *this, "fast-accumulation",
      llvm::cl::desc("Let fp8 products keep their sums in the tensor cores")};

  PipelineOptions get() const {
    return {target,
            schedule,
            {skip.begin(), skip.end()},
            tf32,
            tuning,
            batchInvariant,
            fastAccumulation};
  }
};
} // namespace

static void addCleanUp(OpPassManager &passes) {
  // Merging blocks has nothing to find in structured code, and is slow on the
  // long kernels.
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  passes.addPass(createCanonicalizerPass(config));
  passes.addPass(createCSEPass());
}

void tilegemm::buildGemmToProblemPipeline(OpPassManager &passes,
                                          const PipelineOptions &options) {
  for (const std::string &name : options.skip)
    if (!llvm::is_contained(kOptionalPasses, name))
      passes.addPass(std::make_unique<RefusePass>(
          "cannot skip '" + name + "'; the optional passes are " +
          llvm::join(std::begin(kOptionalPasses), std::end(kOptionalPasses),
                     ", ")));

  passes.addPass(createRaiseLinalgPass());
  passes.addPass(createVerifyHostCodePass());
  passes.addPass(createFitToTargetPass(
      {options.target, options.tf32, options.fastAccumulation}));
}

void tilegemm::buildGemmToTilePipeline(OpPassManager &passes,
                                       const PipelineOptions &options) {
  buildGemmToProblemPipeline(passes, options);
  passes.addPass(createSelectSchedulePass(
      {options.schedule, options.tuning, options.batchInvariant}));
  passes.addPass(createCreateLoopsPass());
  passes.addPass(createCSEPass());
}

void tilegemm::buildGemmToNVVMPipeline(OpPassManager &passes,
                                       const PipelineOptions &options) {
  auto addOptional = [&](std::unique_ptr<Pass> pass) {
    assert(llvm::is_contained(kOptionalPasses, pass->getArgument()));
    if (!llvm::is_contained(options.skip, pass->getArgument()))
      passes.addPass(std::move(pass));
  };

  buildGemmToTilePipeline(passes, options);
  passes.addPass(createPrepareOperandsPass());
  addOptional(createSplitLaunchPass());
  passes.addPass(createShareLaunchesPass());
  addOptional(createSimplifyBroadcastsPass());
  passes.addPass(createDistributeWorkPass());
  passes.addPass(createCSEPass());
  passes.addPass(createPromoteToSharedPass());
  addOptional(createMulticastPass());
  passes.addPass(createAssignLayoutsPass());
  passes.addPass(createScatterJoinsPass());
  addOptional(createSubtileEpiloguePass());
  addOptional(createStageStoresPass());

  passes.addPass(createLowerConversionsPass());
  passes.addPass(createLoadFragmentsPass());
  addOptional(createMergeMmaPass());
  addOptional(createFitSwizzlesPass());
  passes.addPass(createFormRingsPass());
  addOptional(createHintEvictionPass());
  addOptional(createSpecializeWarpsPass());
  addOptional(createFormTeamsPass());
  passes.addPass(createLowerJoinsPass());
  addOptional(createHoistLoadsPass());
  addOptional(createPipelineLoopsPass());
  addOptional(createOverlapMmaPass());
  addOptional(createSubtileProductsPass());
  addOptional(createDeferStoresPass());
  // Not sooner: it would unroll a loop of one iteration before it had a ring.
  addCleanUp(passes);
  passes.addPass(createLowerRingsPass());
  passes.addPass(createAllocateSharedPass());

  passes.addPass(createExpandMathPass());
  passes.addPass(createExpandFp8Pass());
  passes.addPass(createDistributeThreadsPass());
  addCleanUp(passes);
  addOptional(createStartEarlyPass());
  passes.addPass(createOutlineKernelsPass());
  passes.addPass(createConvertToNVVMPass());
}

void tilegemm::buildGemmToPTXPipeline(OpPassManager &passes,
                                      const PipelineOptions &options) {
  buildGemmToNVVMPipeline(passes, options);
  passes.addPass(createSerializePass({KernelFormat::PTX}));
}

void tilegemm::registerPasses() {
  registerTileTransformsPasses();
  registerTileConversionPasses();
  registerPass([] { return createCompileMarkedPass({}); });
  PassPipelineRegistration<PipelineFlags>(
      "gemm-to-nvvm",
      "Compile products to kernels in the LLVM and NVVM dialects",
      [](OpPassManager &passes, const PipelineFlags &flags) {
        buildGemmToNVVMPipeline(passes, flags.get());
      });
  PassPipelineRegistration<PipelineFlags>(
      "gemm-to-ptx", "Compile products to PTX in a gpu.binary",
      [](OpPassManager &passes, const PipelineFlags &flags) {
        buildGemmToPTXPipeline(passes, flags.get());
      });
}
