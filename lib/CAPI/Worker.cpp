//===- Worker.cpp - The process that compiles for the C API ---------------===//
//
// Takes a request as its arguments and a module on standard input. Writes a
// record to standard output, and diagnostics to standard error.
//
//===----------------------------------------------------------------------===//

#include "CAPI/Request.h"
#include "Conversion/ThreadsToBinary/Backend.h"
#include "Execution/FunctionInfo.h"
#include "Pipeline/Compiler.h"
#include "Pipeline/HostObject.h"
#include "Pipeline/Input.h"
#include "Tools/Tools.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::capi;

/// Finds the function, and removes those that it does not need.
static func::FuncOp isolateFunction(ModuleOp module, StringRef name) {
  SmallVector<func::FuncOp> functions;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      functions.push_back(function);
  if (name.empty() && functions.size() > 1) {
    InFlightDiagnostic error = emitError(
        module.getLoc(), "the module has several functions; set the option "
                         "'function' to one of ");
    llvm::interleaveComma(functions, error,
                          [&](func::FuncOp func) { error << func.getName(); });
    return nullptr;
  }
  llvm::Expected<func::FuncOp> chosen = exec::findFunction(module, name);
  if (!chosen) {
    emitError(module.getLoc(), toString(chosen.takeError()));
    return nullptr;
  }
  for (func::FuncOp function : functions)
    if (function != *chosen && function.symbolKnownUseEmpty(module))
      function.erase();
  return *chosen;
}

static FailureOr<CompileOptions> getOptions(const Request &request,
                                            ModuleOp module) {
  CompileOptions options;
  options.schedule = request.schedule;
  options.tf32 = request.tf32 == "true";
  options.batchInvariant = request.batchInvariant == "true";
  options.fastAccumulation = request.fastAccumulation == "true";
  options.tuning = request.tuning;
  useTuningIfSound(request.ownTuning, options, module.getContext());

  int gpu = 0;
  bool isGpu = llvm::to_integer(request.device, gpu);
  auto declared =
      module->getAttrOfType<StringAttr>(tile::TileDialect::kTargetAttrName);
  options.target = !request.target.empty() ? request.target
                   : declared              ? declared.str()
                   : isGpu                 ? getTargetForGPU(gpu / 10, gpu % 10)
                                           : "sm_90a";
  if (isGpu && options.target.empty())
    return emitError(UnknownLoc::get(module.getContext()))
           << "the GPU has compute capability " << gpu / 10 << "." << gpu % 10
           << ", which is too old";

  if (request.device == kSimulator)
    options.format = KernelFormat::Simulator;
  else if (findPtxas().empty() ||
           (isGpu && !cubinRunsOn(options.target, gpu / 10, gpu % 10)))
    options.format = KernelFormat::PTX;
  return options;
}

//===----------------------------------------------------------------------===//
// Programs
//===----------------------------------------------------------------------===//

static std::string encodeSignature(const exec::Signature &signature,
                                   ArrayRef<unsigned> written) {
  std::string bytes;
  for (auto [index, type] : llvm::enumerate(signature.arguments)) {
    Role role = type.scalar == exec::ScalarKind::Flag ? kFlag
                : type.scalar                         ? kScalar
                : llvm::is_contained(written, index)  ? kWrittenTensor
                                                      : kReadTensor;
    bytes += {char(type.element), role};
  }
  for (const exec::TensorType &type : signature.results)
    bytes += {char(type.element), kResult};
  return bytes;
}

static FailureOr<Record> makeProgram(ModuleOp module, func::FuncOp function,
                                     const CompileOptions &options) {
  std::string name = function.getName().str();
  FailureOr<exec::Signature> signature = exec::getSignature(function);
  if (failed(signature))
    return failure();
  auto functions = compileToHostCode(module, options);
  if (failed(functions))
    return failure();
  auto compiled = std::ranges::find(*functions, name, &CompiledFunction::name);
  assert(compiled != functions->end() && "a public function was dropped");
  FailureOr<std::string> object = emitHostObject(module);
  if (failed(object))
    return failure();
  return Record{*object, compiled->symbol,
                encodeSignature(*signature, compiled->writtenArguments)};
}

//===----------------------------------------------------------------------===//
// Texts
//===----------------------------------------------------------------------===//

namespace {
/// Prints the module as the pass of this name finds it.
struct Snapshot : PassInstrumentation {
  Snapshot(StringRef passName, std::string &text)
      : passName(passName), os(text) {}
  void runBeforePass(Pass *pass, Operation *op) override {
    if (pass->getArgument() == passName)
      op->print(os);
  }
  StringRef passName;
  llvm::raw_string_ostream os;
};
} // namespace

static FailureOr<Record> makeText(ModuleOp module, StringRef name,
                                  const CompileOptions &options) {
  StringRef nextPass = llvm::StringSwitch<StringRef>(name)
                           .Case("problem", "tile-create-loops")
                           .Case("tile", "tile-prepare-operands")
                           .Case("pipeline", "tile-lower-rings")
                           .Case("thread", "tile-outline-kernels")
                           .Default("");
  std::string text;
  PassManager passes(module.getContext());
  buildGemmToNVVMPipeline(passes, options);
  if (!nextPass.empty())
    passes.addInstrumentation(std::make_unique<Snapshot>(nextPass, text));
  if (failed(passes.run(module)))
    return failure();
  if (name == "nvvm")
    llvm::raw_string_ostream(text) << module;
  if (name != "llvm" && name != "ptx")
    return Record{text};

  if (!module.getOps<gpu::BinaryOp>().empty())
    return emitError(module.getLoc(), "the kernels were already serialised");
  for (auto kernels : module.getOps<gpu::GPUModuleOp>()) {
    FailureOr<std::string> code = tile::runBackend(
        kernels, *getTarget(module),
        name == "ptx" ? tile::BackendOutput::PTX : tile::BackendOutput::LLVM);
    if (failed(code))
      return failure();
    text += *code;
  }
  return Record{text};
}

int tilegemm::workerMain(int argc, char **argv) {
  std::optional<Request> request = Request::fromRecord({argv + 1, argv + argc});
  if (!request) {
    llvm::errs() << "this program is for libtilegemm.so of the same version; "
                    "use gemm-compile\n";
    return EXIT_FAILURE;
  }

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  OwningOpRef<ModuleOp> module = parseInput("-", sources, context);
  func::FuncOp function =
      module ? isolateFunction(*module, request->function) : nullptr;
  if (!function)
    return EXIT_FAILURE;
  FailureOr<CompileOptions> options = getOptions(*request, *module);
  if (failed(options))
    return EXIT_FAILURE;

  FailureOr<Record> reply = request->product == kObjectProduct
                                ? makeProgram(*module, function, *options)
                                : makeText(*module, request->product, *options);
  if (failed(reply))
    return EXIT_FAILURE;
  reply->emplace(reply->begin(), getBuildId());
  llvm::outs() << encodeRecord(*reply);
  return EXIT_SUCCESS;
}
