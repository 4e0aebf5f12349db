// RUN: gemm-opt %s --tile-subtile-products | FileCheck %s

#sums = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                       values = (2, 2, 8, 2):([0, 1], [8, 0], [0, 8], [64, 0])>
!tile = tensor<128x64xf32, #sums>
!rows = !tile.buffer<128x64xf16, row_major, swizzle = 128>
!columns = !tile.buffer<64x64xf16, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!rows, !columns]>
#schedule = #tile.schedule<cluster = [1, 1], block = [128, 64, 64], warp = [128, 64], mma = wgmma,
  copy = tma, stages = 3, roles = uniform, work = grid, group = 1, epilogue = [128, 64], store = direct>

// CHECK-LABEL: @partial_sums
//       CHECK: %[[UPPER:.+]] = tile.mma {{.*}} {first_row = 0 : i64} {{.*}} -> tensor<64x64xf32
//       CHECK: %[[SUM:.+]] = tile.map %{{.+}}, %[[UPPER]]
//       CHECK: %[[FIRST:.+]] = tile.mma_wait %[[SUM]]
//       CHECK: %[[LOWER:.+]] = tile.mma %{{.+}}, %{{.+}}, %[[UPPER]] {{.*}} {first_row = 64 : i64, overwrite}
//  CHECK-NEXT: tile.ring.release
//       CHECK: %[[SECOND:.+]] = tile.map %{{.+}}, %[[LOWER]]
//       CHECK: tile.stack %[[FIRST]], %[[SECOND]]
func.func @partial_sums(%first: index, %end: index, %step: index) {
  %zero = arith.constant 0.0 : f32
  tile.launch schedule(#schedule) {
    %ring = tile.ring.alloc : !ring
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%total = %zeros) -> !tile {
      %x, %y = tile.ring.wait %ring : !ring
      %partial = tile.mma %x, %y, %zeros using <wgmma [64, 64, 16]> : !rows, !columns -> !tile
      tile.ring.release %ring : !ring
      %next = tile.map %total, %partial : (!tile, !tile) -> !tile {
      ^bb0(%old: f32, %term: f32):
        %new = arith.addf %old, %term : f32
        tile.yield %new : f32
      }
      scf.yield %next : !tile
    }
  }
  return
}

// CHECK-LABEL: @running_sum
//   CHECK-NOT: first_row
func.func @running_sum(%first: index, %end: index, %step: index) {
  %zero = arith.constant 0.0 : f32
  tile.launch schedule(#schedule) {
    %ring = tile.ring.alloc : !ring
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%total = %zeros) -> !tile {
      %x, %y = tile.ring.wait %ring : !ring
      %next = tile.mma %x, %y, %total using <wgmma [64, 64, 16]> : !rows, !columns -> !tile
      tile.ring.release %ring : !ring
      scf.yield %next : !tile
    }
  }
  return
}
