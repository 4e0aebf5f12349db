//===- Backend.cpp - From NVVM ops to PTX ---------------------------------===//
//
// Upstream's serialiser looks for a CUDA Toolkit even to print PTX, and runs
// loop and vector passes that only cost time on code that is already unrolled.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ThreadsToBinary/Backend.h"

#include "Conversion/ThreadsToBinary/Libdevice.h"

#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static StringRef getPtxType(Type type) {
  if (type.isFloat(8))
    return isa<Float8E5M2Type>(type) ? "e5m2" : "e4m3";
  if (type.isInteger())
    return type.isInteger(32) ? "s32" : type.isUnsignedInteger() ? "u8" : "s8";
  if (type.isFloat(16))
    return type.isF16() ? "f16" : "bf16";
  return type.isF64() ? "f64" : type.isTF32() ? "tf32" : "f32";
}

static void lowerMmaSync(MmaSyncOp op) {
  StringRef sum = getPtxType(op.getC().front().getType());
  std::string ptx = llvm::formatv(
      "mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{3}.{1}", op.getShape()[2],
      sum, getPtxType(op.getAType()), getPtxType(op.getBType()));
  SmallVector<std::string> constraints;
  llvm::ListSeparator comma(",");
  for (ValueRange list : {ValueRange(op.getD()), ValueRange(op.getA()),
                          ValueRange(op.getB()), ValueRange(op.getC())}) {
    SmallVector<std::string> names;
    for (Type type : list.getTypes()) {
      names.push_back("$" + std::to_string(constraints.size()));
      constraints.push_back(
          std::string(constraints.size() < op.getNumResults() ? "=" : "") +
          (type.isF64()   ? "d"
           : type.isF32() ? "f"
                          : "r"));
    }
    ptx += StringRef(comma).str() + " {" + llvm::join(names, ", ") + "}";
  }

  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), llvm::to_vector(op.getResultTypes()));
  auto call = LLVM::InlineAsmOp::create(
      b, type, op.getOperands(), ptx + ";", llvm::join(constraints, ","),
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr);
  for (OpResult result : op.getResults())
    result.replaceAllUsesWith(LLVM::ExtractValueOp::create(
        b, call.getRes(), static_cast<int64_t>(result.getResultNumber())));
  op.erase();
}

static void lowerWgmma(WgmmaOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  ArrayRef<Type> sums = cast<LLVM::LLVMStructType>(op.getType()).getBody();
  int64_t count = std::ssize(sums);
  bool isFloat = sums.front().isF32();

  // The results come first, and are tied to the last operands.
  SmallVector<Value> operands(op.getOperands().drop_front());
  SmallVector<std::string> constraints(count, isFloat ? "=f" : "=r");
  constraints.append({"r", "r", "r", "r", "l"});
  for (int64_t i : llvm::seq(count)) {
    operands.push_back(LLVM::ExtractValueOp::create(b, op.getSums(), i));
    constraints.push_back(std::to_string(i));
  }
  auto list = [](int64_t first, int64_t size) {
    auto name = [](int64_t i) { return "$" + std::to_string(i); };
    return "{" +
           llvm::join(llvm::map_to_vector(llvm::seq(first, first + size), name),
                      ", ") +
           "}";
  };

  // 32 bytes of K. Only floats can be negated, and only halves transposed.
  Type a = op.getAType();
  int k = a.isTF32() ? 8 : a.isFloat(16) ? 16 : 32;
  std::string ptx =
      llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{4} {5}, "
                    "{6}, ${7}, {8}",
                    2 * count, k, getPtxType(sums.front()), getPtxType(a),
                    getPtxType(op.getBType()), list(0, count), list(count, 4),
                    count + 4, op.getOverwrite() ? 0 : 1);
  if (isFloat)
    ptx += ", 1, 1";
  if (a.isFloat(16))
    ptx += op.getTransposed() ? ", 1" : ", 0";
  op->replaceAllUsesWith(LLVM::InlineAsmOp::create(
      b, op.getType(), operands, ptx + ";", llvm::join(constraints, ","),
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
      /*operand_attrs=*/nullptr));
  op.erase();
}

