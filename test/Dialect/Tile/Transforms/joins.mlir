// RUN: gemm-opt %s --tile-scatter-joins | FileCheck %s --check-prefix=SCATTER
// RUN: gemm-opt %s --tile-scatter-joins --tile-lower-joins | FileCheck %s

#schedule = #tile.schedule<
    cluster = [1, 1], block = [16, 16, 16], warp = [16, 16], mma = mma_sync,
    copy = cp_async, stages = 2, roles = uniform, work = grid, group = 1,
    epilogue = [16, 16], store = direct, split = 3>
!sums = tensor<16x16xf32, #tile.fragment<threads = (4, 8):([0, 2], [1, 0]),
                                         values = (2, 2, 2):([0, 1], [8, 0], [0, 8])>>

// Two of the three blocks finish eight columns each.
// SCATTER-LABEL: @cluster
//       SCATTER: ^bb0(%[[SUM:.+]]: tensor<16x8xf32
//       SCATTER:   tile.block_rank 2
//       SCATTER:   arith.muli %{{.+}}, %c8_i32
//       SCATTER:   tile.store %[[SUM]]

// CHECK-LABEL: @cluster
//       CHECK: tile.alloc 2 :
//       CHECK: %[[FULL:.+]] = tile.mbarrier.alloc 1 arrivals 1
//  CHECK-NEXT: tile.sync cluster
// CHECK-COUNT-2: tile.send {{.*}} signal %[[FULL]]
//       CHECK: scf.if
//       CHECK:   tile.mbarrier.expect %[[FULL]]{{.*}} bytes 1024
//       CHECK:   tile.mbarrier.wait %[[FULL]]
// CHECK-COUNT-2: tile.receive
//       CHECK:   %[[SUM:.+]] = tile.map
//       CHECK:   tile.store %[[SUM]]
func.func @cluster(%d: memref<16x16xf32>, %n: index, %x: f32) {
  tile.launch schedule(#schedule) clusters(%n) depth(3) threads(32) {
    %partial = tile.fill %x : !sums
    tile.join_cluster %partial : !sums {
    ^bb0(%sum: !sums):
      tile.store %sum, %d[%n, %n] : !sums, memref<16x16xf32>
    }
  }
  return
}

// A body that needs whole rows stays in one block.
// SCATTER-LABEL: @again_and_again
//       SCATTER: ^bb0(%{{.+}}: tensor<16x16xf32

// In a loop, that block tells the others when its buffers are free.
// CHECK-LABEL: @again_and_again
//       CHECK: tile.mbarrier.alloc
//  CHECK-NEXT: %[[EMPTY:.+]] = tile.mbarrier.alloc 1 arrivals 1
//       CHECK: scf.for
//       CHECK:   tile.mbarrier.arrive %[[EMPTY]]{{.*}} peers [7, 0, 0]
//       CHECK:   tile.fill
//       CHECK:   tile.mbarrier.wait %[[EMPTY]]
//       CHECK:   tile.send
func.func @again_and_again(%n: index, %x: f32) {
  tile.launch schedule(#schedule) clusters(%n) depth(3) threads(32) {
    scf.for %i = %n to %n step %n {
      %partial = tile.fill %x : !sums
      tile.join_cluster %partial : !sums {
      ^bb0(%sum: !sums):
        %rows = tile.convert %sum : !sums -> tensor<16x16xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @workspace
//       CHECK: %[[LAST:.+]] = scf.if
//       CHECK:   tile.count %arg2
//       CHECK:   tile.stash
//  CHECK-NEXT:   tile.count arrive %arg2
//       CHECK: scf.if %[[LAST]]
//       CHECK:   %[[SUM:.+]] = scf.for
//       CHECK:     tile.unstash
//       CHECK:   tile.store %[[SUM]]
func.func @workspace(%d: memref<16x16xf32>, %rows: memref<?x256xf32>,
                     %counters: memref<1x?xi32>, %n: index, %i: i32, %x: f32) {
  tile.launch clusters(%n) threads(32) {
    %partial = tile.fill %x : !sums
    tile.join %partial : !sums part %i of %i in %rows[%i] : memref<?x256xf32>
        count %counters[%i] : memref<1x?xi32> {
    ^bb0(%sum: !sums):
      tile.store %sum, %d[%n, %n] : !sums, memref<16x16xf32>
    }
  }
  return
}
