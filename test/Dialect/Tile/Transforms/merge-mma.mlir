// DEFINE: %{passes} = --tile-create-loops --tile-distribute-work --tile-promote-to-shared --tile-multicast \
// DEFINE:   --tile-assign-layouts --tile-load-fragments --tile-merge-mma --mlir-print-local-scope
// RUN: gemm-opt %s --tile-select-schedule="schedule='cluster = [2, 1]'" %{passes} | FileCheck %s
// RUN: gemm-opt %s --tile-select-schedule %{passes} --tile-form-rings | FileCheck %s --check-prefix=RING
// RUN: gemm-opt %s --tile-select-schedule="schedule='block = [64, 256, 64], warp = [64, 128]'" %{passes} \
// RUN:   | FileCheck %s --check-prefix=WIDE --implicit-check-not=beside
// RUN: gemm-opt %s --tile-select-schedule="schedule='mma = mma_sync'" %{passes} \
// RUN:   | FileCheck %s --check-prefix=SYNC --implicit-check-not=beside
// RUN: not gemm-opt %s --tile-select-schedule="schedule='block = [128, 256, 64], warp = [64, 256]'" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REGISTERS

//      CHECK: cluster = [2, 1], block = [128, 128, 64], warp = [64, 128], {{.*}} stages = 4
//      CHECK: %[[SUMS:.+]]:2 = scf.for
// CHECK-NEXT:   %[[A:.+]] = tile.fetch
// CHECK-NEXT:   %[[B:.+]] = tile.fetch {{.*}} beside({{.*}}) using tma multicast [0] {{.*}} -> !tile.buffer<64x256xbf16,
// CHECK-NEXT:   tile.mma %[[A]], %[[B]], %{{.+}} using <wgmma [64, 256, 16]>
// CHECK-NEXT:   scf.yield
//      CHECK: %[[GATE:.+]] = tile.slice %[[SUMS]]#0[0, 0]
// CHECK-NEXT: %[[UP:.+]] = tile.slice %[[SUMS]]#0[0, 128]
// CHECK-NEXT: tile.map %[[GATE]], %[[UP]]

//      RING: tile.copy_in {{.*}}, %[[SLOT:.+]]#1 half 0 using tma
// RING-NEXT: tile.copy_in {{.*}}, %[[SLOT]]#1 half 1 using tma

// No instruction spans the two.
// WIDE-COUNT-2: using <wgmma [64, 128, 16]>

// Products on registers share each step of A instead.
//      SYNC: %[[A:.+]] = tile.read %{{.+}}[0, 0]
// SYNC-NEXT: %[[GATE:.+]] = tile.read %{{.+}}[0, 0]
// SYNC-NEXT: %[[UP:.+]] = tile.read %{{.+}}[0, 0]
// SYNC-NEXT: tile.mma %[[A]], %[[GATE]]
// SYNC-NEXT: tile.mma %[[A]], %[[UP]]

// REGISTERS: illegal schedule: needs 280 registers a thread

!matrix = memref<4096x4096xbf16>

module attributes {tile.target = "sm_90a"} {
  func.func @pair(%x: !matrix, %w1: !matrix, %w3: !matrix, %d: memref<4096x4096xf32>) {
    %a = tile.require_aligned %x along 1 : !matrix
    %gate = tile.require_aligned %w1 along 1 : !matrix
    %up = tile.require_aligned %w3 along 1 : !matrix
    tile.gemm %a, %gate, %up outputs(%d : memref<4096x4096xf32>) : !matrix, !matrix, !matrix {
    ^bb0(%first: f32, %second: f32):
      %gated = arith.mulf %first, %second : f32
      tile.yield %gated : f32
    }
    return
  }
}
