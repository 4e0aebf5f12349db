// RUN: gemm-opt %s --tile-distribute-threads --canonicalize --cse --split-input-file | FileCheck %s

module attributes {tile.target = "sm_90a"} {
  // Roles are the branches of one test, each with a barrier of its own.
  // CHECK-LABEL: @roles
  //       CHECK: nvvm.barrier0
  //       CHECK: scf.if
  //  CHECK-NEXT:   nvvm.setmaxregister{{ +}}increase 232
  //  CHECK-NEXT:   nvvm.fence.proxy
  //  CHECK-NEXT:   nvvm.barrier id = %c1_i32 number_of_threads = %c256_i32
  //  CHECK-NEXT: } else {
  //  CHECK-NEXT:   nvvm.setmaxregister{{ +}}decrease 40
  //  CHECK-NEXT:   nvvm.barrier id = %c2_i32 number_of_threads = %c128_i32
  //  CHECK-NEXT: }
  //  CHECK-NEXT: nvvm.cluster.arrive
  //  CHECK-NEXT: nvvm.cluster.wait
  func.func @roles(%n: index) {
    tile.launch clusters(%n) threads(384) {
      tile.sync
      tile.role warps 8 registers 232 {
        tile.sync async_fence
      }
      tile.role warps 4 registers 40 {
        tile.sync
      }
      tile.sync cluster
    }
    return
  }

  //   CHECK-LABEL: @mbarriers
  //         CHECK: scf.if
  // CHECK-COUNT-2:   nvvm.mbarrier.init %{{.+}}, %c3_i32
  //    CHECK-NEXT:   nvvm.fence.mbarrier.init
  //         CHECK: nvvm.mbarrier.arrive.expect_tx %{{.+}}, %c4096_i32
  //         CHECK: nvvm.mbarrier.try_wait.parity
  //
  // A warp's ordinary loads must be ordered before the copy that it lets through.
  //    CHECK-NEXT: nvvm.fence.proxy
  //    CHECK-NEXT: nvvm.bar.warp.sync
  //         CHECK: nvvm.mbarrier.arrive %{{.+}} : !llvm.ptr<3>
  //     CHECK-NOT: nvvm.fence.proxy
  //         CHECK: %[[PEER:.+]] = nvvm.mapa
  //    CHECK-NEXT: nvvm.mbarrier.arrive %[[PEER]]
  func.func @mbarriers(%n: index, %i: i32) {
    tile.launch schedule(<cluster = [2, 1]>) clusters(%n) threads(128) {
      %barriers = tile.mbarrier.alloc 2 arrivals 3 at 0
      tile.elect {
        tile.mbarrier.expect %barriers[%i] bytes 4096
      }
      tile.mbarrier.wait %barriers[%i] parity %i
      tile.mbarrier.arrive %barriers[%i] per 32
      tile.mbarrier.arrive %barriers[%i] per 128 peers [3, 3]
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  // Each team has a barrier of its own, and one that it shares with the team
  // that passes it the turn.
  // CHECK-LABEL: @teams
  //       CHECK: scf.if
  //       CHECK:   %[[TEAM:.+]] = nvvm.shfl.sync
  //       CHECK:   %[[TURN:.+]] = arith.addi %{{.+}}, %c3_i32
  //  CHECK-NEXT:   nvvm.barrier id = %[[TURN]] number_of_threads = %c256_i32
  //       CHECK:   %[[NEXT:.+]] = arith.remui %{{.+}}, %c2_i32
  //  CHECK-NEXT:   %[[NEXT_TURN:.+]] = arith.addi %[[NEXT]], %c3_i32
  //  CHECK-NEXT:   nvvm.barrier.arrive id = %[[NEXT_TURN]] number_of_threads = %c256_i32
  //       CHECK:   %[[OWN:.+]] = arith.addi %{{.+}}, %c1_i32
  //  CHECK-NEXT:   nvvm.barrier id = %[[OWN]] number_of_threads = %c128_i32
  //  CHECK-NEXT: } else {
  //  CHECK-NEXT:   nvvm.barrier id = %c5_i32 number_of_threads = %c128_i32
  func.func @teams(%n: index) {
    tile.launch clusters(%n) threads(384) {
      tile.role warps 8 teams 2 {
        tile.turn.wait
        tile.turn.pass
        tile.sync
      }
      tile.role warps 4 {
        tile.sync
      }
    }
    return
  }
}
