// RUN: gemm-opt %s --tile-simplify-broadcasts | FileCheck %s

!bias = memref<?x64xf32, strided<[0, 1]>>
!tile = tensor<32x64xf32>

// CHECK-LABEL: @equal_rows
//       CHECK: %[[ROWS:.+]] = memref.reinterpret_cast {{.*}} sizes: [32, 64], strides: [0, 1]
//       CHECK: tile.for_tiles (%{{.+}}, %[[N:.+]]) in
//  CHECK-NEXT:   tile.load %[[ROWS]][%c0{{.*}}, %[[N]]]
func.func @equal_rows(%bias: !bias, %d: memref<?x64xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %own = memref.dim %bias, %c0 : !bias
  %rows = memref.dim %d, %c0 : memref<?x64xf32>
  tile.require_equal %own, %rows, "the rows differ"
  tile.launch {
    tile.for_tiles (%m, %n) in (%rows, %c64) step [32, 64] {
      %x = tile.load %bias[%m, %n] : !bias -> !tile
      tile.store %x, %d[%m, %n] : !tile, memref<?x64xf32>
    }
  }
  return
}

// CHECK-LABEL: @bias_may_be_shorter
//       CHECK: tile.load %arg0
func.func @bias_may_be_shorter(%bias: !bias, %d: memref<?x64xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %rows = memref.dim %d, %c0 : memref<?x64xf32>
  tile.launch {
    tile.for_tiles (%m, %n) in (%rows, %c64) step [32, 64] {
      %x = tile.load %bias[%m, %n] : !bias -> !tile
      tile.store %x, %d[%m, %n] : !tile, memref<?x64xf32>
    }
  }
  return
}

// CHECK-LABEL: @a_sum_sees_the_zeros
//       CHECK: tile.load %arg0
func.func @a_sum_sees_the_zeros(%bias: !bias, %d: memref<?x64xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %rows = memref.dim %bias, %c0 : !bias
  tile.launch {
    tile.for_tiles (%m, %n) in (%rows, %c64) step [32, 64] {
      %x = tile.load %bias[%m, %n] : !bias -> !tile
      %sums = tile.reduce add %x along 0 : !tile -> tensor<1x64xf32>
      tile.store %sums, %d[%m, %n] : tensor<1x64xf32>, memref<?x64xf32>
    }
  }
  return
}
