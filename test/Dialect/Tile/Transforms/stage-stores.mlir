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
