// RUN: gemm-opt %s --tile-subtile-epilogue | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>

// CHECK-LABEL: @two_parts
//       CHECK: %[[SUM:.+]] = tile.fill
//       CHECK: %[[C0:.+]] = tile.load %arg0[%arg1, %arg1] {{.*}} -> tensor<32x16xf32
//  CHECK-NEXT: %[[S0:.+]] = tile.slice %[[SUM]][0, 0]
//  CHECK-NEXT: %[[D0:.+]] = tile.map %[[S0]], %[[C0]]
//       CHECK: tile.store %[[D0]], %arg0[%arg1, %arg1]
//       CHECK: %[[FROM:.+]] = arith.addi %arg1, %c16
//  CHECK-NEXT: %[[C1:.+]] = tile.load %arg0[%arg1, %[[FROM]]]
//  CHECK-NEXT: %[[S1:.+]] = tile.slice %[[SUM]][0, 16]
//  CHECK-NEXT: %[[D1:.+]] = tile.map %[[S1]], %[[C1]]
//       CHECK: %[[TO:.+]] = arith.addi %arg1, %c16
//  CHECK-NEXT: tile.store %[[D1]], %arg0[%arg1, %[[TO]]]
//  CHECK-NEXT: }
func.func @two_parts(%c: memref<?x?xf32>, %i: index, %zero: f32) {
  tile.launch schedule(<epilogue = [32, 16]>) {
    %sum = tile.fill %zero : !tile
    %old = tile.load %c[%i, %i] : memref<?x?xf32> -> !tile
    %new = tile.map %sum, %old : (!tile, !tile) -> !tile {
    ^bb0(%x: f32, %y: f32):
      %z = arith.addf %x, %y : f32
      tile.yield %z : f32
    }
    tile.store %new, %c[%i, %i] : !tile, memref<?x?xf32>
  }
  return
}

// Half of the rows would leave half of the threads out.
// CHECK-LABEL: @no_equal_parts
//       CHECK: %[[SUM:.+]] = tile.fill
//  CHECK-NEXT: tile.store %[[SUM]]
func.func @no_equal_parts(%d: memref<?x?xf32>, %i: index, %zero: f32) {
  tile.launch schedule(<epilogue = [16, 32]>) {
    %sum = tile.fill %zero : !tile
    tile.store %sum, %d[%i, %i] : !tile, memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @iota_counts_on
//       CHECK: tile.iota %arg1 along 1 : tensor<32x16xi32
//       CHECK: %[[START:.+]] = arith.addi %arg1, %c16
//  CHECK-NEXT: tile.iota %[[START]] along 1 : tensor<32x16xi32
func.func @iota_counts_on(%d: memref<?x?xi32>, %i: index) {
  tile.launch schedule(<epilogue = [32, 16]>) {
    %columns = tile.iota %i along 1 : tensor<32x32xi32, #rows>
    tile.store %columns, %d[%i, %i] : tensor<32x32xi32, #rows>, memref<?x?xi32>
  }
  return
}

// A broadcast is loaded once, unless its edge may lie in the tile.
// CHECK-LABEL: @row_scales
//       CHECK: %[[SCALES:.+]] = tile.load %arg0
//       CHECK: tile.load %arg1
//       CHECK: tile.store %[[SCALES]]
//   CHECK-NOT: tile.load %arg0
//       CHECK: tile.load %arg1
//       CHECK: tile.store %[[SCALES]]
!inside = memref<?x32xf32, strided<[1, 0]>>
!ragged = memref<?x?xf32, strided<[1, 0]>>
func.func @row_scales(%s: !inside, %t: !ragged, %d: memref<?x?xf32>, %e: memref<?x?xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  tile.launch schedule(<epilogue = [32, 16]>) {
    %x = tile.load %s[%i, %c0] : !inside -> !tile
    %y = tile.load %t[%i, %c0] : !ragged -> !tile
    tile.store %x, %d[%i, %i] : !tile, memref<?x?xf32>
    tile.store %y, %e[%i, %i] : !tile, memref<?x?xf32>
  }
  return
}
