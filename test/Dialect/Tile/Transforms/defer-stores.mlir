// RUN: gemm-opt %s --tile-defer-stores | FileCheck %s

// The sum takes 128 registers, and each half of it 32 once it is rounded.
#whole = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                        values = (2, 2, 32):([0, 1], [8, 0], [0, 8])>
#half = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                       values = (2, 2, 16):([0, 1], [8, 0], [0, 8])>
!sum = tensor<64x256xf32, #whole>
!part = tensor<64x128xf32, #half>
!rounded = tensor<64x128xf16, #half>
!a = !tile.buffer<64x64xf16, row_major, swizzle = 128>
!b = !tile.buffer<64x256xf16, column_major, swizzle = 128>
!ring = !tile.ring<3 x [!a, !b]>

// 200 registers have room for one half, which waits for the next tile's first step.
//      CHECK: scf.for %[[TILE:.+]] = %[[FIRST:.+]] to %[[COUNT:.+]] step %[[STEP:.+]] iter_args(%[[WAITING:.+]] =
//      CHECK:   %[[HAS_PREVIOUS:.+]] = arith.cmpi slt, %[[FIRST]], %[[TILE]]
//      CHECK:   %[[BEFORE:.+]] = arith.subi %[[TILE]], %[[STEP]]
//      CHECK:   %[[PREVIOUS:.+]] = arith.select %[[HAS_PREVIOUS]], %[[BEFORE]]
//      CHECK:   %[[ONE_STEP:.+]] = scf.for
//      CHECK:     tile.mma async
//      CHECK:   %[[ROW:.+]] = arith.index_castui %[[PREVIOUS]]
// CHECK-NEXT:   scf.if %[[HAS_PREVIOUS]]
// CHECK-NEXT:     tile.store %[[WAITING]], %{{.+}}[%[[ROW]], %c128]
//      CHECK:   scf.for {{.*}} iter_args(%{{.+}} = %[[ONE_STEP]])
//      CHECK:   %[[LEFT:.+]] = tile.map
//      CHECK:   tile.store %[[LEFT]]
//      CHECK:   %[[RIGHT:.+]] = tile.map
//      CHECK:   scf.if
// CHECK-NEXT:     tile.store %[[RIGHT]]
//      CHECK:   scf.yield %[[RIGHT]]
func.func @as_many_as_fit(%d: memref<?x256xf16>, %count: i32, %depth: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c128 = arith.constant 128 : index
  tile.launch persistent clusters(%depth) threads(128) {
    %ring = tile.ring.alloc : !ring
    tile.role warps 4 registers 200 {
      %first = tile.cluster_id
      %step = tile.cluster_count
      scf.for %tile = %first to %count step %step : i32 {
        %row = arith.index_castui %tile : i32 to index
        %zeros = tile.fill %zero : !sum
        %busy = scf.for %k = %c0 to %depth step %c64 iter_args(%acc = %zeros) -> !sum {
          %x, %y = tile.ring.wait %ring : !ring
          %next = tile.mma async %x, %y, %acc using <wgmma [64, 256, 16]> : !a, !b -> !sum
          scf.yield %next : !sum
        }
        %sum = tile.mma_wait %busy : !sum pending 0
        %left = tile.slice %sum[0, 0] : !sum -> !part
        %d_left = tile.map %left : (!part) -> !rounded {
        ^bb0(%x: f32):
          %y = arith.truncf %x : f32 to f16
          tile.yield %y : f16
        }
        tile.store %d_left, %d[%row, %c0] : !rounded, memref<?x256xf16>
        %right = tile.slice %sum[0, 128] : !sum -> !part
        %d_right = tile.map %right : (!part) -> !rounded {
        ^bb0(%x: f32):
          %y = arith.truncf %x : f32 to f16
          tile.yield %y : f16
        }
        tile.store %d_right, %d[%row, %c128] : !rounded, memref<?x256xf16>
      }
    }
  }
  return
}
