//===- HostCompiler.cpp - Compiles a kernel for the CPU -------------------===//
//
// A kernel runs once and spends its time in the models, so it is compiled
// without optimisation, in the form that the fast instruction selector likes.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Loader/Loader.h"
#include "Support/HostTarget.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Utils/Local.h"

#include <bit>

using namespace llvm;
using tilegemm::sim::HostCode;

static constexpr StringLiteral kEntrySymbol = "tilegemm.sim.entry";

//===----------------------------------------------------------------------===//
// Preparing the code
//===----------------------------------------------------------------------===//

/// Replaces `phi` with one for each field, and adds those to `worklist`.
static void splitPhi(PHINode *phi, SmallVectorImpl<PHINode *> &worklist) {
  Type *type = phi->getType();
  unsigned count = type->isStructTy() ? type->getStructNumElements()
                                      : type->getArrayNumElements();
  IRBuilder<> rebuilder(phi->getParent(), phi->getParent()->getFirstNonPHIIt());
  Value *whole = PoisonValue::get(type);
  for (unsigned i = 0; i < count; ++i) {
    PHINode *field = IRBuilder<>(phi).CreatePHI(
        ExtractValueInst::getIndexedType(type, i), phi->getNumIncomingValues());
    for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
      field->addIncoming(
          IRBuilder<>(block->getTerminator()).CreateExtractValue(value, i),
          block);
    whole = rebuilder.CreateInsertValue(whole, field, i);
    worklist.push_back(field);
  }
  phi->replaceAllUsesWith(whole);
  phi->eraseFromParent();
}

/// Instruction selection copies a whole aggregate to insert one field, which
/// for hundreds of accumulators takes longer than all the rest.
static void splitAggregates(Function &function) {
  SmallVector<PHINode *> worklist;
  for (BasicBlock &block : function)
    append_range(worklist, make_pointer_range(block.phis()));
  while (!worklist.empty())
    if (PHINode *phi = worklist.pop_back_val();
        phi->getType()->isAggregateType())
      splitPhi(phi, worklist);

  SmallVector<WeakTrackingVH> unused;
  for (Instruction &instruction : instructions(function)) {
    if (auto *extract = dyn_cast<ExtractValueInst>(&instruction))
      if (Value *field = FindInsertedValue(extract->getAggregateOperand(),
                                           extract->getIndices()))
        extract->replaceAllUsesWith(field);
    if (instruction.use_empty())
      unused.push_back(&instruction);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
}

/// At worst each value has a stack slot of its own, and a copy.
static size_t boundFrameBytes(Function &function) {
  const DataLayout &layout = function.getDataLayout();
  size_t bytes = 0;
  for (Instruction &instruction : instructions(function)) {
    if (auto *alloca = dyn_cast<AllocaInst>(&instruction))
      bytes += *alloca->getAllocationSize(layout) + alloca->getAlign().value();
    if (instruction.getType()->isSized())
      bytes += 2 * std::max<size_t>(
                       16, layout.getTypeAllocSize(instruction.getType()));
  }
  return bytes;
}

/// Adds the function that unpacks the launch's parameters for `kernel`.
static void addEntry(Function &kernel, ArrayRef<bool> passedByValue) {
  IRBuilder<> builder(kernel.getContext());
  Type *pointer = builder.getPtrTy();
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), {pointer, pointer, pointer},
                        false),
      Function::ExternalLinkage, kEntrySymbol, kernel.getParent());
  builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", entry));

  SmallVector<Value *> arguments;
  for (auto [i, isAggregate] : enumerate(passedByValue)) {
    Value *address = builder.CreateLoad(
        pointer, builder.CreateConstGEP1_64(pointer, entry->getArg(0), i));
    arguments.push_back(
        isAggregate ? address
                    : builder.CreateAlignedLoad(kernel.getArg(i)->getType(),
                                                address, Align(1)));
  }
  arguments.append({entry->getArg(1), entry->getArg(2)});
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
}

//===----------------------------------------------------------------------===//
// Conversions that the host may lack
//===----------------------------------------------------------------------===//

// A 16-bit float travels in the low bits of a floating-point register, so
// `float` stands in for it.

template <typename From, const fltSemantics &(*getSemantics)()>
static float narrow(From value) {
  APFloat number(value);
  bool losesInfo;
  number.convert(getSemantics(), APFloat::rmNearestTiesToEven, &losesInfo);
  return std::bit_cast<float>(uint32_t(number.bitcastToAPInt().getZExtValue()));
}

static float widenHalf(float half) {
  APInt bits(16, uint16_t(std::bit_cast<uint32_t>(half)));
  return APFloat(APFloat::IEEEhalf(), bits).convertToFloat();
}

static Error defineSymbols(orc::LLJIT &jit) {
  orc::SymbolMap symbols;
  auto define = [&](StringRef name, auto *function) {
    symbols[jit.mangleAndIntern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                          JITSymbolFlags::Exported};
  };
  define(tilegemm::sim::kExecuteSymbol, tilegemm::sim::executeInstruction);
  define("__truncsfbf2", narrow<float, APFloat::BFloat>);
  define("__truncdfbf2", narrow<double, APFloat::BFloat>);
  define("__truncsfhf2", narrow<float, APFloat::IEEEhalf>);
  define("__truncdfhf2", narrow<double, APFloat::IEEEhalf>);
  define("__extendhfsf2", widenHalf);
  return jit.getMainJITDylib().define(orc::absoluteSymbols(std::move(symbols)));
}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

static Expected<std::unique_ptr<orc::LLJIT>> createJIT() {
  tilegemm::initializeHostTarget();
  // The baseline CPU, so that results are the same on every host: newer ones
  // have conversions to bf16 that flush subnormals.
  orc::JITTargetMachineBuilder target((Triple(sys::getProcessTriple())));
  target.setCodeGenOptLevel(CodeGenOptLevel::None);
  return orc::LLJITBuilder().setJITTargetMachineBuilder(target).create();
}

Expected<HostCode>
tilegemm::sim::compileForHost(std::unique_ptr<LLVMContext> context,
                              std::unique_ptr<Module> module, StringRef name,
                              ArrayRef<bool> passedByValue) {
  Function &kernel = *module->getFunction(name);
  orc::ThreadSafeModule owned(std::move(module), std::move(context));
  std::shared_ptr<orc::LLJIT> jit;
  if (Error error = createJIT().moveInto(jit))
    return error;
  kernel.getParent()->setDataLayout(jit->getDataLayout());
  // A kernel may have the name of a function that its code calls.
  kernel.setName("tilegemm.sim.kernel");
  splitAggregates(kernel);
  addEntry(kernel, passedByValue);

  HostCode code;
  code.frameBytes = boundFrameBytes(kernel);
  if (Error error = defineSymbols(*jit))
    return error;
  if (Error error = jit->addIRModule(std::move(owned)))
    return error;
  Expected<orc::ExecutorAddr> entry = jit->lookup(kEntrySymbol);
  if (!entry)
    return entry.takeError();
  code.entry = entry->toPtr<decltype(code.entry)>();
  code.owner = std::move(jit);
  return code;
}
