// RUN: gemm-opt %s --tile-distribute-threads --canonicalize --cse --split-input-file | FileCheck %s

#quads = #tile.fragment<threads = (4, 8):([0, 1], [1, 0]), values = (2):([0, 4])>
#sums = #tile.fragment<threads = (4, 8):([0, 0], [1, 0]), values = ():()>
!tile = tensor<8x8xf32, #quads>

module attributes {tile.target = "sm_80"} {
  //   CHECK-LABEL: @map_runs_for_each_value
  // CHECK-COUNT-2: arith.mulf
  //     CHECK-NOT: arith.mulf
  func.func @map_runs_for_each_value(%a: memref<8x8xf32>, %i: index) {
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %i] : memref<8x8xf32> -> !tile
      %y = tile.map %x : (!tile) -> !tile {
      ^bb0(%element: f32):
        %square = arith.mulf %element, %element : f32
        tile.yield %square : f32
      }
      tile.store %y, %a[%i, %i] : !tile, memref<8x8xf32>
    }
    return
  }

  // A thread adds its own values, and two shuffles join the four of a row.
  //   CHECK-LABEL: @reduce
  //         CHECK: arith.addf
  // CHECK-COUNT-2: nvvm.shfl.sync{{ +}}bfly
  //     CHECK-NOT: nvvm.shfl
  func.func @reduce(%a: memref<8x8xf32>, %i: index) {
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %i] : memref<8x8xf32> -> !tile
      %y = tile.reduce add %x along 1 : !tile -> tensor<8x1xf32, #sums>
      tile.store %y, %a[%i, %i] : tensor<8x1xf32, #sums>, memref<8x8xf32>
    }
    return
  }

  // CHECK-LABEL: @halves_go_in_pairs
  //       CHECK: arith.mulf {{.*}} : vector<2xf16>
  //   CHECK-NOT: arith.mulf
  func.func @halves_go_in_pairs(%a: memref<8x8xf16>, %i: index) {
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %i] : memref<8x8xf16> -> tensor<8x8xf16, #quads>
      %y = tile.map %x : (tensor<8x8xf16, #quads>) -> tensor<8x8xf16, #quads> {
      ^bb0(%element: f16):
        %square = arith.mulf %element, %element : f16
        tile.yield %square : f16
      }
      tile.store %y, %a[%i, %i] : tensor<8x8xf16, #quads>, memref<8x8xf16>
    }
    return
  }
}
