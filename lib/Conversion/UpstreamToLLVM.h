//===- UpstreamToLLVM.h - Upstream's dialects in the LLVM dialect -*- C++
//-*-===//

#ifndef TILEGEMM_CONVERSION_UPSTREAMTOLLVM_H
#define TILEGEMM_CONVERSION_UPSTREAMTOLLVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace tilegemm::tile {

/// Converts everything in `op` with `patterns`, and with upstream's for
/// `arith`, `cf`, `memref`, `scf`, `ub` and `vector`. Only the LLVM and NVVM
/// dialects and `tile.mma_sync` may remain.
mlir::LogicalResult convertToLLVM(mlir::Operation *op,
                                  const mlir::LLVMTypeConverter &converter,
                                  mlir::RewritePatternSet patterns);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_UPSTREAMTOLLVM_H
