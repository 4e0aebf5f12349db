//===- LoopLowering.cpp - Linalg as loops on the CPU ----------------------===//
//
// Between upstream's passes stand the few rewrites that they need, and the one
// rule in which TileGemm departs from linalg: narrow sums are rounded once.
//
//===----------------------------------------------------------------------===//

#include "Execution/LoopLowering.h"

#include "Execution/FunctionInfo.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

static void registerInterfaces(MLIRContext *context) {
  DialectRegistry registry;
  arith::registerBufferizableOpInterfaceExternalModels(registry);
  bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
      registry);
  linalg::registerBufferizableOpInterfaceExternalModels(registry);
  scf::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerBufferizableOpInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  context->appendDialectRegistry(registry);
}

static LogicalResult bufferize(ModuleOp module) {
  bufferization::OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  PassManager passes(module.getContext());
  passes.addPass(createConvertElementwiseToLinalgPass());
  passes.addPass(bufferization::createOneShotBufferizePass(options));
  passes.addPass(createLinalgGeneralizeNamedOpsPass());
  return passes.run(module);
}

/// Moves the sum in output `index` of `op` to an f32 buffer, if it is narrower.
static void widenSum(linalg::GenericOp op, unsigned index) {
  OpOperand *output = op.getDpsInitOperand(index);
  BlockArgument sum = op.getMatchingBlockArgument(output);
  OpOperand &yielded = op.getBody()->getTerminator()->getOpOperand(index);
  Operation *step = yielded.get().getDefiningOp();
  if (!isa<FloatType>(sum.getType()) ||
      sum.getType().getIntOrFloatBitWidth() >= 32 ||
      !isa_and_present<arith::AddFOp, arith::SubFOp>(step) ||
      !sum.hasOneUse() || !llvm::is_contained(step->getOperands(), sum) ||
      !step->hasOneUse())
    return;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  Type f32 = b.getF32Type();
  Value narrow = output->get();
  Value wide = memref::AllocOp::create(
      b, memref::getMixedSizes(b, op.getLoc(), narrow), f32);
  linalg::CopyOp::create(b, narrow, wide);
  b.setInsertionPointAfter(op);
  linalg::CopyOp::create(b, wide, narrow);
  output->set(wide);

  // A product is not rounded either on its way into the sum.
  b.setInsertionPoint(step);
  auto extend = [&](Value value) -> Value {
    return arith::ExtFOp::create(b, f32, value);
  };
  for (OpOperand &term : step->getOpOperands()) {
    if (auto product = term.get().getDefiningOp<arith::MulFOp>()) {
      term.set(arith::MulFOp::create(b, extend(product.getLhs()),
                                     extend(product.getRhs())));
      if (product.use_empty())
        product.erase();
    } else if (term.get() != sum) {
      term.set(extend(term.get()));
    }
  }
  sum.setType(f32);
  step->getResult(0).setType(f32);
}

/// A strided memref.copy would call MLIR's runtime library.
static void replaceCopy(memref::CopyOp copy) {
  ImplicitLocOpBuilder b(copy.getLoc(), copy);
  linalg::CopyOp::create(b, copy.getSource(), copy.getTarget());
  copy.erase();
}

static Value callConversion(ImplicitLocOpBuilder &b, ModuleOp module,
                            StringRef name, Type float8, Value input,
                            Type resultType) {
  auto callee = module.lookupSymbol<func::FuncOp>(name);
  if (!callee) {
    callee = func::FuncOp::create(
        b.getLoc(), name,
        b.getFunctionType({b.getI32Type(), input.getType()}, resultType));
    callee.setPrivate();
    module.push_back(callee);
  }
  Value type = arith::ConstantIntOp::create(b, *getElementType(float8), 32);
  return func::CallOp::create(b, callee, ValueRange{type, input}).getResult(0);
}

static void replaceFloat8Conversion(Operation *op, ModuleOp module) {
  auto isByte = [](Type type) {
    return isa<Float8E4M3FNType, Float8E5M2Type>(type);
  };
  Value value = op->getOperand(0);
  Type from = value.getType(), to = op->getResult(0).getType();
  if (!isByte(from) && !isByte(to))
    return;

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Type i8 = b.getI8Type(), i32 = b.getI32Type(), f64 = b.getF64Type();
  if (isByte(from)) {
    value =
        arith::ExtUIOp::create(b, i32, arith::BitcastOp::create(b, i8, value));
    value = callConversion(b, module, kDecodeSymbol, from, value, f64);
    if (to != f64)
      value = arith::TruncFOp::create(b, to, value);
  } else {
    if (from != f64)
      value = arith::ExtFOp::create(b, f64, value);
    value = callConversion(b, module, kEncodeSymbol, to, value, i32);
    value =
        arith::BitcastOp::create(b, to, arith::TruncIOp::create(b, i8, value));
  }
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

static LogicalResult convertToLLVM(ModuleOp module) {
  FinalizeMemRefToLLVMConversionPassOptions allocation;
  allocation.useGenericFunctions = true;
  PassManager passes(module.getContext());
  passes.addPass(createConvertLinalgToLoopsPass());
  passes.addPass(memref::createExpandStridedMetadataPass());
  passes.addPass(createLowerAffinePass());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertMathToLibmPass());
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createFinalizeMemRefToLLVMConversionPass(allocation));
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createConvertFuncToLLVMPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  return passes.run(module);
}

LogicalResult exec::lowerToLoops(ModuleOp module) {
  registerInterfaces(module.getContext());
  if (failed(bufferize(module)))
    return failure();

  SmallVector<linalg::GenericOp> reductions;
  module.walk([&](linalg::GenericOp op) {
    if (op.getNumReductionLoops() > 0)
      reductions.push_back(op);
  });
  for (linalg::GenericOp op : reductions)
    for (int64_t index = 0; index < op.getNumDpsInits(); ++index)
      widenSum(op, index);
  module.walk(replaceCopy);
  module.walk([&](Operation *op) {
    if (isa<arith::ExtFOp, arith::TruncFOp>(op))
      replaceFloat8Conversion(op, module);
  });
  return convertToLLVM(module);
}
