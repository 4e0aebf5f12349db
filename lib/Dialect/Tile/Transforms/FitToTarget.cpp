//===- FitToTarget.cpp - Record the target, and widen for it --------------===//
//
// Writes `tile.target` and `tile.version` on the module. Operands of a type
// that the target cannot multiply are copied into one that holds them exactly:
//
//   tile.gemm %a, %b : memref<..xf8E4M3FN>, ...      on sm_80
//
//   tile.launch { copy %a to %wide_a, extending each element }
//   tile.gemm %wide_a, %wide_b : memref<..xf16>, ...
//
// An operand that has a prologue is widened at its end instead. wgmma takes
// only A from registers, so a product with a prologue on B alone is transposed.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Prologues.h"
#include "Target/Instruction.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_FITTOTARGETPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool isNative(const Target &target, const Operands &operands) {
  return llvm::any_of(
      ArrayRef{MmaKind::Wgmma, MmaKind::MmaSync, MmaKind::Fma},
      [&](MmaKind kind) { return canMultiply(target, kind, operands); });
}

static void widen(Factor factor, Type wide) {
  ImplicitLocOpBuilder b(factor.gemm.getLoc(), factor.gemm);
  auto extend = [&](ImplicitLocOpBuilder &b, Value element) -> Value {
    return arith::ExtFOp::create(b, wide, element);
  };
  if (factor.hasPrologue()) {
    Operation *yield = factor.getPrologue().front().getTerminator();
    b.setInsertionPoint(yield);
    return yield->setOperand(0, extend(b, yield->getOperand(0)));
  }
  for (OpOperand &operand : factor.getOperands()) {
    Value matrix = operand.get();
    for (Value output : factor.gemm.getOutputs())
      RequireDisjointOp::create(b, output, matrix, /*or_same=*/false);
    operand.set(buildWorkspaceCopy(b, matrix, guessContiguousDim(matrix),
                                   /*pad=*/false, wide, extend));
  }
}

static void fitProduct(GemmOp gemm, const Target &target,
                       const FitToTargetPassOptions &options) {
  Operands operands{gemm.getFactorTypeA(), gemm.getFactorTypeB()};
  if (operands.a.isF32()) {
    // tf32 is a permission, which a target without it simply does not use.
    operands.tf32 = options.tf32 || gemm.getTf32();
    operands.tf32 &= isNative(target, operands);
    gemm.setTf32(operands.tf32);
  }
  if (operands.a.isFloat(8) && options.fastAccumulation)
    gemm.setFastAccumulation(true);
  if (!isNative(target, operands)) {
    Builder b(gemm);
    for (int side : {0, 1})
      widen({gemm, side},
            operands.a.isFloat(8) ? b.getF16Type() : b.getF32Type());
  }
  if (canMultiply(target, MmaKind::Wgmma, operands) &&
      gemm.getAPrologue().empty() && !gemm.getBPrologue().empty())
    transposeProduct(gemm);
}

static LogicalResult recordTarget(ModuleOp module, StringRef name) {
  Builder b(module);
  auto recorded =
      module->getAttrOfType<StringAttr>(TileDialect::kTargetAttrName);
  if (!name.empty() && !findTarget(name, module.getLoc()))
    return failure();
  if (!name.empty() && recorded && recorded.getValue() != name)
    return emitError(module.getLoc(), "this module is for ")
           << recorded.getValue() << ", not for " << name;
  if (!name.empty())
    module->setAttr(TileDialect::kTargetAttrName, b.getStringAttr(name));
  module->setAttr(TileDialect::kVersionAttrName,
                  b.getI64IntegerAttr(TileDialect::kFormatVersion));
  return success();
}

namespace {
struct FitToTargetPass : tile::impl::FitToTargetPassBase<FitToTargetPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(recordTarget(getOperation(), target)))
      return signalPassFailure();
    const Target *gpu = getTarget(getOperation());
    if (!gpu)
      return signalPassFailure();
    getOperation().walk([&](GemmOp gemm) {
      fitProduct(gemm, *gpu, {target, tf32, fastAccumulation});
    });
  }
};
} // namespace
