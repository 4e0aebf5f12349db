// RUN: gemm-opt %s --tile-share-launches --split-input-file | FileCheck %s

!m = memref<8x8xf32>
!window = memref<8x8xf32, strided<[8, 1], offset: 64>>

// Constants and the proof of alignment move along; offsets do not matter.
//      CHECK: func.func private @launch(%[[FROM:[^:]*]]: memref<8x8xf32, strided<[8, 1], offset: ?>>, %[[TO:[^:]*]]: memref
// CHECK-SAME:     tilegemm.launch_of = "first"
//      CHECK:   %[[ALIGNED:.*]] = tile.require_aligned %[[FROM]] along 1
//      CHECK:   %[[ZERO:.*]] = arith.constant 0
//      CHECK:   tile.launch
//      CHECK:     tile.load %[[ALIGNED]][%[[ZERO]], %[[ZERO]]]
//      CHECK:     tile.store %{{.*}}, %[[TO]][

// CHECK-LABEL: func.func @first
//       CHECK:   call @launch(
//   CHECK-NOT:   tile.launch
func.func @first(%a: !m, %d: !m) {
  %c0 = arith.constant 0 : index
  %aligned = tile.require_aligned %a along 1 : !m
  tile.launch prepared {
    %x = tile.load %aligned[%c0, %c0] : !m -> tensor<8x8xf32>
    tile.store %x, %d[%c0, %c0] : tensor<8x8xf32>, !m
  }
  return
}

// CHECK-LABEL: func.func @second
func.func @second(%a: !window, %d: !m) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %aligned = tile.require_aligned %a along 1 : !window
  // CHECK: call @launch(
  tile.launch prepared {
    %x = tile.load %aligned[%c0, %c0] : !window -> tensor<8x8xf32>
    tile.store %x, %d[%c0, %c0] : tensor<8x8xf32>, !m
  }
  // Without the proof, or with another constant, it is another kernel.
  // CHECK-NEXT: tile.launch
  tile.launch prepared {
    %x = tile.load %a[%c0, %c0] : !window -> tensor<8x8xf32>
    tile.store %x, %d[%c0, %c0] : tensor<8x8xf32>, !m
  }
  // CHECK: tile.launch
  tile.launch prepared {
    %x = tile.load %aligned[%c4, %c4] : !window -> tensor<8x8xf32>
    tile.store %x, %d[%c4, %c4] : tensor<8x8xf32>, !m
  }
  return
}

// -----

!m = memref<8x8xf32>

// CHECK-LABEL: func.func @position_from_the_host
//   CHECK-NOT: call
func.func @position_from_the_host(%a: !m, %i: index) {
  tile.launch prepared {
    %x = tile.load %a[%i, %i] : !m -> tensor<8x8xf32>
  }
  tile.launch prepared {
    %x = tile.load %a[%i, %i] : !m -> tensor<8x8xf32>
  }
  return
}
