// RUN: gemm-opt %s --tile-distribute-threads | FileCheck %s

#warpgroup = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [64, 64], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>
#warp = #tile.schedule<
    cluster = [1, 1], block = [16, 16, 16], warp = [16, 16], mma = mma_sync,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [16, 16], store = direct>
#wide = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                       values = (2, 2, 8):([0, 1], [8, 0], [0, 8])>
#square = #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 2, 2):([0, 1], [8, 0], [0, 8])>
#turned = #tile.fragment<threads = (4, 8):([2, 0], [0, 1]), values = (2, 2, 2):([1, 0], [8, 0], [0, 8])>
!a = !tile.buffer<64x32xf16, row_major, swizzle = 64>
!b = !tile.buffer<32x64xf16, row_major, swizzle = 128>

module attributes {tile.target = "sm_90a"} {
  // The first instruction ignores a zero accumulator.
  //    CHECK-LABEL: @wgmma
  //          CHECK: nvvm.wgmma.fence.aligned
  //          CHECK: nvvm.wgmma.mma_async {{.*}}<m = 64, n = 64, k = 16>, D[<f32>, <zero>], A[<f16>, <one>, <row>], B[<f16>, <one>, <row>]
  //          CHECK: nvvm.wgmma.mma_async {{.*}} D[<f32>, <one>]
  //     CHECK-NEXT: nvvm.wgmma.commit.group.sync.aligned
  //          CHECK: nvvm.wgmma.wait.group.sync.aligned 0
  // CHECK-COUNT-32: tile.pin
  func.func @wgmma(%n: index) {
    tile.launch schedule(#warpgroup) clusters(%n) threads(128) {
      %a = tile.alloc 1 at 4096 : !a
      %b = tile.alloc 1 at 0 : !b
      %zero = arith.constant 0.0 : f32
      %acc = tile.fill %zero : tensor<64x64xf32, #wide>
      %sum = tile.mma %a, %b, %acc using <wgmma [64, 64, 16]> : !a, !b -> tensor<64x64xf32, #wide>
    }
    return
  }

  // CHECK-LABEL: @asynchronous
  //       CHECK: nvvm.wgmma.mma_async {{.*}} D[<f32>, <one>]
  //   CHECK-NOT: nvvm.wgmma.wait
  //       CHECK: nvvm.barrier0
  //  CHECK-NEXT: nvvm.wgmma.wait.group.sync.aligned 0
  //  CHECK-NEXT: tile.pin
  func.func @asynchronous(%n: index, %start: f32) {
    tile.launch schedule(#warpgroup) clusters(%n) threads(128) {
      %a = tile.alloc 1 at 4096 : !a
      %b = tile.alloc 1 at 0 : !b
      %acc = tile.fill %start : tensor<64x64xf32, #wide>
      %sum = tile.mma async %a, %b, %acc using <wgmma [64, 64, 16]> : !a, !b -> tensor<64x64xf32, #wide>
      tile.sync
      %done = tile.mma_wait %sum : tensor<64x64xf32, #wide> pending 0
    }
    return
  }

  //   CHECK-LABEL: @mma_sync_repeats_along_n
  // CHECK-COUNT-2: nvgpu.mma.sync{{.*}} {mmaShape = [16, 8, 16]}
  //     CHECK-NOT: nvgpu.mma.sync
  func.func @mma_sync_repeats_along_n(%n: index, %half: f16, %start: f32) {
    tile.launch schedule(#warp) clusters(%n) threads(32) {
      %a = tile.fill %half : tensor<16x16xf16, #square>
      %b = tile.fill %half : tensor<16x16xf16, #turned>
      %acc = tile.fill %start : tensor<16x16xf32, #square>
      %sum = tile.mma %a, %b, %acc using <mma_sync [16, 8, 16]>
          : tensor<16x16xf16, #square>, tensor<16x16xf16, #turned> -> tensor<16x16xf32, #square>
    }
    return
  }
}
