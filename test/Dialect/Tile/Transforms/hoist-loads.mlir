// RUN: gemm-opt %s --tile-hoist-loads | FileCheck %s

// A thread has 255 registers. The sum takes 128, and each addend 64.
#whole = #tile.fragment<threads = (32):([1, 0]), values = (128):([0, 1])>
#half = #tile.fragment<threads = (32):([1, 0]), values = (64):([0, 1])>
!sum = tensor<32x128xf32, #whole>
!part = tensor<32x64xf32, #half>

// CHECK-LABEL: @as_far_as_registers_allow
//       CHECK: tile.load %[[C:.+]][%arg1, %c0]
//  CHECK-NEXT: scf.for
//       CHECK: tile.map
//       CHECK: %[[NEXT:.+]] = arith.addi %c0, %c64
//  CHECK-NEXT: tile.load %[[C]][%arg1, %[[NEXT]]]
//  CHECK-NEXT: tile.store
//       CHECK: tile.map
func.func @as_far_as_registers_allow(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch persistent clusters(%i) threads(32) {
    %zeros = tile.fill %zero : !sum
    %sum = scf.for %k = %c0 to %i step %c64 iter_args(%acc = %zeros) -> !sum {
      scf.yield %acc : !sum
    }
    %c_left = tile.load %c[%i, %c0] : memref<?x?xf32> -> !part
    %left = tile.slice %sum[0, 0] : !sum -> !part
    %d_left = tile.map %left, %c_left : (!part, !part) -> !part {
    ^bb0(%x: f32, %y: f32):
      %z = arith.addf %x, %y : f32
      tile.yield %z : f32
    }
    tile.store %d_left, %c[%i, %c0] : !part, memref<?x?xf32>
    %next = arith.addi %c0, %c64 : index
    %c_right = tile.load %c[%i, %next] : memref<?x?xf32> -> !part
    %right = tile.slice %sum[0, 64] : !sum -> !part
    %d_right = tile.map %right, %c_right : (!part, !part) -> !part {
    ^bb0(%x: f32, %y: f32):
      %z = arith.addf %x, %y : f32
      tile.yield %z : f32
    }
    tile.store %d_right, %c[%i, %next] : !part, memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @index_comes_from_the_loop
//       CHECK: scf.for
//       CHECK: tile.load
func.func @index_comes_from_the_loop(%any: memref<?x?xf32>, %i: index) {
  %c0 = arith.constant 0 : index
  %c = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch persistent clusters(%i) threads(32) {
    %row = scf.for %k = %c0 to %i step %i iter_args(%last = %c0) -> index {
      scf.yield %k : index
    }
    %x = tile.load %c[%row, %c0] : memref<?x?xf32> -> !part
    tile.store %x, %c[%i, %c0] : !part, memref<?x?xf32>
  }
  return
}
