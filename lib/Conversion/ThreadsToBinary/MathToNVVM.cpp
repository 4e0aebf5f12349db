//===- MathToNVVM.cpp - Math ops as instructions and calls ----------------===//
//
//   math.exp2 %x fastmath<afn>     llvm.call_intrinsic
//   "llvm.nvvm.ex2.approx.ftz" math.sin %x                    llvm.call
//   @__nv_sinf(%x) math.floor %x                  llvm.intr.floor(%x)
//
//===----------------------------------------------------------------------===//

#include "Conversion/ThreadsToBinary/MathToNVVM.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/FunctionCallUtils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilegemm;

/// The instructions of the special function unit.
constexpr std::pair<StringLiteral, StringLiteral> kApproximations[] = {
    {"arith.divf", "llvm.nvvm.rcp.approx.ftz.f"},
    {"math.exp2", "llvm.nvvm.ex2.approx.ftz.f32"},
    {"math.log2", "llvm.nvvm.lg2.approx.ftz.f"},
    {"math.rsqrt", "llvm.nvvm.rsqrt.approx.ftz.f"},
    {"math.sqrt", "llvm.nvvm.sqrt.approx.ftz.f"},
    {"math.tanh", "llvm.tanh.f32"}};

/// The ops that libdevice has under their own name.
constexpr StringLiteral kLibraryFunctions[] = {
    "acos",  "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt",
    "cos",   "cosh",  "erf",  "erfc",  "exp",  "exp2",  "expm1", "log",
    "log10", "log1p", "log2", "rsqrt", "sin",  "sinh",  "tan",   "tanh"};

namespace {
struct Approximation : ConvertToLLVMPattern {
  Approximation(const LLVMTypeConverter &converter, StringRef op,
                StringRef intrinsic)
      : ConvertToLLVMPattern(op, &converter.getContext(), converter,
                             /*benefit=*/3),
        intrinsic(intrinsic) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    auto flags = cast<arith::ArithFastMathInterface>(op).getFastMathFlagsAttr();
    Type type = op->getResult(0).getType();
    if (!type.isF32() ||
        !bitEnumContainsAll(flags.getValue(), arith::FastMathFlags::afn) ||
        (isa<arith::DivFOp>(op) &&
         !matchPattern(operands.front(), m_OneFloat())))
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(
        op, type, rewriter.getStringAttr(intrinsic), operands.take_back(),
        LLVM::FastmathFlagsAttr::get(getContext(), LLVM::FastmathFlags::afn));
    return success();
  }

  StringRef intrinsic;
};

struct LibraryCall : ConvertToLLVMPattern {
  LibraryCall(const LLVMTypeConverter &converter, StringRef op,
              StringRef function)
      : ConvertToLLVMPattern(op, &converter.getContext(), converter,
                             /*benefit=*/2),
        function(function) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    Type type = op->getResult(0).getType();
    if (!type.isF32() && !type.isF64())
      return failure();
    FailureOr<LLVM::LLVMFuncOp> callee = LLVM::lookupOrCreateFn(
        rewriter, SymbolTable::getNearestSymbolTable(op),
        ("__nv_" + function + (type.isF32() ? "f" : "")).str(),
        SmallVector<Type>(operands.size(), type), type);
    if (failed(callee))
      return failure();
    rewriter.replaceOpWithNewOp<LLVM::CallOp>(op, *callee, operands);
    return success();
  }

  StringRef function;
};
} // namespace

void tile::populateMathToNVVMPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns) {
  for (auto [op, intrinsic] : kApproximations)
    patterns.add<Approximation>(converter, op, intrinsic);
  for (StringRef function : kLibraryFunctions)
    patterns.add<LibraryCall>(converter, ("math." + function).str(), function);
  patterns.add<LibraryCall>(converter, "math.powf", "pow");
  // LLVM's own remainder goes through a rounded quotient.
  patterns.add<LibraryCall>(converter, "arith.remf", "fmod");
  populateMathToLLVMConversionPatterns(converter, patterns);
}
