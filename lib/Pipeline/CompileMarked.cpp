//===- CompileMarked.cpp - Compiling a part of a host's module ------------===//
//
//   func.func @f(%a: memref<...>) attributes {tile.compile} { linalg.matmul }
//
//   func.func @f(%a: memref<...>) { llvm.call @tilegemmInvoke(...) }
//   llvm.func internal @tilegemm_f(%call: !llvm.ptr)
//
// The pipeline runs on copies in a module of their own, so it cannot touch
// anything else of the host's.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToTile/NarrowTypes.h"
#include "Conversion/Symbols.h"
#include "Dialect/Tile/IR/Marks.h"
#include "Pipeline/Invocation.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "tilegemm/Pipeline/Pipeline.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// A host may have packed narrower elements in any way.
static bool hasWholeBytes(func::FuncOp func) {
  for (Type type : llvm::concat<const Type>(func.getArgumentTypes(),
                                            func.getResultTypes())) {
    if (isHeldInByte(getElementTypeOrSelf(type))) {
      emitError(func.getLoc(), "a marked function cannot take or return ")
          << type << "; pass its bytes as i8";
      return false;
    }
  }
  return true;
}

/// A module with copies of `marked`, and of the symbols that they lead to.
static OwningOpRef<ModuleOp> extract(ModuleOp host,
                                     ArrayRef<func::FuncOp> marked) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(host.getLoc());
  for (StringRef name :
       {TileDialect::kTargetAttrName, TileDialect::kVersionAttrName})
    if (Attribute value = host->getAttr(name))
      (*module)->setAttr(name, value);

  SymbolTable symbols(host);
  SetVector<Operation *> needed(marked.begin(), marked.end());
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *copy = needed[i]->clone();
    module->push_back(copy);
    // Private functions are inlined, and get no entry.
    if (auto func = dyn_cast<func::FuncOp>(copy))
      func.setVisibility(func->removeAttr(kCompileAttrName)
                             ? SymbolTable::Visibility::Public
                             : SymbolTable::Visibility::Private);
    if (auto uses = SymbolTable::getSymbolUses(copy))
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *symbol =
                symbols.lookup(use.getSymbolRef().getRootReference()))
          needed.insert(symbol);
  }
  return module;
}

static LogicalResult replaceBodies(ModuleOp host, ArrayRef<func::FuncOp> marked,
                                   ModuleOp code) {
  HostModule module(host);
  HostLinker linker(module.getSymbols());
  LLVM::LLVMFuncOp invoke = declareInvoke(linker, host.getContext());
  if (!invoke)
    return failure();
  FailureOr<HostLinker::Functions> entries = linker.link(code);
  if (failed(entries))
    return failure();
  for (func::FuncOp func : marked) {
    buildInvocation(module, func, invoke,
                    entries->at(getEntrySymbol(func.getName())));
    func->removeAttr(kCompileAttrName);
  }
  return success();
}

namespace {
class CompileMarkedPass
    : public PassWrapper<CompileMarkedPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CompileMarkedPass)

  CompileMarkedPass() = default;
  CompileMarkedPass(const CompileMarkedPass &other) : PassWrapper(other) {}
  CompileMarkedPass(const PipelineOptions &options, KernelFormat kernelFormat) {
    target = options.target;
    schedule = options.schedule;
    skip = options.skip;
    tf32 = options.tf32;
    tuning = options.tuning;
    batchInvariant = options.batchInvariant;
    fastAccumulation = options.fastAccumulation;
    format = kernelFormat;
  }

  StringRef getArgument() const override { return "gemm-compile-marked"; }
  StringRef getDescription() const override {
    return "Compile the functions that have 'tile.compile', and no others";
  }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<bufferization::BufferizationDialect>();
    buildPipeline().getDependentDialects(registry);
  }

  void runOnOperation() override {
    ModuleOp host = getOperation();
    auto marked = llvm::filter_to_vector(
        host.getOps<func::FuncOp>(),
        [](func::FuncOp func) { return func->hasAttr(kCompileAttrName); });
    if (marked.empty())
      return markAllAnalysesPreserved();

    if (!llvm::all_of(marked, hasWholeBytes))
      return signalPassFailure();

    // A pass may run a pipeline only on what is nested in its own op.
    OwningOpRef<ModuleOp> code = extract(host, marked);
    host.push_back(*code);
    OpPassManager passes = buildPipeline();
    LogicalResult compiled = runPipeline(passes, *code);
    (*code)->remove();
    if (failed(compiled) || failed(replaceBodies(host, marked, *code)))
      signalPassFailure();
  }

private:
  OpPassManager buildPipeline() const {
    OpPassManager passes(ModuleOp::getOperationName());
    buildGemmToNVVMPipeline(passes, {target,
                                     schedule,
                                     {skip.begin(), skip.end()},
                                     tf32,
                                     tuning,
                                     batchInvariant,
                                     fastAccumulation});
    passes.addPass(createSerializePass({format}));
    passes.addPass(createLowerHostCodePass());
    return passes;
  }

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
  Option<KernelFormat> format{
      *this, "format", llvm::cl::desc("The form of the kernels"),
      llvm::cl::init(KernelFormat::PTX),
      llvm::cl::values(
          clEnumValN(KernelFormat::PTX, "ptx", "PTX"),
          clEnumValN(KernelFormat::Cubin, "cubin", "Machine code from ptxas"),
          clEnumValN(KernelFormat::Simulator, "simulator",
                     "For the simulator"))};
};
} // namespace

std::unique_ptr<Pass>
tilegemm::createCompileMarkedPass(const PipelineOptions &options,
                                  KernelFormat format) {
  return std::make_unique<CompileMarkedPass>(options, format);
}
