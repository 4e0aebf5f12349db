//===- Compiler.cpp - From a file to host code with kernels ---------------===//

#include "Pipeline/Compiler.h"
#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/Symbols.h"
#include "Pipeline/Explain.h"
#include "Target/Target.h"
#include "Tuning/Database.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

std::string tilegemm::getTargetForGPU(int major, int minor) {
  int gpu = major * 10 + minor;
  for (const Target &target : llvm::reverse(getTargets()))
    if (target.computeCapability == gpu ||
        (target.computeCapability < gpu && !target.isArchitectureSpecific() &&
         // A later chip may have less shared memory than a flagship before it.
         (target.computeCapability / 10 == major ||
          target.sharedBytes <= getTargets().back().sharedBytes)))
      return target.name.str();
  return {};
}

bool tilegemm::cubinRunsOn(StringRef name, int major, int minor) {
  const Target *target = findTarget(name);
  if (!target || target->computeCapability / 10 != major)
    return false;
  return target->isArchitectureSpecific()
             ? target->computeCapability % 10 == minor
             : target->computeCapability % 10 <= minor;
}

std::string tilegemm::findTuning(StringRef gpu) {
  std::string path = getTuningPath(gpu);
  return llvm::sys::fs::exists(path) ? path : "";
}

void tilegemm::useTuningIfSound(StringRef path, PipelineOptions &options,
                                MLIRContext *context) {
  if (path.empty())
    return;
  if (llvm::Error error = TuningDatabase::read(path).takeError())
    emitWarning(UnknownLoc::get(context), toString(std::move(error)));
  else
    options.tuning = path;
}

static void noteLastTile(func::FuncOp func, const SymbolTable &symbols,
                         CompiledFunction &function) {
  func.walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      noteLastTile(symbols.lookup<func::FuncOp>(call.getCallee()), symbols,
                   function);
    auto dispatch = dyn_cast<DispatchOp>(op);
    ScheduleAttr schedule = dispatch ? dispatch.getScheduleAttr() : nullptr;
    if (schedule && schedule.getBlock()) {
      function.tileRows = schedule.getBlock()[0];
      function.tileColumns = schedule.getBlock()[1];
    }
  });
}

static CompiledFunction describe(func::FuncOp func,
                                 const SymbolTable &symbols) {
  CompiledFunction function;
  function.name = func.getName();
  function.symbol = getEntrySymbol(func.getName());
  for (unsigned index : llvm::seq(func.getNumArguments()))
    if (func.getArgAttr(index, TileDialect::kWrittenAttrName))
      function.writtenArguments.push_back(index);
  noteLastTile(func, symbols, function);
  return function;
}

LogicalResult tilegemm::compileKernels(ModuleOp module,
                                       const CompileOptions &options) {
  RemarkPrinter remarks(module.getContext(), options.explain);
  PassManager passes(module.getContext());
  buildGemmToNVVMPipeline(passes, options);
  passes.addPass(createSerializePass({options.format}));
  if (failed(passes.run(module)))
    return failure();
  if (options.explain)
    explain(module, *options.explain);
  return success();
}

FailureOr<std::vector<CompiledFunction>>
tilegemm::compileToHostCode(ModuleOp module, const CompileOptions &options) {
  if (failed(compileKernels(module, options)))
    return failure();
  std::vector<CompiledFunction> functions;
  SymbolTable symbols(module);
  for (auto func : module.getOps<func::FuncOp>())
    if (!func.isExternal() && !isSharedLaunch(func))
      functions.push_back(describe(func, symbols));

  PassManager passes(module.getContext());
  passes.addPass(createLowerHostCodePass());
  if (failed(passes.run(module)))
    return failure();
  return functions;
}
