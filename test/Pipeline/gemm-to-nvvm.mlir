// RUN: gemm-opt %s --gemm-to-nvvm="target=sm_80 schedule={block = [32, 32, 16]}" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,F32 --implicit-check-not=nvgpu. --implicit-check-not=tensor
// RUN: gemm-opt %s --gemm-to-nvvm="target=sm_80 schedule={block = [32, 32, 16]} tf32=true" \
// RUN:   | FileCheck %s --check-prefixes=CHECK,TF32

// CHECK: func.func @f({{.*}} {tile.written})
// CHECK:   tile.dispatch
// CHECK: gpu.module @kernels
//   F32:   llvm.intr.fma
//  TF32:   nvvm.mma.sync {{.*}}<tf32>
func.func @f(%a: memref<64x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}
