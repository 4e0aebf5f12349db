//===- Run.cpp - gemm-run -------------------------------------------------===//
//
// Reads a function, compiles it for a GPU or the simulator, and hands it to a
// session to run, check and time. See docs/gemm-run.md.
//
//===----------------------------------------------------------------------===//

#include "Autotuner/Tuner.h"
#include "Execution/Errors.h"
#include "Execution/FunctionInfo.h"
#include "Execution/Jit.h"
#include "Execution/LoopCompiler.h"
#include "Execution/LoopReference.h"
#include "Execution/Npy.h"
#include "Execution/Problem.h"
#include "Execution/Scalars.h"
#include "Execution/Session.h"
#include "Execution/SizeSearch.h"
#include "Execution/Trace.h"
#include "Pipeline/Compiler.h"
#include "Pipeline/Input.h"
#include "Pipeline/Stages.h"
#include "Tools/RunInputs.h"
#include "Tools/RunOptions.h"
#include "Tools/Tools.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;
using llvm::Error;
using llvm::Expected;

namespace {

/// Stands for a failure that a diagnostic or a verdict has explained already.
Error alreadyReported() { return llvm::createStringError(""); }

/// The steps of one run, in order; each leaves its results in the members.
class Launcher {
public:
  Launcher(const RunOptions &options, const DialectRegistry &registry)
      : options(options), context(registry, MLIRContext::Threading::DISABLED) {
    context.printOpOnDiagnostic(false);
  }

  Error run() {
    Error error = take({&Launcher::checkFlags, &Launcher::readFunction,
                        &Launcher::readReference, &Launcher::readInputs,
                        &Launcher::openDevice, &Launcher::tune});
    if (error ||
        (options.tune && !options.check && !options.bench && outputs.empty()))
      return error;
    return take({&Launcher::compile, &Launcher::compileLoops,
                 &Launcher::placeArguments, &Launcher::countWork,
                 &Launcher::planMemory, &Launcher::prepareReference,
                 &Launcher::execute});
  }

private:
  Error take(std::initializer_list<Error (Launcher::*)()> steps) {
    for (auto step : steps)
      if (Error error = (this->*step)())
        return error;
    return Error::success();
  }

  Error checkFlags();
  Error readFunction();
  Error readReference();
  Error readInputs();
  Error openDevice();
  Error tune();
  Error compile();
  Error compileLoops();
  Error placeArguments();
  Error countWork();
  Error planMemory();
  Error prepareReference();
  Error execute();

  Error openSimulator(StringRef reason);
  CompileOptions getCompileOptions() const;
  OwningOpRef<ModuleOp> cloneFunction() const;
  Error compileCandidate(const CompileOptions &compileOptions);
  Error writeOutputs(const Session &session) const;

  const RunOptions &options;
  raw_ostream &os = llvm::outs();
  MLIRContext context;
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics{sources, &context};

  std::optional<exec::Problem> problem;
  OwningOpRef<ModuleOp> module, referenceModule;
  func::FuncOp function;
  /// The function that says what is right: the same, or that of --reference.
  func::FuncOp specification;
  Signature signature;
  /// The specification for the CPU, if it is needed.
  std::optional<LoopProgram> loops;
  RunInputs inputs;
  std::vector<TensorSpec> outputs;
  std::vector<Placement> arguments;
  /// The tensor that each --output stands for.
  std::vector<size_t> outputTensors;

  bool isSimulated = false, allCompiled = true;
  /// Why there is no GPU, in brackets.
  std::string fallbackCause;
  sim::Statistics statistics;
  std::unique_ptr<TileGemmDevice, decltype(&tilegemmCloseDevice)> device{
      nullptr, &tilegemmCloseDevice};
  std::vector<JitFunction> hostCode;
  SessionSetup setup;
};

} // namespace

//===----------------------------------------------------------------------===//
// What to run
//===----------------------------------------------------------------------===//

