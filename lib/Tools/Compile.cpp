//===- Compile.cpp - gemm-compile -----------------------------------------===//
//
// Takes a module at any level to the form that `--emit` names. The output file
// is replaced only by a complete result.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ThreadsToBinary/Backend.h"
#include "Export/LaunchInfo.h"
#include "Export/Object.h"
#include "Pipeline/Compiler.h"
#include "Pipeline/Input.h"
#include "Pipeline/Stages.h"
#include "Support/OutputFile.h"
#include "Tools/Tools.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;
namespace cl = llvm::cl;

namespace {
enum class Emit { Tile, NVVM, LLVM, PTX, Cubin, Object, LaunchInfo };

struct Flags {
  cl::OptionCategory category{"gemm-compile options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("<input file>"),
                             cl::init("-"), cl::cat(category)};
  cl::opt<std::string> output{"o", cl::desc("The output file"),
                              cl::value_desc("file"), cl::init("-"),
                              cl::cat(category)};
  cl::list<std::string> targets{
      "target",
      cl::desc("The GPU, such as sm_90a; by default the module's. An object "
               "may have several"),
      cl::CommaSeparated, cl::cat(category)};
  cl::opt<Emit> emit{
      "emit", cl::desc("What to write"), cl::init(Emit::PTX), cl::cat(category),
      cl::values(
          clEnumValN(Emit::Tile, "tile",
                     "The program on tiles, with its schedule"),
          clEnumValN(Emit::NVVM, "nvvm", "Host code, and kernels in NVVM ops"),
          clEnumValN(Emit::LLVM, "llvm", "The kernels as LLVM IR"),
          clEnumValN(Emit::PTX, "ptx", "The kernels as PTX (default)"),
          clEnumValN(Emit::Cubin, "cubin", "The kernels as machine code"),
          clEnumValN(Emit::Object, "object",
                     "Host code and kernels, to link with the runtime"),
          clEnumValN(Emit::LaunchInfo, "launch-info",
                     "How to launch the kernels, as JSON"))};
  cl::opt<std::string> header{"header",
                              cl::desc("Where to write an object's C header"),
                              cl::value_desc("file"), cl::cat(category)};
  cl::opt<KernelFormat> format{
      "format", cl::desc("The form of the kernels in an object"),
      cl::init(KernelFormat::Cubin), cl::cat(category),
      cl::values(
          clEnumValN(KernelFormat::Cubin, "cubin", "Machine code (default)"),
          clEnumValN(KernelFormat::PTX, "ptx",
                     "PTX, for the driver to compile"),
          clEnumValN(KernelFormat::Simulator, "simulator",
                     "For the simulator"))};
  cl::opt<std::string> schedule{
      "schedule", cl::desc("Schedule fields, such as 'stages = 3'"),
      cl::cat(category)};
  cl::list<std::string> skip{"skip", cl::desc("Optional passes to leave out"),
                             cl::CommaSeparated, cl::cat(category)};
  cl::opt<bool> tf32{"tf32",
                     cl::desc("Let f32 products round their operands to tf32"),
                     cl::cat(category)};
  cl::opt<bool> fastAccumulation{
      "fast-accumulation",
      cl::desc("Let fp8 products keep their sums in the tensor cores"),
      cl::cat(category)};
  cl::opt<std::string> tuning{"tuning",
                              cl::desc("A tuning database to consult"),
                              cl::value_desc("file"), cl::cat(category)};
  cl::opt<bool> batchInvariant{
      "batch-invariant", cl::desc("Give a row the same bits whatever M is"),
      cl::cat(category)};
  cl::opt<bool> explain{"explain",
                        cl::desc("Print each kernel's schedule and resources"),
                        cl::cat(category)};
};
} // namespace

