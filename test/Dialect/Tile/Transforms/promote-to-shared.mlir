// RUN: gemm-opt %s --tile-promote-to-shared --split-input-file --verify-diagnostics --mlir-print-local-scope | FileCheck %s

#wgmma = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [64, 64], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>
#mma_sync = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [32, 32], mma = mma_sync,
    copy = cp_async, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>

module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @aligned_loads_become_fetches
  //   CHECK-NOT: tile.load
  //       CHECK: %[[A:.+]] = tile.fetch {{.*}} using tma {{.*}} -> !tile.buffer<64x32xf16, row_major, swizzle = 64>
  //  CHECK-NEXT: %[[B:.+]] = tile.fetch {{.*}} using tma {{.*}} -> !tile.buffer<32x64xf16, row_major, swizzle = 128>
  //  CHECK-NEXT: tile.mma %[[A]], %[[B]], %{{.+}} using <wgmma [64, 64, 16]>
  func.func @aligned_loads_become_fetches(%any: memref<?x?xf16>, %i: index, %zero: f32) {
    %c0 = arith.constant 0 : index
    %a = tile.require_aligned %any along 1 : memref<?x?xf16>
    tile.launch schedule(#wgmma) {
      %acc = tile.fill %zero : tensor<64x64xf32>
      %x = tile.load %a[%i, %c0] : memref<?x?xf16> -> tensor<64x32xf16>
      %y = tile.load %a[%i, %c0] : memref<?x?xf16> -> tensor<32x64xf16>
      %sum = tile.mma %x, %y, %acc : tensor<64x32xf16>, tensor<32x64xf16> -> tensor<64x64xf32>
    }
    return
  }

  // One tile may start between two chunks, and the other is computed.
  // CHECK-LABEL: @other_tiles_pass_through_registers
  //       CHECK: %[[X:.+]] = tile.load
  //       CHECK: %[[Y:.+]] = tile.fill %arg2
  //       CHECK: %[[A:.+]] = tile.convert %[[X]] {{.*}} -> !tile.buffer<64x32xf16, row_major, swizzle = 64>
  //       CHECK: %[[B:.+]] = tile.convert %[[Y]] {{.*}} -> !tile.buffer<32x64xf16, column_major, swizzle = 64>
  //       CHECK: tile.mma %[[A]], %[[B]], %{{.+}} using <mma_sync [16, 8, 16]>
  func.func @other_tiles_pass_through_registers(%any: memref<?x?xf16>, %i: index, %half: f16, %zero: f32) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf16>
    tile.launch schedule(#mma_sync) {
      %acc = tile.fill %zero : tensor<64x64xf32>
      %x = tile.load %a[%i, %i] : memref<?x?xf16> -> tensor<64x32xf16>
      %y = tile.fill %half : tensor<32x64xf16>
      %sum = tile.mma %x, %y, %acc : tensor<64x32xf16>, tensor<32x64xf16> -> tensor<64x64xf32>
    }
    return
  }

  // wgmma cannot transpose tf32, so B goes through registers.
  // CHECK-LABEL: @tf32_is_rounded_on_the_way
  //       CHECK: %[[A:.+]] = tile.fetch {{.*}} using tma {tf32}
  //       CHECK: %[[ROUNDED:.+]] = tile.map
  //       CHECK: %[[B:.+]] = tile.convert %[[ROUNDED]] {{.*}} column_major
  //       CHECK: tile.mma %[[A]], %[[B]], %{{.+}} using <wgmma [64, 64, 8]>
  func.func @tf32_is_rounded_on_the_way(%any: memref<?x?xf32>, %zero: f32) {
    %c0 = arith.constant 0 : index
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch schedule(#wgmma) {
      %acc = tile.fill %zero : tensor<64x64xf32>
      %x = tile.load %a[%c0, %c0] : memref<?x?xf32> -> tensor<64x64xf32>
      %sum = tile.mma %x, %x, %acc {tf32} : tensor<64x64xf32>, tensor<64x64xf32> -> tensor<64x64xf32>
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @invalid(%zero: f32) {
    tile.launch {
      %x = tile.fill %zero : tensor<8x8xf32>
      // expected-error @below {{the schedule is incomplete; run -tile-select-schedule}}
      %0 = tile.mma %x, %x, %x : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
    }
    return
  }
}

// -----

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [32, 32], mma = fma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>
!buffer = !tile.buffer<8x8xf32, row_major, swizzle = 32>

module attributes {tile.target = "sm_90a"} {
  func.func @invalid(%zero: f32) {
    tile.launch schedule(#schedule) {
      %x = tile.fill %zero : tensor<8x8xf32>
      %buffer = tile.alloc 1 : !buffer
      // expected-error @below {{a product on buffers must name its instruction}}
      %0 = tile.mma %buffer, %x, %x : !buffer, tensor<8x8xf32> -> tensor<8x8xf32>
    }
    return
  }
}

// -----

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [32, 32], mma = fma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>

module attributes {tile.target = "sm_90a"} {
  func.func @invalid(%zero: f32) {
    tile.launch schedule(#schedule) {
      %odd = tile.fill %zero : tensor<7x7xf32>
      // expected-error @below {{illegal schedule: 2x2 warps cannot share this product}}
      %1 = tile.mma %odd, %odd, %odd : tensor<7x7xf32>, tensor<7x7xf32> -> tensor<7x7xf32>
    }
    return
  }
}

// -----

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [32, 32], mma = fma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>

module attributes {tile.target = "sm_90a"} {
  func.func @invalid(%zero: f32) {
    tile.launch schedule(#schedule) {
      %x = tile.fill %zero : tensor<8x8xf32>
      // expected-error @below {{illegal schedule: fma multiplies 4x8x4 at a time, which does not divide the warp tile 4x4x8}}
      %2 = tile.mma %x, %x, %x : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
    }
    return
  }
}
