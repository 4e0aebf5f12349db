// RUN: gemm-opt %s --tile-distribute-threads | FileCheck %s

!sums = tensor<16x16xf32, #tile.fragment<threads = (4, 8):([0, 2], [1, 0]),
                                         values = (2, 2, 2):([0, 1], [8, 0], [0, 8])>>
!buffer = !tile.buffer<16x16xf32, row_major, swizzle = 64>
!word = !tile.buffer<1x4xi32, row_major, swizzle = 16>

module attributes {tile.target = "sm_90a"} {
  // Only a barrier that follows a write has anything to release.
  // CHECK-LABEL: @send
  //       CHECK: nvvm.fence.mbarrier.init
  //       CHECK: nvvm.cluster.arrive.relaxed
  // CHECK-COUNT-2: tile.store_async {{.*}} i32, i32, i32, i32
  //   CHECK-NOT: tile.store_async
  //       CHECK: nvvm.cluster.arrive{{$}}
  // CHECK-COUNT-2: llvm.load {{.*}} -> vector<4xf32>
  func.func @send(%n: index, %rank: i32, %x: f32) {
    tile.launch clusters(%n) depth(2) threads(32) shared_bytes(1032) {
      %buffer = tile.alloc 1 at 0 : !buffer
      %full = tile.mbarrier.alloc 1 arrivals 1 at 1024
      tile.sync cluster
      %part = tile.fill %x : !sums
      tile.send %part, %buffer to %rank signal %full : !sums, !buffer
      tile.sync cluster
      %other = tile.receive %buffer : !buffer -> !sums
    }
    return
  }

  // CHECK-LABEL: @count
  // CHECK-COUNT-2: llvm.store {{.*}} vector<4xf32>, !llvm.ptr<1>
  //       CHECK: nvvm.barrier0
  //       CHECK: scf.if
  //       CHECK:   llvm.fence syncscope("device") release
  //       CHECK:   llvm.atomicrmw add
  //  CHECK-NEXT:   llvm.fence syncscope("device") acquire
  //       CHECK: nvvm.barrier0
  // CHECK-COUNT-2: llvm.load {{.*}} !llvm.ptr<1> -> vector<4xf32>
  func.func @count(%rows: memref<?x256xf32>, %counters: memref<1x?xi32>,
                   %n: index, %i: i32, %x: f32) {
    tile.launch clusters(%n) threads(32) shared_bytes(128) {
      %word = tile.alloc 1 at 0 : !word
      %part = tile.fill %x : !sums
      tile.stash %part, %rows[%i] offset 0 : !sums, memref<?x256xf32>
      %before = tile.count arrive %counters[%i] via %word : memref<1x?xi32>, !word
      %other = tile.unstash %rows[%before] offset 0 : memref<?x256xf32> -> !sums
    }
    return
  }
}
