// RUN: gemm-opt %s --tile-fit-swizzles --mlir-print-local-scope | FileCheck %s

// A half-warp reads 32 bytes from each of 4 lines.
#quads = #tile.fragment<threads = (4, 8):([0, 1], [1, 0]), values = (1):([0, 0])>
!doubles = !tile.buffer<8x16xf64, row_major, swizzle = 128>

// CHECK-LABEL: @only_tma_dictates_the_swizzle
//       CHECK: tile.fetch {{.*}} using cp_async {{.*}} swizzle = 128, atom = 32>
//       CHECK: tile.fetch {{.*}} using tma {{.*}} swizzle = 128>
func.func @only_tma_dictates_the_swizzle(%any: memref<?x?xf64>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf64>
  tile.launch {
    %free = tile.fetch %a[%i, %i] using cp_async : memref<?x?xf64> -> !doubles
    %x = tile.read %free[0, 0] : !doubles -> tensor<8x4xf64, #quads>
    %bound = tile.fetch %a[%i, %i] using tma : memref<?x?xf64> -> !doubles
    %y = tile.read %bound[0, 0] : !doubles -> tensor<8x4xf64, #quads>
  }
  return
}

#sums = #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 4):([0, 1], [0, 8])>
!rows = !tile.buffer<8x32xf32, row_major, swizzle = 128>
!halves = !tile.buffer<8x32xf16, row_major, swizzle = 64>

// CHECK-LABEL: @the_atom_follows_the_element
//       CHECK: tile.alloc 1 : {{.*}}xf32, row_major, swizzle = 128, atom = 32>
//       CHECK: tile.alloc 1 : {{.*}}xf16, row_major, swizzle = 64>
func.func @the_atom_follows_the_element(%wide: f32, %narrow: f16) {
  tile.launch {
    %rows = tile.alloc 1 : !rows
    %halves = tile.alloc 1 : !halves
    %x = tile.fill %wide : tensor<8x32xf32, #sums>
    tile.write %x, %rows : tensor<8x32xf32, #sums>, !rows
    %y = tile.fill %narrow : tensor<8x32xf16, #sums>
    tile.write %y, %halves : tensor<8x32xf16, #sums>, !halves
  }
  return
}

// CHECK-LABEL: @a_buffer_that_tma_drains_stays
//   CHECK-NOT: atom
func.func @a_buffer_that_tma_drains_stays(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %d = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch {
    %buffer = tile.alloc 1 : !rows
    %x = tile.fill %zero : tensor<8x32xf32, #sums>
    tile.write %x, %buffer : tensor<8x32xf32, #sums>, !rows
    tile.copy_out %buffer, %d[%i, %i] : !rows, memref<?x?xf32>
  }
  return
}
