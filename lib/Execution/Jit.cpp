//===- Jit.cpp - Host code in this process --------------------------------===//
//
// Symbols are handed over by address, so nothing depends on what the process
// happens to export.
//
//===----------------------------------------------------------------------===//

#include "Execution/Jit.h"

#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

static llvm::Expected<std::shared_ptr<ExecutionEngine>>
createEngine(ModuleOp module, ArrayRef<JitSymbol> symbols, bool optimize) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();

  auto transformer = makeOptimizingTransformer(/*optLevel=*/1, /*sizeLevel=*/0,
                                               /*targetMachine=*/nullptr);
  ExecutionEngineOptions options;
  if (optimize)
    options.transformer = transformer;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options);
  if (!engine)
    return engine.takeError();

  (*engine)->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap map;
    for (const JitSymbol &symbol : symbols)
      map[mangle(symbol.name)] = {
          llvm::orc::ExecutorAddr::fromPtr(symbol.address),
          llvm::JITSymbolFlags::Exported};
    return map;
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

llvm::Expected<JitFunction> exec::jitEntry(ModuleOp module, StringRef name) {
#define TILEGEMM_SYMBOL(function) JitSymbol(#function, &(function))
  JitSymbol abi[] = {TILEGEMM_SYMBOL(tilegemmAbiBegin),
                     TILEGEMM_SYMBOL(tilegemmAbiBindArgument),
                     TILEGEMM_SYMBOL(tilegemmAbiBindResult),
                     TILEGEMM_SYMBOL(tilegemmAbiTakeWorkspace),
                     TILEGEMM_SYMBOL(tilegemmAbiRequire),
                     TILEGEMM_SYMBOL(tilegemmAbiRequireEqual),
                     TILEGEMM_SYMBOL(tilegemmAbiRequireDisjoint),
                     TILEGEMM_SYMBOL(tilegemmAbiEncodeTensorMap),
                     TILEGEMM_SYMBOL(tilegemmAbiResidentClusters),
                     TILEGEMM_SYMBOL(tilegemmAbiLaunch)};
#undef TILEGEMM_SYMBOL
  auto engine = createEngine(module, abi, /*optimize=*/false);
  if (!engine)
    return engine.takeError();
  llvm::Expected<void *> function = (*engine)->lookup(name);
  if (!function)
    return function.takeError();
  return JitFunction(*engine, *function);
}