static FailureOr<std::string> getKernels(ModuleOp module, Emit emit) {
  auto binaries = module.getOps<gpu::BinaryOp>();
  auto sources = module.getOps<gpu::GPUModuleOp>();
  if (binaries.empty() && sources.empty())
    return emitError(module.getLoc(), "there is no product to compile");
  if (emit == Emit::LLVM && binaries.empty() && llvm::hasSingleElement(sources))
    return runBackend(*sources.begin(), *getTarget(module),
                      BackendOutput::LLVM);

  if (emit != Emit::LLVM && llvm::hasSingleElement(binaries)) {
    auto object = cast<gpu::ObjectAttr>((*binaries.begin()).getObjects()[0]);
    if (object.getFormat() == (emit == Emit::PTX
                                   ? gpu::CompilationTarget::Assembly
                                   : gpu::CompilationTarget::Binary))
      return object.getObject().str();
  }
  return emitError(module.getLoc(),
                   "the input already holds kernels in another form");
}

static FailureOr<std::string>
compile(ModuleOp module, const CompileOptions &options, Emit emit) {
  if (emit == Emit::PTX || emit == Emit::Cubin || emit == Emit::LaunchInfo) {
    if (failed(compileKernels(module, options)))
      return failure();
    return emit == Emit::LaunchInfo ? emitLaunchInfo(module)
                                    : getKernels(module, emit);
  }

  // The resources are known only at the end, so an explanation needs all
  // passes.
  OwningOpRef<ModuleOp> copy = options.explain ? module.clone() : nullptr;
  if (copy && failed(compileKernels(*copy, options)))
    return failure();
  PassManager passes(module.getContext());
  (emit == Emit::Tile ? buildGemmToTilePipeline
                      : buildGemmToNVVMPipeline)(passes, options);
  if (failed(passes.run(module)))
    return failure();
  if (emit == Emit::LLVM)
    return getKernels(module, emit);
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os);
  return text;
}

static LogicalResult write(MLIRContext *context, StringRef path,
                           StringRef bytes) {
  if (llvm::Error error =
          writeOutputFile(path, [&](raw_ostream &os) { os << bytes; }))
    return emitError(UnknownLoc::get(context), toString(std::move(error)));
  return success();
}

/// What is wrong with these flags together, or null.
static const char *findConflict(const Flags &flags) {
  if (flags.emit == Emit::Object)
    return flags.header.getValue() == flags.output
               ? "--header and -o name the same file"
               : nullptr;
  if (flags.targets.size() > 1)
    return "only --emit=object takes several targets";
  if (flags.header.getNumOccurrences() || flags.format.getNumOccurrences())
    return "--header and --format need --emit=object";
  return nullptr;
}

static LogicalResult compileToFiles(ModuleOp module, const Flags &flags) {
  MLIRContext *context = module.getContext();
  CompileOptions options;
  options.schedule = flags.schedule;
  options.skip.assign(flags.skip.begin(), flags.skip.end());
  options.tf32 = flags.tf32;
  options.tuning = flags.tuning;
  options.batchInvariant = flags.batchInvariant;
  options.fastAccumulation = flags.fastAccumulation;
  if (flags.explain)
    options.explain = flags.output == "-" || flags.header == "-"
                          ? &llvm::errs()
                          : &llvm::outs();

  if (flags.emit == Emit::Object) {
    options.format = flags.format;
    std::vector<std::string> targets(flags.targets.begin(),
                                     flags.targets.end());
    FailureOr<ObjectFiles> files = emitObject(module, targets, options);
    if (failed(files) || failed(write(context, flags.output, files->object)))
      return failure();
    return flags.header.empty() ? success()
                                : write(context, flags.header, files->header);
  }

  if (!flags.targets.empty())
    options.target = flags.targets[0];
  options.format =
      flags.emit == Emit::Cubin ? KernelFormat::Cubin : KernelFormat::PTX;
  FailureOr<std::string> result = compile(module, options, flags.emit);
  return failed(result) ? failure() : write(context, flags.output, *result);
}

int tilegemm::compileMain(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Flags flags;
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles matrix products for NVIDIA GPUs\n");

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  if (const char *conflict = findConflict(flags)) {
    emitError(UnknownLoc::get(&context), conflict);
    return EXIT_FAILURE;
  }
  OwningOpRef<ModuleOp> module = parseInput(flags.input, sources, context);
  if (!module)
    return EXIT_FAILURE;

  return failed(compileToFiles(*module, flags)) ? EXIT_FAILURE : EXIT_SUCCESS;
}
