//===- UpstreamToLLVM.cpp - Upstream's dialects in the LLVM dialect -------===//

#include "Conversion/UpstreamToLLVM.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

LogicalResult tile::convertToLLVM(Operation *op,
                                  const LLVMTypeConverter &converter,
                                  RewritePatternSet patterns) {
  MLIRContext *context = op->getContext();
  ConversionConfig config;
  config.allowPatternRollback = false;

  RewritePatternSet branches(context);
  populateSCFToControlFlowConversionPatterns(branches);
  ConversionTarget unstructured(*context);
  unstructured.addIllegalOp<scf::ForOp, scf::IfOp>();
  unstructured.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(applyPartialConversion(op, unstructured, std::move(branches),
                                    config)))
    return failure();

  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);
  // NVGPU ops take their registers as vectors of rank 2.
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorFromElementsUnrollPatterns(patterns);
  // The canonicaliser makes these of a repacking that keeps the order.
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<ModuleOp, gpu::GPUModuleOp, MmaSyncOp, WgmmaOp,
                    StoreAsyncOp>();
  if (failed(applyFullConversion(op, target, std::move(patterns), config)))
    return failure();

  SmallVector<UnrealizedConversionCastOp> casts;
  op->walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}
