// RUN: gemm-opt %s --tile-fit-to-target=target=sm_90a --tile-select-schedule \
// RUN:   | FileCheck %s --check-prefix=USUAL
// RUN: gemm-opt %s --tile-fit-to-target=target=sm_90a --tile-select-schedule=batch-invariant \
// RUN:   | FileCheck %s --implicit-check-not=split --implicit-check-not=stream_k
// RUN: gemm-opt %s --tile-fit-to-target=target=sm_89 --tile-select-schedule=batch-invariant \
// RUN:   | FileCheck %s --check-prefix=ADA
// RUN: not gemm-compile %s --target=sm_90a --batch-invariant --schedule="split = 2" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SHARED
// RUN: not gemm-compile %s --target=sm_90a --batch-invariant --schedule="work = stream_k" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SHARED

// SHARED: error: illegal schedule: a batch-invariant product cannot share K

!a = memref<?x8192xf8E4M3FN>
!b = memref<8192x1024xf8E4M3FN, strided<[1, 8192]>>

// USUAL: split =
// USUAL: fastmath<contract,afn>

// Tiles still suit M, but take the same steps along K.
// CHECK: operands = swapped
// CHECK: block = [128, {{[0-9]+}}, 128]
// CHECK: fastmath<afn>
// ADA: block = [{{[0-9]+}}, {{[0-9]+}}, [[STEP:[0-9]+]]]
// ADA: block = [{{[0-9]+}}, {{[0-9]+}}, [[STEP]]]
func.func @decode(%a: !a, %b: !b, %c: memref<?x1024xf32>) {
  tile.gemm %a, %b outputs(%c : memref<?x1024xf32>) : !a, !b {
  ^bb0(%sum: f32):
    %square = arith.mulf %sum, %sum fastmath<contract,afn> : f32
    tile.yield %square : f32
  }
  return
}
