//===- PassDetail.h - The dialects that conversions create ------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_PASSDETAIL_H
#define TILEGEMM_CONVERSION_PASSDETAIL_H

#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tilegemm/Conversion/Passes.h"

#endif // TILEGEMM_CONVERSION_PASSDETAIL_H
