//===- HostObject.cpp - Host code as an object file -----------------------===//

#include "Pipeline/HostObject.h"

#include "Support/HostTarget.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;

/// An entry is long, straight code, on which the optimising back end is
/// quadratic. Only in a short one does its own time count beside the launches.
constexpr unsigned kMaxOptimizedInstructions = 4000;

FailureOr<std::string> tilegemm::emitHostObject(ModuleOp module) {
  initializeHostTarget();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "tilegemm");
  if (!code)
    return failure();

  llvm::Triple triple(llvm::sys::getProcessTriple());
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return emitError(module.getLoc(), error);
  std::unique_ptr<llvm::TargetMachine> machine(target->createTargetMachine(
      triple, /*CPU=*/"", /*Features=*/"", llvm::TargetOptions(),
      llvm::Reloc::PIC_, std::nullopt,
      code->getInstructionCount() <= kMaxOptimizedInstructions
          ? llvm::CodeGenOptLevel::Less
          : llvm::CodeGenOptLevel::None));
  code->setTargetTriple(triple);
  code->setDataLayout(machine->createDataLayout());

  SmallString<0> object;
  llvm::raw_svector_ostream os(object);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return emitError(module.getLoc(), "cannot write an object file for ")
           << triple.str();
  passes.run(*code);
  return std::string(object);
}
