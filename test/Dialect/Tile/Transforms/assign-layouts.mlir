// RUN: gemm-opt %s --tile-assign-layouts --split-input-file --verify-diagnostics | FileCheck %s

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [64, 64], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>
!buffer = !tile.buffer<64x64xf16, row_major, swizzle = 128>

// The product's fragment reaches the loop, the map and the other input.
//       CHECK: #[[SUMS:.+]] = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]), values = (2, 2, 8):([0, 1], [8, 0], [0, 8])>
// CHECK-LABEL: @product_decides
//   CHECK-NOT: tile.convert
//       CHECK: tile.fill {{.*}} #[[SUMS]]>
//       CHECK: scf.for {{.*}} -> (tensor<64x64xf32, #[[SUMS]]>)
//       CHECK: tile.load {{.*}} -> tensor<64x64xf16, #[[SUMS]]>
//  CHECK-NEXT: tile.map {{.*}} -> tensor<64x64xf32, #[[SUMS]]>
func.func @product_decides(%c: memref<?x?xf16>, %i: index, %zero: f32) {
  tile.launch schedule(#schedule) clusters(%i) threads(128) {
    %x = tile.alloc 1 : !buffer
    %zeros = tile.fill %zero : tensor<64x64xf32>
    %sum = scf.for %k = %i to %i step %i iter_args(%acc = %zeros) -> tensor<64x64xf32> {
      %next = tile.mma %x, %x, %acc using <wgmma [64, 64, 16]> : !buffer, !buffer -> tensor<64x64xf32>
      scf.yield %next : tensor<64x64xf32>
    }
    %old = tile.load %c[%i, %i] : memref<?x?xf16> -> tensor<64x64xf16>
    %new = tile.map %sum, %old : (tensor<64x64xf32>, tensor<64x64xf16>) -> tensor<64x64xf32> {
    ^bb0(%first: f32, %second: f16):
      tile.yield %first : f32
    }
  }
  return
}

// A row of the sums lies in one warp, but a column spans four.
// CHECK-LABEL: @reductions_stay_in_a_warp
//       CHECK: %[[SUM:.+]] = tile.mma
//  CHECK-NEXT: tile.reduce add %[[SUM]] along 1
//  CHECK-NEXT: %[[MOVED:.+]] = tile.convert %[[SUM]]
//  CHECK-NEXT: tile.reduce add %[[MOVED]] along 0
func.func @reductions_stay_in_a_warp(%i: index, %zero: f32) {
  tile.launch schedule(#schedule) clusters(%i) threads(128) {
    %x = tile.alloc 1 : !buffer
    %zeros = tile.fill %zero : tensor<64x64xf32>
    %sum = tile.mma %x, %x, %zeros using <wgmma [64, 64, 16]> : !buffer, !buffer -> tensor<64x64xf32>
    %rows = tile.reduce add %sum along 1 : tensor<64x64xf32> -> tensor<64x1xf32>
    %columns = tile.reduce add %sum along 0 : tensor<64x64xf32> -> tensor<1x64xf32>
  }
  return
}

// -----

//   CHECK-DAG: #[[WIDE:.+]] = #tile.fragment<threads = (4, 8):([0, 8], [1, 0]), values = (8, 4):([0, 1], [8, 0])>
//   CHECK-DAG: #[[NARROW:.+]] = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
// CHECK-LABEL: @accesses_decide
//       CHECK: tile.load {{.*}} #[[WIDE]]>
//  CHECK-NEXT: tile.load {{.*}} #[[NARROW]]>
func.func @accesses_decide(%any: memref<?x?xf16>, %columns: memref<?x?xf16, strided<[1, ?]>>, %n: index) {
  %c0 = arith.constant 0 : index
  %aligned = tile.require_aligned %any along 1 : memref<?x?xf16>
  tile.launch clusters(%n) threads(32) {
    %x = tile.load %aligned[%c0, %c0] : memref<?x?xf16> -> tensor<32x32xf16>
    %y = tile.load %columns[%c0, %c0] : memref<?x?xf16, strided<[1, ?]>> -> tensor<32x32xf16>
  }
  return
}

// -----

func.func @no_instruction(%n: index, %zero: f32) {
  tile.launch clusters(%n) threads(32) {
    %x = tile.fill %zero : tensor<8x8xf32>
    // expected-error @below {{no instruction is chosen; run -tile-promote-to-shared}}
    %sum = tile.mma %x, %x, %x : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  }
  return
}
