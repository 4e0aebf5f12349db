// RUN: gemm-opt %s --tile-select-schedule --tile-create-loops --tile-prepare-operands \
// RUN:   --tile-split-launch | FileCheck %s

!a = memref<60x1024xf16>
!b = memref<1024x128xf16>
!d = memref<60x128xf32>

module attributes {tile.target = "sm_90a"} {
  // The parts hold whole tiles.
  // CHECK-LABEL: @beyond_a_cluster
  //       CHECK: %[[MEMORY:.+]] = memref.alloc() {{.*}} : memref<12x64x128xf32>
  //       CHECK: %[[PARTS:.+]] = tile.require_aligned %[[MEMORY]] along 1
  //       CHECK: tile.for_tiles (%[[PART:.+]], %[[M:.+]], %[[N:.+]]) in {{.*}} step [1, 64, 64]
  //       CHECK:   %[[PARTIAL:.+]] = scf.for
  //       CHECK:     tile.mma
  //       CHECK:   tile.store %[[PARTIAL]], %[[PARTS]][%[[PART]], %[[M]], %[[N]]]
  //       CHECK: tile.launch prepared
  //       CHECK:   tile.for_tiles {{.*}} step [16, 64]
  //       CHECK:     %[[SUM:.+]] = scf.for
  // CHECK-COUNT-12:    tile.load %[[PARTS]]
  //       CHECK:     %[[Y:.+]] = tile.map %[[SUM]] : (tensor<16x64xf32>)
  //       CHECK:       arith.negf
  //       CHECK:     tile.store %[[Y]]
  func.func @beyond_a_cluster(%a: !a, %b: !b, %d: !d) {
    tile.gemm %a, %b outputs(%d : !d) schedule(<
        block = [64, 64, 64], cluster = [1, 1], split = 12>) : !a, !b {
    ^bb0(%sum: f32):
      %y = arith.negf %sum : f32
      tile.yield %y : f32
    }
    return
  }

  // CHECK-LABEL: @in_a_cluster
  //   CHECK-NOT: memref<4x64x128xf32>
  //       CHECK: return
  func.func @in_a_cluster(%a: !a, %b: !b, %d: !d) {
    tile.gemm %a, %b outputs(%d : !d) schedule(<
        block = [64, 64, 64], cluster = [1, 1], split = 4>) : !a, !b {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // The sum of a row needs the whole tile, so this is left to a tile.join.
  // CHECK-LABEL: @not_elementwise
  //   CHECK-NOT: memref<12x
  //       CHECK: return
  func.func @not_elementwise(%a: !a, %b: memref<1024x64xf16>, %d: memref<60x1xf32>) {
    %c0 = arith.constant 0 : index
    %c60 = arith.constant 60 : index
    %c64 = arith.constant 64 : index
    %c1024 = arith.constant 1024 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<cluster = [1, 1], split = 12>) {
      tile.for_tiles (%m, %n) in (%c60, %c64) step [64, 64] {
        %zeros = tile.fill %zero : tensor<64x64xf32>
        %sum = scf.for %k = %c0 to %c1024 step %c64 iter_args(%acc = %zeros) -> tensor<64x64xf32> {
          %x = tile.load %a[%m, %k] : !a -> tensor<64x64xf16>
          %y = tile.load %b[%k, %n] : memref<1024x64xf16> -> tensor<64x64xf16>
          %next = tile.mma %x, %y, %acc : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
          scf.yield %next : tensor<64x64xf32>
        }
        %rows = tile.reduce add %sum along 1 : tensor<64x64xf32> -> tensor<64x1xf32>
        tile.store %rows, %d[%m, %n] : tensor<64x1xf32>, memref<60x1xf32>
      }
    }
    return
  }
}