Error Launcher::checkFlags() {
  if (Error error = options.validate())
    return error;
  for (const std::string &text : options.outputs) {
    if (Error error = parseTensorSpec(text).moveInto(outputs.emplace_back()))
      return makeError("--output: {0}", toString(std::move(error)));
    if (outputs.back().shape || outputs.back().strides)
      return makeError("--output takes a .npy file and an offset, not '{0}'",
                       text);
    if (!outputs.back().path.empty() && options.schedules.size() > 1)
      return makeError("--output can write the result of only one --schedule");
  }
  return Error::success();
}

Error Launcher::readFunction() {
  if (options.shape.getNumOccurrences() == 0) {
    module = parseInput(options.file, sources, context);
  } else {
    if (Error error =
            generateProblem({options.shape, options.dtype, options.outDtype,
                             options.layout, options.dynamic})
                .moveInto(problem))
      return error;
    sources.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(problem->source, "--shape"), {});
    module = parseSourceFile<ModuleOp>(sources, &context);
  }
  if (!module)
    return alreadyReported();
  if (Error error = findFunction(*module, options.function).moveInto(function))
    return error;
  FailureOr<Signature> types = getSignature(function);
  if (failed(types))
    return alreadyReported();
  signature = *types;
  setup.shortcuts = {options.tf32 || (problem && problem->tf32),
                     options.fastAccumulation};
  return Error::success();
}

Error Launcher::readReference() {
  specification = function;
  if (!options.reference.empty()) {
    // Diagnostics find the file again by its name.
    llvm::SourceMgr referenceSources;
    referenceModule = parseInput(options.reference, referenceSources, context);
    if (!referenceModule)
      return alreadyReported();
    bool hasSameName = referenceModule->lookupSymbol(function.getName());
    if (Error error = findFunction(*referenceModule,
                                   hasSameName ? function.getName() : "")
                          .moveInto(specification))
      return makeError(
          "--reference must have one function, or one named '{0}': {1}",
          function.getName(), toString(std::move(error)));
    FailureOr<Signature> types = getSignature(specification);
    if (failed(types))
      return alreadyReported();
    if (*types != signature)
      return makeError("the reference has type {0}, but the function has {1}",
                       specification.getFunctionType(),
                       function.getFunctionType());
  }
  if (options.check && isLowered(specification))
    return makeError("'{0}' is lowered too far to run on a CPU; name a linalg "
                     "function to check against with --reference",
                     specification.getName());
  setup.form = matchMatmul(specification);
  return Error::success();
}

