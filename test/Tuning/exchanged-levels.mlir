// tf32 wants levels in other threads than those that unpack them. Legality
// counts the buffer through which they move, so the default schedule fits.

// RUN: gemm-run %s --target=sm_90a --tf32 --device=sim --input={200x128,16x300,200x300}

// DEFINE: %{compile} = gemm-compile %s --target=sm_90a --tf32 --emit=nvvm --skip=tile-split-launch
// DEFINE: %{tile} = block = [128, 128, 64], epilogue = [128, 16]
// RUN: { not %{compile} --schedule="%{tile}, stages = 6" 2>&1 && \
// RUN:   %{compile} --schedule="%{tile}, stages = 5"; } | FileCheck %s

// CHECK: illegal schedule: needs [[#BYTES:]] bytes of shared memory; sm_90a has 232448; try stages = 5
// CHECK: tile.dispatch {{.*}} shared_bytes([[#BYTES - 36880]])
func.func @widened(%a: memref<?x128xf32>, %b: memref<16x?xi32>, %d: memref<?x?xf32>) {
  tile.gemm %a, %b outputs(%d : memref<?x?xf32>) packed_b(si4)
      : memref<?x128xf32>, memref<16x?xi32>
      prologue_b {
  ^bb0(%level: f16):
    %weight = arith.extf %level : f16 to f32
    tile.yield %weight : f32
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
