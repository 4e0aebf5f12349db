// RUN: gemm-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @equal_sizes
//   CHECK-NOT: "same
//       CHECK: "unknown"
//  CHECK-NEXT: "different"
func.func @equal_sizes(%m: index, %n: index) {
  %c4 = arith.constant 4 : index
  %c2 = arith.constant 2 : index
  %sum = arith.addi %c2, %c2 : index
  tile.require_equal %m, %m, "same value"
  tile.require_equal %c4, %sum, "same number"
  tile.require_equal %m, %n, "unknown"
  tile.require_equal %c2, %c4, "different"
  return
}

// CHECK-LABEL: @map_of_its_arguments
//       CHECK: %[[Y:.+]] = tile.load %arg1
//  CHECK-NEXT: tile.store %[[Y]]
func.func @map_of_its_arguments(%a: memref<8x8xf32>, %b: memref<8x8xf32>, %i: index) {
  tile.launch {
    %x = tile.load %a[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
    %y = tile.load %b[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
    %z = tile.map %x, %y : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32> {
    ^bb0(%first: f32, %second: f32):
      tile.yield %second : f32
    }
    tile.store %z, %a[%i, %i] : tensor<8x8xf32>, memref<8x8xf32>
  }
  return
}

// An argument of the function is not one of the map. A kernel's constants stay
// in the kernel.
// CHECK-LABEL: @map_of_a_scalar
//  CHECK-NEXT: tile.launch
//  CHECK-NEXT: arith.constant 0 : index
//       CHECK: tile.map
func.func @map_of_a_scalar(%scalar: f32, %a: memref<8x8xf32>) {
  tile.launch {
    %i = arith.constant 0 : index
    %x = tile.load %a[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
    %y = tile.map %x : (tensor<8x8xf32>) -> tensor<8x8xf32> {
    ^bb0(%element: f32):
      tile.yield %scalar : f32
    }
    tile.store %y, %a[%i, %i] : tensor<8x8xf32>, memref<8x8xf32>
  }
  return
}