static void lowerStoreAsync(StoreAsyncOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> operands(op.getOperands());
  for (Value &pointer : MutableArrayRef(operands).take_front(2))
    pointer = LLVM::PtrToIntOp::create(b, b.getI32Type(), pointer);
  unsigned bits = operands.back().getType().getIntOrFloatBitWidth();
  std::string constraints = "r,r";
  SmallVector<std::string> words;
  for (size_t index : llvm::seq<size_t>(2, operands.size())) {
    constraints += bits == 64 ? ",l" : ",r";
    words.push_back("$" + std::to_string(index));
  }
  bool isVector = words.size() > 1;
  std::string ptx = llvm::formatv(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes{0}.b{1} "
      "[$0], {2}, [$1];",
      isVector ? ".v" + std::to_string(words.size()) : "", bits,
      isVector ? "{" + llvm::join(words, ", ") + "}" : words.front());
  LLVM::InlineAsmOp::create(b, TypeRange(), operands, ptx,
                            constraints + ",~{memory}",
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::TailCallKind::None, /*asm_dialect=*/nullptr,
                            /*operand_attrs=*/nullptr);
  op.erase();
}

/// ptxas leaves `x & mask ^ bits` as two instructions, since one has room for
/// only one constant. That would add a quarter to the unpacking of weights.
static void fuseMask(LLVM::XOrOp op) {
  auto masked = op.getLhs().getDefiningOp<LLVM::AndOp>();
  auto makesFloats = [](Operation *user) {
    return isa<LLVM::BitcastOp>(user) &&
           isa<VectorType>(user->getResultTypes().front());
  };
  if (!masked || !op.getType().isInteger(32) ||
      !matchPattern(masked.getRhs(), m_Constant()) ||
      !matchPattern(op.getRhs(), m_Constant()) ||
      !llvm::all_of(op->getUsers(), makesFloats))
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  op->replaceAllUsesWith(LLVM::InlineAsmOp::create(
      b, op.getType(), {masked.getLhs(), masked.getRhs(), op.getRhs()},
      "lop3.b32 $0, $1, $2, $3, 0x6a;", "=r,r,r,r", /*has_side_effects=*/false,
      /*is_align_stack=*/false, LLVM::TailCallKind::None,
      /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr));
  op.erase();
}

static std::unique_ptr<llvm::Module> translate(gpu::GPUModuleOp original,
                                               llvm::LLVMContext &context) {
  OwningOpRef<gpu::GPUModuleOp> kernels = original.clone();
  kernels->walk(lowerMmaSync);
  kernels->walk(lowerWgmma);
  kernels->walk(lowerStoreAsync);
  kernels->walk(fuseMask);
  RewritePatternSet patterns(original.getContext());
  populateNVVMToLLVMConversionPatterns(patterns);
  walkAndApplyPatterns(*kernels, std::move(patterns));
  return translateModuleToLLVMIR(*kernels, context, "kernels");
}

static std::unique_ptr<llvm::TargetMachine>
createMachine(const Target &target) {
  static const llvm::Triple triple = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return llvm::Triple("nvptx64-nvidia-cuda");
  }();
  // Contracting a product and a sum would change an epilogue's rounding.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  std::string error;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, target.name,
                                "+ptx" + std::to_string(target.ptxVersion),
                                options, std::nullopt));
}

static void optimize(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::PipelineTuningOptions tuning;
  tuning.LoopUnrolling = tuning.LoopInterleaving = false;
  tuning.LoopVectorization = tuning.SLPVectorization = false;
  llvm::PassBuilder builder(&machine, tuning);
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager callGraph;
  llvm::ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  builder.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2)
      .run(module, modules);
}

