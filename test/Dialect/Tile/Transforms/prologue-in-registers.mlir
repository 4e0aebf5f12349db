// A prologue keeps the ring, which holds the operand as it is stored.

// DEFINE: %{passes} = --tile-create-loops --tile-distribute-work --tile-promote-to-shared \
// DEFINE:   --tile-assign-layouts --tile-load-fragments --tile-form-rings --mlir-print-local-scope
// RUN: gemm-opt %s --tile-select-schedule="schedule='mma = mma_sync'" %{passes} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SYNC --implicit-check-not=tile.convert
// RUN: gemm-opt %s --tile-select-schedule="schedule='mma = wgmma'" %{passes} \
// RUN:   | FileCheck %s --check-prefixes=CHECK,WGMMA --implicit-check-not=tile.convert
// RUN: gemm-compile %s --emit=ptx -o - | FileCheck %s --check-prefix=PTX

//      CHECK: tile.ring.alloc {{.*}} [!tile.buffer<64x32xi8, {{[^!]*}}!tile.buffer<32x8xf16, {{[^!]*$}}
//      CHECK: %[[SLOT:.+]]:2 = tile.ring.wait

//  SYNC-NEXT: %[[X:.+]] = tile.read %[[SLOT]]#0[0, 0] {{.*}} -> tensor<64x16xi8,
//  SYNC-NEXT: %[[A:.+]] = tile.map %[[X]]
//       SYNC: %[[B:.+]] = tile.read %[[SLOT]]#1[0, 0]
//  SYNC-NEXT: tile.mma %[[A]], %[[B]]
//  SYNC-NEXT: tile.read %[[SLOT]]#0[0, 16]

// WGMMA-NEXT: %[[X:.+]] = tile.read %[[SLOT]]#0[0, 0] {{.*}} -> tensor<64x32xi8,
// WGMMA-NEXT: %[[A:.+]] = tile.map %[[X]]
//      WGMMA: tile.mma %[[A]], %[[SLOT]]#1, %{{.+}} using <wgmma [64, 8, 16]>
// WGMMA-NEXT: tile.ring.release

// PTX: wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {{[{][^}]*[}]}}, {{[{][^}]*[}]}}, %rd{{[0-9]+}}, 1, 1, 1, 1;

module attributes {tile.target = "sm_90a"} {
  func.func @dequantize(%levels: memref<64x256xi8>, %x: memref<256x8xf16>, %d: memref<64x8xf32>) {
    %a = tile.require_aligned %levels along 1 : memref<64x256xi8>
    %b = tile.require_aligned %x along 1 : memref<256x8xf16>
    tile.gemm %a, %b outputs(%d : memref<64x8xf32>) schedule(<block = [64, 8, 32], warp = [64, 8]>)
        : memref<64x256xi8>, memref<256x8xf16> prologue_a {
    ^bb0(%level: i8):
      %weight = arith.sitofp %level : i8 to f16
      tile.yield %weight : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}
