//===- Loader.cpp - From a kernel image to a program ----------------------===//
//
// Parses the image, checks it against its launch shape, and takes it through
// the steps of loading.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Loader/Loader.h"

#include "Simulator/Instructions/Instructions.h"
#include "Simulator/Loader/Instrumenter.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tilegemm::sim;

static OwningOpRef<ModuleOp> parseImage(const TileGemmKernel &kernel,
                                        MLIRContext &context) {
  // A copy, since the parser wants a terminating zero.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(
          StringRef(static_cast<const char *>(kernel.image), kernel.imageBytes),
          kernel.name),
      SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}

static LLVM::LLVMFuncOp findKernel(ModuleOp image, StringRef name) {
  LLVM::LLVMFuncOp found;
  image.walk([&](LLVM::LLVMFuncOp function) {
    if (function.getName() == name && !function.isExternal())
      found = function;
  });
  if (!found)
    image.emitError("the image has no kernel '") << name << "'";
  return found;
}

/// The driver refuses a launch that contradicts the kernel's directives.
static LogicalResult checkLaunchShape(LLVM::LLVMFuncOp function,
                                      const TileGemmKernel &kernel) {
  auto getBound = [&](StringRef name, int32_t otherwise) {
    auto sizes = function->getAttrOfType<DenseI32ArrayAttr>(name);
    return sizes ? llvm::product_of(sizes.asArrayRef()) : otherwise;
  };
  using NVVM::NVVMDialect;
  if (getBound(NVVMDialect::getMaxntidAttrName(), kernel.threads) <
          kernel.threads ||
      getBound(NVVMDialect::getReqntidAttrName(), kernel.threads) !=
          kernel.threads ||
      getBound(NVVMDialect::getClusterDimAttrName(), kernel.clusterSize) !=
          kernel.clusterSize)
    return function.emitError("the kernel does not allow clusters of ")
           << kernel.clusterSize << " with " << kernel.threads
           << " threads a block";
  return success();
}

/// Every cycle has a branch to the same block or an earlier one.
static void boundLoops(Instrumenter &instrumenter) {
  DenseSet<Block *> seen;
  for (Block &block : instrumenter.kernel.getBody()) {
    seen.insert(&block);
    if (llvm::none_of(block.getSuccessors(),
                      [&](Block *next) { return seen.contains(next); }))
      continue;
    instrumenter.builder.setInsertionPoint(block.getTerminator());
    instrumenter.call(block.getTerminator(), repeatLoop());
  }
}

static LogicalResult instrument(LLVM::LLVMFuncOp function, Program &program) {
  SmallVector<Operation *> ops(llvm::make_pointer_range(function.getOps()));
  Instrumenter instrumenter(function, program);
  trackAccumulators(instrumenter);
  boundLoops(instrumenter);
  for (Operation *op : ops) {
    instrumenter.builder.setInsertionPoint(op);
    if (failed(isa_and_present<LLVM::LLVMDialect>(op->getDialect())
                   ? guardLLVMOp(instrumenter, op)
                   : decodeInstruction(instrumenter, op)))
      return failure();
  }
  return success();
}

static std::unique_ptr<llvm::Module> translate(LLVM::LLVMFuncOp function,
                                               llvm::LLVMContext &context) {
  // The GPU's module, with its target and data layout, stays behind.
  OwningOpRef<ModuleOp> host = ModuleOp::create(function.getLoc());
  Operation *execute =
      SymbolTable::lookupSymbolIn(function->getParentOp(), kExecuteSymbol);
  for (Operation *op : {execute, function.getOperation()})
    op->moveBefore(host->getBody(), host->getBody()->end());
  return translateModuleToLLVMIR(*host, context);
}

static FailureOr<Program> loadImage(const TileGemmKernel &kernel,
                                    MLIRContext &context) {
  OwningOpRef<ModuleOp> image = parseImage(kernel, context);
  if (!image)
    return failure();
  LLVM::LLVMFuncOp function = findKernel(*image, kernel.name);
  if (!function || failed(checkLaunchShape(function, kernel)))
    return failure();
  SmallVector<bool> passedByValue;
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    passedByValue.push_back(
        bool(function.getArgAttr(i, LLVM::LLVMDialect::getByValAttrName())));

  Program program;
  if (failed(instrument(function, program)))
    return failure();
  auto llvmContext = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module = translate(function, *llvmContext);
  if (!module)
    return failure();
  if (llvm::Error error =
          compileForHost(std::move(llvmContext), std::move(module), kernel.name,
                         passedByValue)
              .moveInto(program.code))
    return image->emitError(toString(std::move(error)));
  return program;
}

llvm::Expected<Program>
tilegemm::sim::loadProgram(const TileGemmKernel &kernel) {
  DialectRegistry registry;
  registry.insert<gpu::GPUDialect, LLVM::LLVMDialect, NVVM::NVVMDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
  context.loadAllAvailableDialects();

  std::string error;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (error.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      error =
          describeLocation(diagnostic.getLocation()) + ": " + diagnostic.str();
  });

  FailureOr<Program> program = loadImage(kernel, context);
  if (failed(program))
    return llvm::createStringError(error);
  return std::move(*program);
}
