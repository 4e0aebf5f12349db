//===- BuildKernel.h - From a formula to the tile dialect -------*- C++ -*-===//
//
// An axis that only A varies along is M, one that only B does is N, and any
// other is a batch. Axes of a kind merge as far as all strides allow; M and N
// that are left over become batches too. What tile.gemm cannot take, such as a
// K that is no single stride, is first copied to the workspace.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_BUILDKERNEL_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_BUILDKERNEL_H

#include "Conversion/LinalgToTile/Kernel.h"
#include "Conversion/LinalgToTile/Sizes.h"

namespace tilegemm::tile {

/// Builds a tile.gemm or a tile.elementwise, after any kernels that prepare its
/// operands. Gives the number of kernels.
unsigned buildKernel(mlir::ImplicitLocOpBuilder &b, Sizes &sizes,
                     const Space &space, Kernel &kernel);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_BUILDKERNEL_H
