// RUN: gemm-opt %s --tile-stage-stores --cse | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#columns = #tile.fragment<threads = (32):([0, 1]), values = (32):([1, 0])>

// Two buffers take turns, and the third store waits for the first.
// CHECK-LABEL: @tma
//       CHECK: %[[BUFFERS:.+]] = tile.alloc 2
//       CHECK: tile.copy_out_wait pending 0
//       CHECK: tile.sync
//       CHECK: %[[FIRST:.+]] = tile.slot %[[BUFFERS]][%c0_i32]
//  CHECK-NEXT: tile.write %{{.+}}, %[[FIRST]]
//  CHECK-NEXT: tile.sync async_fence
//  CHECK-NEXT: tile.elect
//  CHECK-NEXT:   tile.copy_out %[[FIRST]]
//       CHECK: %[[SECOND:.+]] = tile.slot %[[BUFFERS]][%c1_i32]
//       CHECK:   tile.copy_out %[[SECOND]]
//       CHECK:   tile.copy_out_wait pending 1
//       CHECK: tile.sync
//  CHECK-NEXT: tile.write %{{.+}}, %[[FIRST]]
//       CHECK:   tile.copy_out %[[FIRST]]
//       CHECK:   tile.copy_out_wait pending 0
func.func @tma(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %d = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<store = tma>) clusters(%i) threads(32) {
    %x = tile.fill %zero : tensor<32x32xf32, #rows>
    tile.store %x, %d[%i, %c0] : tensor<32x32xf32, #rows>, memref<?x?xf32>
    tile.store %x, %d[%i, %c32] : tensor<32x32xf32, #rows>, memref<?x?xf32>
    tile.store %x, %d[%i, %c64] : tensor<32x32xf32, #rows>, memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @unaligned_results_are_coalesced
//       CHECK: %[[SCATTERED:.+]] = tile.fill
//  CHECK-NEXT: %[[LINES:.+]] = tile.convert %[[SCATTERED]]
//  CHECK-NEXT: tile.store %[[LINES]]
//  CHECK-NEXT: %[[ALREADY:.+]] = tile.fill
//  CHECK-NEXT: tile.store %[[ALREADY]]
func.func @unaligned_results_are_coalesced(%d: memref<?x?xf32>, %i: index, %zero: f32) {
  tile.launch schedule(<store = tma>) clusters(%i) threads(32) {
    %x = tile.fill %zero : tensor<32x32xf32, #rows>
    tile.store %x, %d[%i, %i] : tensor<32x32xf32, #rows>, memref<?x?xf32>
    %y = tile.fill %zero : tensor<32x32xf32, #columns>
    tile.store %y, %d[%i, %i] : tensor<32x32xf32, #columns>, memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @direct
//       CHECK: %[[X:.+]] = tile.fill
//  CHECK-NEXT: tile.store %[[X]]
func.func @direct(%d: memref<?x?xf32>, %i: index, %zero: f32) {
  tile.launch schedule(<store = direct>) clusters(%i) threads(32) {
    %x = tile.fill %zero : tensor<32x32xf32, #rows>
    tile.store %x, %d[%i, %i] : tensor<32x32xf32, #rows>, memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @addend_goes_through_the_buffer
//       CHECK: %[[LINES:.+]] = tile.load
//       CHECK: %[[BUFFER:.+]] = tile.slot
//  CHECK-NEXT: tile.write %[[LINES]], %[[BUFFER]]
//  CHECK-NEXT: tile.sync
//  CHECK-NEXT: %[[SCATTERED:.+]] = tile.read %[[BUFFER]]
//  CHECK-NEXT: %[[RESULT:.+]] = tile.map %[[SCATTERED]]
//       CHECK: tile.write %[[RESULT]], %[[BUFFER]]
func.func @addend_goes_through_the_buffer(%any: memref<?x?xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  %d = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<store = tma>) clusters(%i) threads(32) {
    %x = tile.load %d[%i, %c0] : memref<?x?xf32> -> tensor<32x32xf32, #rows>
    %y = tile.map %x : (tensor<32x32xf32, #rows>) -> tensor<32x32xf32, #rows> {
    ^bb0(%element: f32):
      %negated = arith.negf %element : f32
      tile.yield %negated : f32
    }
    tile.store %y, %d[%i, %c0] : tensor<32x32xf32, #rows>, memref<?x?xf32>
  }
  return
}

// Copies of other types lie between two uses of a buffer, and may go on.
// CHECK-LABEL: @two_results
//       CHECK: tile.copy_out_wait pending 0
//   CHECK-NOT: tile.copy_out_wait
//       CHECK: tile.copy_out_wait pending 2
func.func @two_results(%any: memref<?x?xf32>, %other: memref<?x?xi32>, %i: index, %zero: f32, %one: i32) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %d = tile.require_aligned %any along 1 : memref<?x?xf32>
  %e = tile.require_aligned %other along 1 : memref<?x?xi32>
  tile.launch schedule(<store = tma>) clusters(%i) threads(32) {
    %x = tile.fill %zero : tensor<32x32xf32, #rows>
    %y = tile.fill %one : tensor<32x32xi32, #rows>
    tile.store %x, %d[%i, %c0] : tensor<32x32xf32, #rows>, memref<?x?xf32>
    tile.store %y, %e[%i, %c0] : tensor<32x32xi32, #rows>, memref<?x?xi32>
    tile.store %x, %d[%i, %c32] : tensor<32x32xf32, #rows>, memref<?x?xf32>
    tile.store %x, %d[%i, %c64] : tensor<32x32xf32, #rows>, memref<?x?xf32>
  }
  return
}
