//===- LoopLowering.cpp - Upstream's way down to the CPU ------------------===//
//
// Between upstream's passes stand the few rewrites that they, or the bounds,
// need. None changes a defined result.
//
//===----------------------------------------------------------------------===//

#include "Execution/LoopLowering.h"

#include "Conversion/LinalgToTile/NarrowTypes.h"
#include "Execution/HostCalls.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/Transforms/FuncBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/RuntimeOpVerification.h"
#include "mlir/Dialect/SCF/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tensor/Transforms/BufferizableOpInterfaceImpl.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

template <typename... Passes>
static LogicalResult runPasses(ModuleOp module, Passes... passes) {
  PassManager manager(module.getContext());
  (manager.addPass(std::move(passes)), ...);
  return manager.run(module);
}

//===----------------------------------------------------------------------===//
// To memrefs
//===----------------------------------------------------------------------===//

static void prepareContext(MLIRContext *context) {
  DialectRegistry registry;
  arith::registerBufferizableOpInterfaceExternalModels(registry);
  bufferization::func_ext::registerBufferizableOpInterfaceExternalModels(
      registry);
  linalg::registerBufferizableOpInterfaceExternalModels(registry);
  memref::registerRuntimeVerifiableOpInterfaceExternalModels(registry);
  scf::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerBufferizableOpInterfaceExternalModels(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  context->appendDialectRegistry(registry);
  context->loadDialect<LLVM::LLVMDialect, affine::AffineDialect,
                       cf::ControlFlowDialect, linalg::LinalgDialect,
                       memref::MemRefDialect, scf::SCFDialect>();
}

/// Errors are bounded only within bodies, so the scalar work that feeds one,
/// such as a square root of a sum, moves into it. Integer work on sizes stays.
static void sinkScalars(linalg::GenericOp op) {
  for (OpOperand *input : op.getDpsInputOperands())
    if (!isa<ShapedType>(input->get().getType()))
      op.getMatchingBlockArgument(input).replaceAllUsesWith(input->get());

  Block *body = op.getBody();
  auto b = OpBuilder::atBlockBegin(body);
  IRMapping mapping;
  auto sink = [&](auto &self, Value value) -> void {
    Operation *scalar = value.getDefiningOp();
    if (!scalar || op->isAncestor(scalar) || mapping.contains(value) ||
        !value.getType().isIntOrFloat() ||
        !(scalar->hasTrait<OpTrait::Elementwise>() ||
          isa<tensor::ExtractOp>(scalar)))
      return;
    for (Value operand : scalar->getOperands())
      self(self, operand);
    b.clone(*scalar, mapping);
  };
  for (Operation &scalar : llvm::make_range(body->begin(), body->end())) {
    for (OpOperand &operand : scalar.getOpOperands()) {
      sink(sink, operand.get());
      operand.set(mapping.lookupOrDefault(operand.get()));
    }
  }
}

/// Turns an input with a map such as (i + j) into a load in the body.
static void loadCompoundInputs(linalg::GenericOp op) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(op.getLoc(), op.getBody());
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (llvm::all_of(map.getResults(),
                     llvm::IsaPred<AffineDimExpr, AffineConstantExpr>))
      continue;
    SmallVector<Value> indices;
    for (unsigned d = 0; d < map.getNumResults(); ++d) {
      llvm::SmallBitVector isUnused = getUnusedDimsBitVector(map.getSubMap(d));
      SmallVector<Value> loops;
      for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
        if (!isUnused[loop])
          loops.push_back(linalg::IndexOp::create(b, loop));
      indices.push_back(affine::AffineApplyOp::create(
          b, compressUnusedDims(map.getSubMap(d)), loops));
    }
    op.getMatchingBlockArgument(input).replaceAllUsesWith(
        memref::LoadOp::create(b, input->get(), indices));
  }
}

/// The host must see all memory, and every access to it.
static void exposeMemory(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto copy = dyn_cast<memref::CopyOp>(op)) {
    linalg::CopyOp::create(b, copy.getSource(), copy.getTarget());
    op->erase();
  } else if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
    alloc.removeAlignmentAttr();
  } else if (auto alloca = dyn_cast<memref::AllocaOp>(op)) {
    op->replaceAllUsesWith(
        memref::AllocOp::create(b, alloca.getType(), alloca.getDynamicSizes()));
    op->erase();
  }
}