Error Launcher::readInputs() {
  if (options.inputs.size() > signature.arguments.size())
    return makeError(
        "'{0}' takes {1} arguments, but there are {2} --input flags",
        function.getName(), signature.arguments.size(), options.inputs.size());
  std::vector<exec::TensorType> types = signature.arguments;
  // --dynamic changes how the problem is compiled, and not its sizes.
  if (problem)
    for (auto [type, shape] : llvm::zip_equal(types, problem->operandShapes))
      type = {type.element, shape};
  if (Error error =
          RunInputs::read(types, options.inputs, options.seed).moveInto(inputs))
    return error;
  setup.givenInputs = inputs.takeContents();
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Where to run it
//===----------------------------------------------------------------------===//

Error Launcher::openSimulator(StringRef reason) {
  std::string cause = reason.empty() ? "" : (" (" + reason + ")").str();
  if (options.bench)
    return makeError("--bench needs a GPU{0}; the simulator reports no speed",
                     cause);
  if (options.tune && options.device != DeviceChoice::Simulator)
    return makeError("--tune needs a GPU{0}; with --device=sim it only checks "
                     "the candidates",
                     cause);
  fallbackCause = cause;
  isSimulated = true;
  device.reset(sim::createDevice({.multiprocessors = options.simMultiprocessors,
                                  .seed = options.seed,
                                  .timing = options.simTiming},
                                 &statistics));
  os << "device: simulator" << cause << "\n";
  return Error::success();
}

Error Launcher::openDevice() {
  if (options.device == DeviceChoice::Simulator)
    return openSimulator("");
  TileGemmDevice *gpu;
  TileGemmStatus status = tilegemmOpenCudaDevice(TILEGEMM_CURRENT_DEVICE, &gpu);
  if (status == TILEGEMM_NO_DEVICE && options.device == DeviceChoice::Auto)
    return openSimulator(tilegemmGetLastError());
  if (status)
    return toError(status);
  device.reset(gpu);
  const TileGemmDeviceInfo *info = tilegemmGetDeviceInfo(gpu);
  if (getTargetForGPU(info->major, info->minor).empty())
    return makeError("{0} has compute capability {1}.{2}, which is too old",
                     StringRef(info->name), info->major, info->minor);
  os << llvm::formatv("device: {0} (compute capability {1}.{2})\n",
                      StringRef(info->name), info->major, info->minor);
  return Error::success();
}

CompileOptions Launcher::getCompileOptions() const {
  const TileGemmDeviceInfo *gpu = tilegemmGetDeviceInfo(device.get());
  CompileOptions result;
  result.target = options.target;
  auto declared = module.get()->getAttrOfType<StringAttr>("tile.target");
  if (result.target.empty() && declared)
    result.target = declared.str();
  if (result.target.empty())
    result.target =
        isSimulated ? "sm_90a" : getTargetForGPU(gpu->major, gpu->minor);

  if (isSimulated)
    result.format = KernelFormat::Simulator;
  else if (!cubinRunsOn(result.target, gpu->major, gpu->minor) ||
           findPtxas().empty())
    result.format = KernelFormat::PTX;
  result.skip.assign(options.skip.begin(), options.skip.end());
  result.tf32 = setup.shortcuts.tf32;
  result.fastAccumulation = setup.shortcuts.fastAccumulation;
  result.tuning = options.tuning;
  result.batchInvariant = options.batchInvariant;
  result.explain = options.explain ? &os : nullptr;
  return result;
}

/// Another function of the file must not cost time, or fail.
OwningOpRef<ModuleOp> Launcher::cloneFunction() const {
  OwningOpRef<ModuleOp> copy = module.get().clone();
  StringRef name = func::FuncOp(function).getName();
  for (auto other : llvm::make_early_inc_range(copy->getOps<func::FuncOp>()))
    if (other.getName() != name && other.symbolKnownUseEmpty(*copy))
      other.erase();
  return copy;
}

Error Launcher::tune() {
  if (!options.tune)
    return Error::success();
  std::vector<Placement> given;
  if (Error error = inputs.placeAll().moveInto(given))
    return error;
  OwningOpRef<ModuleOp> copy = cloneFunction();
  PassManager passes(&context);
  buildGemmToProblemPipeline(passes, getCompileOptions());
  if (failed(passes.run(*copy)))
    return alreadyReported();
  FailureOr<std::vector<autotune::Task>> tasks = autotune::findTasks(
      copy->lookupSymbol<func::FuncOp>(function.getName()), given, os);
  if (failed(tasks))
    return alreadyReported();
  bool showsProgress = options.progress == cl::BOU_UNSET
                           ? llvm::errs().is_displayed()
                           : options.progress == cl::BOU_TRUE;
  return autotune::tune(*tasks,
                        {.device = device.get(),
                         .path = options.tuning,
                         .seconds = options.tuneSeconds,
                         .explains = options.explain,
                         .progress = showsProgress ? &llvm::errs() : nullptr},
                        os);
}

Error Launcher::compileCandidate(const CompileOptions &compileOptions) {
  OwningOpRef<ModuleOp> copy = cloneFunction();
  auto functions = compileToHostCode(*copy, compileOptions);
  if (failed(functions))
    return alreadyReported();
  auto compiled = llvm::find_if(*functions, [&](const CompiledFunction &entry) {
    return entry.name == function.getName();
  });
  if (compiled == functions->end())
    return makeError("'{0}' has nothing to compile", function.getName());

  if (Error error =
          jitEntry(*copy, compiled->symbol).moveInto(hostCode.emplace_back()))
    return error;
  setup.candidates.push_back(
      {compileOptions.schedule,
       reinterpret_cast<TileGemmEntry>(hostCode.back().get()),
       {compiled->tileRows, compiled->tileColumns}});
  outputTensors.clear();
  for (size_t result = 0; result < signature.results.size(); ++result)
    outputTensors.push_back(signature.arguments.size() + result);
  llvm::append_range(outputTensors, compiled->writtenArguments);
  return Error::success();
}

Error Launcher::compile() {
  CompileOptions compileOptions = getCompileOptions();
  // The tuner may have had nothing to store.
  if (options.tune && !llvm::sys::fs::exists(options.tuning))
    compileOptions.tuning.clear();
  if (options.tuning.empty())
    useTuningIfSound(findTuning(tilegemmGetDeviceInfo(device.get())->name),
                     compileOptions, &context);
  os << "target: " << compileOptions.target << "\n";
  os.flush();
  if (options.schedules.size() <= 1) {
    compileOptions.schedule =
        options.schedules.empty() ? "" : options.schedules[0];
    return compileCandidate(compileOptions);
  }
  // One illegal schedule fails the run, but does not stop the others.
  for (const std::string &schedule : options.schedules) {
    compileOptions.schedule = schedule;
    if (Error error = compileCandidate(compileOptions)) {
      os << "skipped: schedule=\"" << schedule << "\" "
         << toString(std::move(error)) << "\n";
      allCompiled = false;
    }
  }
  return setup.candidates.empty() ? alreadyReported() : Error::success();
}

//===----------------------------------------------------------------------===//
// What to run it on
//===----------------------------------------------------------------------===//

/// This follows the compiler, whose errors say more about a bad function.
Error Launcher::compileLoops() {
  bool hasDynamicSizes = llvm::any_of(signature.arguments, [](auto &type) {
    return llvm::is_contained(type.shape, TILEGEMM_DYNAMIC);
  });
  // Only a call tells how much work there is in callees, or at dynamic sizes.
  bool needsCount = options.bench &&
                    (hasDynamicSizes ||
                     !llvm::hasSingleElement(module->getOps<func::FuncOp>()));
  if (isLowered(specification) ||
      !(inputs.hasOpenSizes() ||
        (!setup.form && (options.check || needsCount))))
    return Error::success();
  return compileLoopProgram(specification).moveInto(loops);
}

Error Launcher::placeArguments() {
  Expected<std::vector<Placement>> placed =
      loops && inputs.hasOpenSizes() ? chooseSizes(*loops, inputs.getSpecs())
                                     : inputs.placeAll();
  if (Error error = std::move(placed).moveInto(arguments))
    return error;
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (argument.scalar || inputs.isOpen(index))
      os << "input: argument " << index << ": "
         << (argument.scalar ? formatScalar(argument)
                             : formatShape(argument.shape))
         << "\n";
  os.flush();
  return Error::success();
}

Error Launcher::countWork() {
  setup.multiplyAdds = estimateMultiplyAdds(specification, arguments);
  if (loops) {
    Trace trace;
    trace.record(*loops, arguments);
    if (!trace.stop)
      setup.multiplyAdds = trace.multiplyAdds;
  }
  if (isSimulated && setup.multiplyAdds > sim::kMaxMultiplyAdds)
    return makeError(
        "the problem has {0} multiply-adds, but the simulator's limit "
        "is {1}; it needs a GPU{2}",
        setup.multiplyAdds, sim::kMaxMultiplyAdds, fallbackCause);
  return Error::success();
}

Error Launcher::planMemory() {
  if (outputs.size() > outputTensors.size())
    return makeError("'{0}' has {1} outputs, but there are {2} --output flags",
                     function.getName(), outputTensors.size(), outputs.size());
  Shape resultOffsets(signature.results.size(), 0);
  for (auto [index, output] : llvm::enumerate(outputs)) {
    if (index < resultOffsets.size())
      resultOffsets[index] = output.offset.value_or(0);
    else if (output.offset)
      return makeError("argument {0} is written in place; give its offset with "
                       "--input",
                       outputTensors[index]);
  }

  for (const Candidate &candidate : setup.candidates) {
    size_t workspaceBytes = setup.plan.workspaceBytes;
    if (Error error =
            planCall(candidate.entry, device.get(), arguments, resultOffsets)
                .moveInto(setup.plan))
      return error;
    setup.plan.workspaceBytes =
        std::max(setup.plan.workspaceBytes, workspaceBytes);
  }
  // A reference holds each element once more.
  return setup.plan.checkHostMemory(options.check ? sizeof(double) : 0);
}

//===----------------------------------------------------------------------===//
// Running it
//===----------------------------------------------------------------------===//

Error Launcher::prepareReference() {
  if (!options.check)
    return Error::success();
  if (setup.form)
    setup.createReference = [form = *setup.form](const ReferenceInputs &data) {
      return createMatmulReference(form, data);
    };
  else
    setup.createReference = [this](const ReferenceInputs &data) {
      return createLoopReference(*loops, data);
    };
  return Error::success();
}

Error Launcher::writeOutputs(const Session &session) const {
  for (auto [output, tensor] : llvm::zip_first(outputs, outputTensors)) {
    if (output.path.empty())
      continue;
    Expected<HostTensor> result = session.load(tensor);
    if (!result)
      return result.takeError();
    if (Error error = writeNpy(output.path, *result))
      return error;
  }
  return Error::success();
}

Error Launcher::execute() {
  SmallVector<DataKind> runs = {options.data};
  bool hasFiles = llvm::any_of(
      setup.givenInputs, [](const auto &given) { return given.has_value(); });
  if (options.check && !hasFiles && options.data.getNumOccurrences() == 0)
    runs = {DataKind::Integers, DataKind::Normal};

  setup.device = device.get();
  setup.seed = options.seed;
  Session session(std::move(setup), os);
  for (DataKind data : runs)
    if (Error error = session.run(data))
      return error;
  if (Error error = writeOutputs(session))
    return error;
  if (isSimulated)
    os << llvm::formatv(
        "sim: launches={0} shared_accesses={1} bank_conflicts={2}\n",
        statistics.launches, statistics.sharedAccesses,
        statistics.bankConflicts);
  if (options.bench)
    if (Error error =
            session.bench({.rounds = options.benchRounds,
                           .turnSeconds = 1e-3 * options.benchMilliseconds,
                           .seed = options.seed}))
      return error;

  int failures = session.getNumFailures(), trials = session.getNumChecks();
  if (options.check)
    os << llvm::formatv("check: {0} trials={1} wrong={2}\n",
                        failures ? "FAILED" : "passed", trials, failures);
  return failures || !allCompiled ? alreadyReported() : Error::success();
}

int tilegemm::runMain(int argc, char **argv) {
  llvm::InitLLVM initLLVM(argc, argv);
  RunOptions options;
  cl::HideUnrelatedOptions({&options.problemFlags, &options.dataFlags,
                            &options.compilerFlags, &options.runFlags});
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles, runs, checks and times a function\n");

  DialectRegistry registry;
  registerDialects(registry);
  Error error = Launcher(options, registry).run();
  if (!error)
    return EXIT_SUCCESS;
  llvm::outs().flush();
  if (std::string message = toString(std::move(error)); !message.empty())
    llvm::WithColor::error(llvm::errs(), "gemm-run") << message << "\n";
  return EXIT_FAILURE;
}
