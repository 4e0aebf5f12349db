// RUN: gemm-opt %s --tile-lower-conversions --split-input-file --verify-diagnostics | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#columns = #tile.fragment<threads = (32):([0, 1]), values = (32):([1, 0])>

// CHECK-LABEL: @exchanges_share_a_buffer
//       CHECK: %[[BUFFER:.+]] = tile.alloc 1
//  CHECK-NEXT: %[[X:.+]] = tile.fill
//  CHECK-NEXT: tile.sync
//  CHECK-NEXT: tile.write %[[X]], %[[BUFFER]]
//  CHECK-NEXT: tile.sync{{ *$}}
//  CHECK-NEXT: tile.read %[[BUFFER]][0, 0]
//  CHECK-NEXT: tile.sync
//  CHECK-NEXT: tile.write %[[X]], %[[BUFFER]]
func.func @exchanges_share_a_buffer(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<32x32xf32, #rows>
    %y = tile.convert %x : tensor<32x32xf32, #rows> -> tensor<32x32xf32, #columns>
    %z = tile.convert %x : tensor<32x32xf32, #rows> -> tensor<32x32xf32, #columns>
  }
  return
}

#sums = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                       values = (2, 2, 8):([0, 1], [8, 0], [0, 8])>
!buffer = !tile.buffer<64x64xf16, row_major, swizzle = 128>

// CHECK-LABEL: @wgmma_needs_a_fence
//       CHECK: tile.write %{{.+}}, %[[BUFFER:.+]] :
//  CHECK-NEXT: tile.sync async_fence
//  CHECK-NEXT: tile.mma %[[BUFFER]], %[[BUFFER]]
func.func @wgmma_needs_a_fence(%half: f16, %zero: f32) {
  tile.launch {
    %x = tile.fill %half : tensor<64x64xf16, #sums>
    %acc = tile.fill %zero : tensor<64x64xf32, #sums>
    %a = tile.convert %x : tensor<64x64xf16, #sums> -> !buffer
    %sum = tile.mma %a, %a, %acc using <wgmma [64, 64, 16]> : !buffer, !buffer -> tensor<64x64xf32, #sums>
  }
  return
}

// -----

#tiny = #tile.fragment<threads = (32):([0, 0]), values = (3):([0, 1])>

func.func @invalid(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<1x3xf32>
    // expected-error @below {{a tile has no fragment; run -tile-assign-layouts}}
    %0 = tile.convert %x : tensor<1x3xf32> -> tensor<1x3xf32, #tiny>
  }
  return
}

// -----

#tiny = #tile.fragment<threads = (32):([0, 0]), values = (3):([0, 1])>

func.func @invalid(%zero: f32) {
  tile.launch {
    %y = tile.fill %zero : tensor<1x3xf32, #tiny>
    // expected-error @below {{cannot move this tile between threads: neither side is a multiple of 16 bytes}}
    %1 = tile.convert %y : tensor<1x3xf32, #tiny> -> tensor<1x3xf32, #tiny>
  }
  return
}