LogicalResult exec::bufferizeToGenerics(ModuleOp module) {
  prepareContext(module.getContext());
  if (failed(runPasses(module, createLowerAffinePass(),
                       createConvertElementwiseToLinalgPass(),
                       createLinalgGeneralizeNamedOpsPass())))
    return failure();
  module.walk(sinkScalars);
  tile::holdNarrowTypesInBytes(module);

  bufferization::OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  if (failed(runPasses(module,
                       bufferization::createOneShotBufferizePass(options))))
    return failure();
  module.walk(exposeMemory);
  if (failed(runPasses(module, createLinalgGeneralizeNamedOpsPass())))
    return failure();
  module.walk([](linalg::GenericOp op) {
    sinkScalars(op);
    loadCompoundInputs(op);
  });
  return success();
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

static Value countElements(ImplicitLocOpBuilder &b, Value memref) {
  Value count = arith::ConstantIndexOp::create(b, 1);
  for (int64_t d = 0; d < cast<MemRefType>(memref.getType()).getRank(); ++d)
    count =
        arith::MulIOp::create(b, count, memref::DimOp::create(b, memref, d));
  return count;
}

void exec::insertBoundsChecks(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (isa<memref::LoadOp, memref::StoreOp, memref::SubViewOp, memref::CastOp>(
            op))
      cast<RuntimeVerifiableOpInterface>(op).generateRuntimeVerification(
          b, op->getLoc(),
          [](Operation *, StringRef message) { return message.str(); });
    if (!isa<memref::ReshapeOp, memref::ExpandShapeOp>(op) ||
        !isa<MemRefType>(op->getOperand(0).getType()) ||
        !isa<MemRefType>(op->getResult(0).getType()))
      continue;
    b.setInsertionPointAfter(op);
    Value before = ::countElements(b, op->getOperand(0));
    Value after = ::countElements(b, op->getResult(0));
    cf::AssertOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, before, after),
        "a reshape changes the number of elements");
  }
}

//===----------------------------------------------------------------------===//
// To LLVM
//===----------------------------------------------------------------------===//

/// Where a division is undefined, the CPU would trap. Any result will do.
static void guardDivision(Operation *op) {
  bool isSigned = isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp,
                      arith::CeilDivSIOp>(op);
  if (!isSigned && !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value divisor = op->getOperand(1);
  Type type = divisor.getType();
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto constant = [&](const APInt &value) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
  };
  auto equals = [&](Value x, const APInt &value) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, x,
                                 constant(value));
  };
  Value traps = equals(divisor, APInt::getZero(bits));
  if (isSigned) {
    Value isLeast = equals(op->getOperand(0), APInt::getSignedMinValue(bits));
    Value negates = equals(divisor, APInt::getAllOnes(bits));
    traps = arith::OrIOp::create(b, traps,
                                 arith::AndIOp::create(b, isLeast, negates));
  }
  op->setOperand(
      1, arith::SelectOp::create(b, traps, constant(APInt(bits, 1)), divisor));
}

/// The reference takes none of the liberties that flags give.
static void dropFlags(Operation *op) {
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op))
    op->setAttr(fast.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(op->getContext(),
                                              arith::FastMathFlags::none));
  if (auto rounding = dyn_cast<arith::TruncFOp>(op))
    rounding.removeRoundingmodeAttr();
}

/// Upstream infers the sizes from the source's, and so crashes on a dimension
/// that is split into several dynamic ones. The op itself lists them all.
static void lowerExpansion(memref::ExpandShapeOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  SmallVector<OpFoldResult> strides(sizes.size(), b.getIndexAttr(1));
  for (auto [group, innermost] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t d : llvm::reverse(group)) {
      strides[d] = stride;
      stride = arith::MulIOp::create(
          b, stride, getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[d]));
    }
  }

  // What the type knows must be given as a constant.
  MemRefType type = op.getResultType();
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  auto prefer = [&](int64_t known, OpFoldResult value) -> OpFoldResult {
    if (ShapedType::isStatic(known))
      return b.getIndexAttr(known);
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
  };
  for (int64_t d = 0; d < type.getRank(); ++d) {
    sizes[d] = prefer(type.getDimSize(d), sizes[d]);
    strides[d] = prefer(knownStrides[d], strides[d]);
  }
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, type, source.getBaseBuffer(), prefer(knownOffset, source.getOffset()),
      sizes, strides));
  op.erase();
}

LogicalResult exec::lowerToLLVM(ModuleOp module) {
  module.walk(lowerExpansion);
  module.walk(guardDivision);
  module.walk(dropFlags);
  if (failed(runPasses(module,
                       createTosaToArithPass({.includeApplyRescale = true}),
                       memref::createExpandStridedMetadataPass(),
                       math::createMathExpandOpsPass({{"rsqrt", "clampf"}}),
                       math::createMathExtendToSupportedTypes(),
                       arith::createArithEmulateUnsupportedFloats(
                           {{"f8E4M3FN", "f8E5M2"}}))))
    return failure();
  // These passes mark their roundings as removable.
  module.walk(dropFlags);
  replaceFloat8Conversions(module);

  FinalizeMemRefToLLVMConversionPassOptions allocation;
  allocation.useGenericFunctions = true;
  return runPasses(
      module, createConvertMathToFuncs({.minWidthOfFPowIExponent = 33}),
      createLowerAffinePass(), createSCFToControlFlowPass(),
      createConvertMathToLibmPass(), createConvertMathToLLVMPass(),
      createFinalizeMemRefToLLVMConversionPass(allocation),
      createArithToLLVMConversionPass(), createConvertFuncToLLVMPass(),
      createConvertControlFlowToLLVMPass(), createUBToLLVMConversionPass(),
      createReconcileUnrealizedCastsPass());
}
