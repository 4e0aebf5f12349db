// RUN: gemm-opt %s --tile-form-teams --canonicalize --tile-form-teams | FileCheck %s

#rows = #tile.fragment<threads = (128):([1, 0]), values = (32):([0, 1])>
!tile = tensor<128x32xf32, #rows>
!buffer = !tile.buffer<128x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

module attributes {tile.target = "sm_90a"} {
  // Only the buffer that is used after the turn is doubled.
  // CHECK-LABEL: @alternate_tiles
  //       CHECK: threads(384)
  //       CHECK: %[[FIVE:.+]] = arith.constant 5 : i32
  //       CHECK: %[[RING:.+]] = tile.ring.alloc
  //  CHECK-NEXT: %[[SHARED:.+]] = tile.alloc 1
  //  CHECK-NEXT: %[[DOUBLED:.+]] = tile.alloc 2
  //  CHECK-NEXT: tile.role warps 8 teams 2 registers 240
  //  CHECK-NEXT:   %[[TEAM:.+]] = tile.team_id
  //  CHECK-NEXT:   %[[OWN:.+]] = tile.slot %[[DOUBLED]][%[[TEAM]]]
  //       CHECK:   scf.if
  //  CHECK-NEXT:     tile.turn.pass
  //       CHECK:   %[[NEXT:.+]] = scf.for {{.*}} iter_args(%[[MINE:[^ ]+]] =
  //  CHECK-NEXT:     scf.if %[[MINE]]
  //  CHECK-NEXT:       tile.turn.wait
  //  CHECK-NEXT:       scf.for
  //       CHECK:         tile.write %{{.+}}, %[[SHARED]]
  //       CHECK:       tile.turn.pass
  //  CHECK-NEXT:       tile.write %{{.+}}, %[[OWN]]
  //  CHECK-NEXT:     } else {
  //  CHECK-NEXT:       tile.ring.skip %[[RING]] by %[[FIVE]]
  //  CHECK-NEXT:     }
  //       CHECK:   scf.if %[[NEXT]]
  //  CHECK-NEXT:     tile.turn.wait
  //       CHECK: tile.role warps 4 registers 24
  func.func @alternate_tiles(%clusters: index, %tiles: i32, %zero: f32) {
    %c0 = arith.constant 0 : index
    %c32 = arith.constant 32 : index
    %c150 = arith.constant 150 : index
    tile.launch schedule(<roles = ping_pong>) persistent clusters(%clusters) threads(256) {
      %ring = tile.ring.alloc : !ring
      %during = tile.alloc 1 : !buffer
      %after = tile.alloc 1 : !buffer
      tile.role warps 4 {
        %zeros = tile.fill %zero : !tile
        %first = tile.cluster_id
        %step = tile.cluster_count
        scf.for %tile = %first to %tiles step %step : i32 {
          %last = scf.for %k = %c0 to %c150 step %c32 iter_args(%earlier = %zeros) -> !tile {
            %slot = tile.ring.wait %ring : !ring
            %x = tile.read %slot[0, 0] : !buffer -> !tile
            tile.ring.release %ring : !ring
            tile.write %x, %during : !tile, !buffer
            scf.yield %x : !tile
          }
          tile.write %last, %after : !tile, !buffer
        }
      }
      tile.role warps 4 {
      }
    }
    return
  }

  // Both teams would do the store.
  // CHECK-LABEL: @work_outside_the_loop
  //   CHECK-NOT: teams
  func.func @work_outside_the_loop(%d: memref<?x?xf32>, %clusters: index, %tiles: i32, %zero: f32) {
    tile.launch schedule(<roles = ping_pong>) persistent clusters(%clusters) threads(256) {
      %ring = tile.ring.alloc : !ring
      tile.role warps 4 {
        %first = tile.cluster_id
        %step = tile.cluster_count
        scf.for %tile = %first to %tiles step %step : i32 {
          %slot = tile.ring.wait %ring : !ring
          tile.ring.release %ring : !ring
        }
        %zeros = tile.fill %zero : !tile
        tile.store %zeros, %d[%clusters, %clusters] : !tile, memref<?x?xf32>
      }
      tile.role warps 4 {
      }
    }
    return
  }
}
