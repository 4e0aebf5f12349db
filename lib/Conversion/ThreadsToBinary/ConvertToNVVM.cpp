//===- ConvertToNVVM.cpp - Kernels in LLVM and NVVM ops -------------------===//
//
//   nvgpu.ldmatrix (tile.as_memref %address)[%c0]
//
//   nvvm.ldmatrix %address
//
// The result is what both the simulator and the NVPTX back end take.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PassDetail.h"
#include "Conversion/ThreadsToBinary/MathToNVVM.h"
#include "Conversion/UpstreamToLLVM.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_CONVERTTONVVMPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr StringLiteral kSharedSymbol = "shared";
constexpr unsigned kSharedAlignment = 1024;

namespace {
struct SharedMemoryLowering : ConvertOpToLLVMPattern<SharedMemoryOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(SharedMemoryOp op, OpAdaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::AddressOfOp>(op, op.getType(),
                                                   kSharedSymbol);
    return success();
  }
};

struct AsMemRefLowering : ConvertOpToLLVMPattern<AsMemRefOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(AsMemRefOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, Value(MemRefDescriptor::fromStaticShape(
                               rewriter, op.getLoc(), *getTypeConverter(),
                               op.getType(), adaptor.getAddress())));
    return success();
  }
};

/// Empty assembly that LLVM can neither move nor see through.
struct PinLowering : ConvertOpToLLVMPattern<PinOp> {
  using ConvertOpToLLVMPattern::ConvertOpToLLVMPattern;

  LogicalResult
  matchAndRewrite(PinOp op, OpAdaptor adaptor,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<LLVM::InlineAsmOp>(
        op, op.getType(), adaptor.getValue(), "",
        op.getType().isF32() ? "=f,0" : "=r,0", /*has_side_effects=*/true,
        /*is_align_stack=*/false, LLVM::TailCallKind::None,
        /*asm_dialect=*/nullptr, /*operand_attrs=*/nullptr);
    return success();
  }
};
} // namespace

/// An external array of no size is how PTX names dynamic shared memory.
static void declareSharedMemory(gpu::GPUModuleOp kernels) {
  if (kernels.lookupSymbol(kSharedSymbol))
    return;
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(kernels.getLoc(), kernels.getBody());
  LLVM::GlobalOp::create(b, LLVM::LLVMArrayType::get(b.getI8Type(), 0),
                         /*isConstant=*/false, LLVM::Linkage::External,
                         kSharedSymbol, Attribute(), kSharedAlignment,
                         static_cast<unsigned>(NVVM::NVVMMemorySpace::Shared));
}

static LogicalResult convert(gpu::GPUModuleOp kernels) {
  declareSharedMemory(kernels);
  MLIRContext *context = kernels.getContext();
  LLVMTypeConverter converter(context);
  converter.addConversion([context](nvgpu::DeviceAsyncTokenType) -> Type {
    return IntegerType::get(context, 32);
  });
  RewritePatternSet patterns(context);
  patterns.add<SharedMemoryLowering, AsMemRefLowering, PinLowering>(converter);
  populateMathToNVVMPatterns(converter, patterns);
  populateNVGPUToNVVMConversionPatterns(converter, patterns);
  return convertToLLVM(kernels, converter, std::move(patterns));
}

namespace {
struct ConvertToNVVMPass
    : tile::impl::ConvertToNVVMPassBase<ConvertToNVVMPass> {
  void runOnOperation() override {
    for (auto kernels : getOperation().getOps<gpu::GPUModuleOp>())
      if (failed(convert(kernels)))
        signalPassFailure();
  }
};
} // namespace
