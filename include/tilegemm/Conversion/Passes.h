//===- Passes.h - Passes into and out of the tile dialect -------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_PASSES_H
#define TILEGEMM_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace tilegemm {

/// The form that kernels take in a `gpu.binary`.
enum class KernelFormat { Simulator, PTX, Cubin };

namespace tile {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tile

} // namespace tilegemm

#endif // TILEGEMM_CONVERSION_PASSES_H
