//===- Jit.cpp - Host code in this process --------------------------------===//
//
// Symbols are handed over by address, so nothing depends on what the process
// happens to export.
//
//===----------------------------------------------------------------------===//

#include "Execution/Jit.h"

#include "Support/HostTarget.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Target/TargetMachine.h"

#include <dlfcn.h>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

static llvm::orc::SymbolMap toSymbolMap(ArrayRef<JitSymbol> symbols,
                                        llvm::orc::MangleAndInterner mangle) {
  llvm::orc::SymbolMap map;
  for (const JitSymbol &symbol : symbols)
    map[mangle(symbol.name)] = {
        llvm::orc::ExecutorAddr::fromPtr(symbol.address),
        llvm::JITSymbolFlags::Exported};
  return map;
}

static llvm::Expected<std::shared_ptr<ExecutionEngine>>
createEngine(ModuleOp module, ArrayRef<JitSymbol> symbols, bool optimize) {
  initializeHostTarget();

  // An entry is long, straight code that spends its time in the runtime, and on
  // such code the optimising back end is quadratic.
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  if (!optimize)
    host->setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  auto transformer = makeOptimizingTransformer(/*optLevel=*/1, /*sizeLevel=*/0,
                                               /*targetMachine=*/nullptr);
  ExecutionEngineOptions options;
  if (optimize)
    options.transformer = transformer;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (!engine)
    return engine.takeError();

  (*engine)->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
    return toSymbolMap(symbols, mangle);
  });
  return std::move(*engine);
}

llvm::Expected<JitFunction> exec::jitPacked(ModuleOp module, StringRef name,
                                            ArrayRef<JitSymbol> symbols) {
  auto engine = createEngine(module, symbols, /*optimize=*/true);
  if (!engine)
    return engine.takeError();
  auto function = (*engine)->lookupPacked(name);
  if (!function)
    return function.takeError();
  return JitFunction(*engine, reinterpret_cast<void *>(*function));
}

namespace {
struct HostCode {
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> data;
  std::shared_ptr<ExecutionEngine> engine;
};
} // namespace

/// Turns large globals into symbols. On their way through LLVM and an object
/// file, weights would be copied several times.
static void detachData(ModuleOp module, HostCode &code,
                       SmallVectorImpl<JitSymbol> &symbols) {
  constexpr size_t kLargeBytes = 4096;
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    StringRef bytes;
    Attribute value = global.getValueOrNull();
    if (auto string = dyn_cast_if_present<StringAttr>(value))
      bytes = string;
    if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value))
      bytes = {resource.getData().data(), resource.getData().size()};
    if (bytes.size() < kLargeBytes)
      continue;
    // Such a buffer is aligned to 16 bytes, as the globals are.
    code.data.push_back(llvm::MemoryBuffer::getMemBufferCopy(bytes));
    symbols.emplace_back(
        global.getSymName(),
        const_cast<char *>(code.data.back()->getBufferStart()));
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
  }
}

/// What LLVM calls to round to bf16, and libgcc 12 lacks. The result is in the
/// low bits of a float's register.
template <typename Float>
static float truncateToBF16(Float value) {
  APFloat rounded(value);
  bool isInexact = false;
  rounded.convert(APFloat::BFloat(), APFloat::rmNearestTiesToEven, &isInexact);
  return rounded.bitcastToAPInt().zext(32).bitsToFloat();
}

/// What an entry may call, beside the C library.
static SmallVector<JitSymbol> getEntrySymbols() {
#define TILEGEMM_SYMBOL(function) JitSymbol(#function, &(function))
  return {TILEGEMM_SYMBOL(tilegemmAbiBegin),
          TILEGEMM_SYMBOL(tilegemmAbiBindArgument),
          TILEGEMM_SYMBOL(tilegemmAbiBindResult),
          TILEGEMM_SYMBOL(tilegemmAbiReadScalar),
          TILEGEMM_SYMBOL(tilegemmAbiReadFlag),
          TILEGEMM_SYMBOL(tilegemmAbiGetConstant),
          TILEGEMM_SYMBOL(tilegemmAbiCountBytes),
          TILEGEMM_SYMBOL(tilegemmAbiTakeWorkspace),
          TILEGEMM_SYMBOL(tilegemmAbiBorrowWorkspace),
          TILEGEMM_SYMBOL(tilegemmAbiReturnWorkspace),
          TILEGEMM_SYMBOL(tilegemmAbiRequire),
          TILEGEMM_SYMBOL(tilegemmAbiRequireEqual),
          TILEGEMM_SYMBOL(tilegemmAbiRequireDisjoint),
          TILEGEMM_SYMBOL(tilegemmAbiEncodeTensorMap),
          TILEGEMM_SYMBOL(tilegemmAbiResidentClusters),
          TILEGEMM_SYMBOL(tilegemmAbiLaunch),
          {"__truncsfbf2", &truncateToBF16<float>},
          {"__truncdfbf2", &truncateToBF16<double>}};
#undef TILEGEMM_SYMBOL
}

llvm::Expected<JitFunction> exec::jitEntry(ModuleOp module, StringRef name) {
  SmallVector<JitSymbol> symbols = getEntrySymbols();
  auto code = std::make_shared<HostCode>();
  detachData(module, *code, symbols);
  auto engine = createEngine(module, symbols, /*optimize=*/false);
  if (!engine)
    return engine.takeError();
  llvm::Expected<void *> function = (*engine)->lookup(name);
  if (!function)
    return function.takeError();
  code->engine = *engine;
  return JitFunction(code, *function);
}

llvm::Expected<JitFunction> exec::linkEntry(StringRef object, StringRef name) {
  initializeHostTarget();
  // A host that is not C++ may have libm and libgcc only through this library.
  auto findSystemSymbols = [](llvm::orc::LLJIT &jit) {
    llvm::orc::JITDylib &system =
        jit.getExecutionSession().createBareJITDylib("system");
    Dl_info self;
    dladdr(reinterpret_cast<void *>(&linkEntry), &self);
    system.addGenerator(
        std::make_unique<llvm::orc::DynamicLibrarySearchGenerator>(
            llvm::sys::DynamicLibrary(
                dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD)),
            jit.getDataLayout().getGlobalPrefix()));
    return llvm::orc::JITDylibSP(&system);
  };
  std::shared_ptr<llvm::orc::LLJIT> jit;
  if (llvm::Error error =
          llvm::orc::LLJITBuilder()
              .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
              .setProcessSymbolsJITDylibSetup(findSystemSymbols)
              .create()
              .moveInto(jit))
    return error;
  if (llvm::Error error =
          jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(
              toSymbolMap(getEntrySymbols(),
                          {jit->getExecutionSession(), jit->getDataLayout()}))))
    return error;
  if (llvm::Error error =
          jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
    return error;
  llvm::Expected<llvm::orc::ExecutorAddr> entry = jit->lookup(name);
  if (!entry)
    return entry.takeError();
  return JitFunction(jit, entry->toPtr<void *>());
}
