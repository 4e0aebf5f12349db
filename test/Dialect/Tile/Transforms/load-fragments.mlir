// RUN: gemm-opt %s --tile-load-fragments | FileCheck %s

#one_warp = #tile.schedule<
    cluster = [1, 1], block = [16, 8, 32], warp = [16, 8], mma = mma_sync,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [16, 8], store = direct>
#sums = #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 2):([0, 1], [8, 0])>
!a = !tile.buffer<16x32xf16, row_major, swizzle = 64>
!b = !tile.buffer<32x8xf16, column_major, swizzle = 64>

// These are the fragments of mma.m16n8k16 in the PTX ISA.
//   CHECK-DAG: #[[A:.+]] = #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 2, 2):([0, 1], [8, 0], [0, 8])>
//   CHECK-DAG: #[[B:.+]] = #tile.fragment<threads = (4, 8):([2, 0], [0, 1]), values = (2, 2):([1, 0], [8, 0])>
// CHECK-LABEL: @one_instruction_deep
//       CHECK: %[[A0:.+]] = tile.read %0[0, 0] {{.*}} tensor<16x16xf16, #[[A]]>
//  CHECK-NEXT: %[[B0:.+]] = tile.read %1[0, 0] {{.*}} tensor<16x8xf16, #[[B]]>
//  CHECK-NEXT: %[[HALF:.+]] = tile.mma %[[A0]], %[[B0]]
//  CHECK-NEXT: %[[A1:.+]] = tile.read %0[0, 16]
//  CHECK-NEXT: %[[B1:.+]] = tile.read %1[16, 0]
//  CHECK-NEXT: tile.mma %[[A1]], %[[B1]], %[[HALF]]
//  CHECK-NEXT: }
func.func @one_instruction_deep(%zero: f32) {
  tile.launch schedule(#one_warp) {
    %a = tile.alloc 1 : !a
    %b = tile.alloc 1 : !b
    %acc = tile.fill %zero : tensor<16x8xf32, #sums>
    %sum = tile.mma %a, %b, %acc using <mma_sync [16, 8, 16]> : !a, !b -> tensor<16x8xf32, #sums>
  }
  return
}

!a32 = !tile.buffer<16x8xf32, row_major, swizzle = 32>
!b32 = !tile.buffer<8x8xf32, row_major, swizzle = 32>

// CHECK-LABEL: @tf32_is_rounded
//       CHECK: %[[X:.+]] = tile.read
//       CHECK: %[[Y:.+]] = tile.read
//       CHECK: %[[LHS:.+]] = tile.map %[[X]]
//       CHECK: %[[RHS:.+]] = tile.map %[[Y]]
//       CHECK: tile.mma %[[LHS]], %[[RHS]]
func.func @tf32_is_rounded(%zero: f32) {
  tile.launch schedule(#one_warp) {
    %a = tile.alloc 1 : !a32
    %b = tile.alloc 1 : !b32
    %acc = tile.fill %zero : tensor<16x8xf32, #sums>
    %sum = tile.mma %a, %b, %acc using <mma_sync [16, 8, 8]> {tf32} : !a32, !b32 -> tensor<16x8xf32, #sums>
  }
  return
}
