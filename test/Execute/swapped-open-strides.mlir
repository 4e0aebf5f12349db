// A schedule is judged by the layouts that the passes will take after the swap.

// RUN: not gemm-compile %s --target=sm_80 --emit=tile \
// RUN:   --schedule="operands = swapped, block = [32, 8, 16], warp = [16, 8]" 2>&1 | FileCheck %s
// CHECK: illegal schedule: fma multiplies 4x32x4 at a time
// RUN: gemm-run %s --target=sm_80 --device=sim --check --schedule="operands = swapped, block = [32, 32, 16]"

!open = memref<40x40xf32, strided<[?, ?]>>

func.func @product(%a: !open, %b: !open, %d: !open) {
  linalg.matmul ins(%a, %b : !open, !open) outs(%d : !open)
  return
}
