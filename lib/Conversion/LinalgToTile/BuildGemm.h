//===- BuildGemm.h - A contraction as tile.gemm -----------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_BUILDGEMM_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_BUILDGEMM_H

#include "Conversion/LinalgToTile/Contraction.h"

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tilegemm::tile {

/// The memory that a contraction works on, shaped like its operands.
struct GemmBuffers {
  mlir::Value a, b, result;
  /// What the sums are added to: a memref, a scalar, or null for zero.
  mlir::Value initial;
  /// If not null, the body of an elementwise op to apply to each result.
  mlir::Block *epilogue = nullptr;
};

mlir::LogicalResult buildGemm(mlir::ImplicitLocOpBuilder &b,
                              const Contraction &contraction,
                              const GemmBuffers &buffers);

/// A view of `memref` with its dimensions in this order.
mlir::Value permute(mlir::ImplicitLocOpBuilder &b, mlir::Value memref,
                    llvm::ArrayRef<unsigned> order);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_BUILDGEMM_H