static bool isInlineMmaSync(const llvm::Value *value) {
  auto *call = dyn_cast<llvm::CallInst>(value);
  auto *ptx =
      call ? dyn_cast<llvm::InlineAsm>(call->getCalledOperand()) : nullptr;
  return ptx && ptx->getAsmString().starts_with("mma.sync");
}

/// Whether the sums reach anything but further products. If not, ptxas drops
/// them, though LLVM does not.
static bool isEverRead(const llvm::Value *product) {
  llvm::SetVector<const llvm::Value *> reached;
  reached.insert(product);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const llvm::User *user : reached[i]->users()) {
      if (!isa<llvm::PHINode, llvm::ExtractValueInst>(user) &&
          !isInlineMmaSync(user))
        return true;
      reached.insert(user);
    }
  }
  return false;
}

/// The first sum of each live f64 product that `block` hands to a phi.
static SmallVector<llvm::Instruction *>
findCarriedF64Sums(llvm::BasicBlock &block) {
  SmallVector<llvm::Instruction *> sums;
  for (llvm::Instruction &instruction : block) {
    auto *sum = dyn_cast<llvm::ExtractValueInst>(&instruction);
    if (sum && sum->getType()->isDoubleTy() && sum->getIndices().front() == 0 &&
        isInlineMmaSync(sum->getAggregateOperand()) &&
        llvm::any_of(sum->users(), llvm::IsaPred<llvm::PHINode>) &&
        isEverRead(sum->getAggregateOperand()))
      sums.push_back(sum);
  }
  return sums;
}

/// At -O3, ptxas 12.8 to 13.0 can leave out the wait between a loop's last f64
/// mma.sync of 16 rows and the next iteration's first, if both add to the same
/// fragment. The second then reads stale sums, and terms are lost. So a sum of
/// each goes through an addition of -0, which changes no value, and for which
/// ptxas does wait.
static void awaitCarriedF64Sums(llvm::BasicBlock &block) {
  // Only a lone fragment is known to suffer; the rest is a margin. With more,
  // other products lie between the two, and the additions would cost up to 15%.
  constexpr size_t kMaxFragmentsAtRisk = 4;
  SmallVector<llvm::Instruction *> sums = findCarriedF64Sums(block);
  if (sums.size() > kMaxFragmentsAtRisk)
    return;
  for (llvm::Instruction *sum : sums) {
    llvm::Type *f64 = sum->getType();
    auto *addZero = llvm::InlineAsm::get(
        llvm::FunctionType::get(f64, f64, /*isVarArg=*/false),
        "add.rn.f64 $0, $1, 0d8000000000000000;", "=d,d",
        /*hasSideEffects=*/true);
    llvm::Value *awaited = llvm::CallInst::Create(
        addZero, {sum}, "", std::next(sum->getIterator()));
    sum->replaceUsesWithIf(
        awaited, [&](llvm::Use &use) { return use.getUser() != awaited; });
  }
}

FailureOr<std::string> tile::runBackend(gpu::GPUModuleOp kernels,
                                        const Target &target,
                                        BackendOutput output) {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module = translate(kernels, context);
  if (!module)
    return failure();
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(target);
  module->setTargetTriple(machine->getTargetTriple());
  module->setDataLayout(machine->createDataLayout());
  if (failed(linkLibdevice(kernels, *module)))
    return failure();
  optimize(*module, *machine);
  for (llvm::Function &function : *module)
    llvm::for_each(function, awaitCarriedF64Sums);

  SmallString<0> text;
  llvm::raw_svector_ostream os(text);
  if (output == BackendOutput::LLVM) {
    os << *module;
    return std::string(text);
  }
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, nullptr,
                                   llvm::CodeGenFileType::AssemblyFile))
    return kernels.emitError("LLVM cannot emit PTX");
  passes.run(*module);
  return std::string(text);
}
