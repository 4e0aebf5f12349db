// RUN: gemm-opt %s --tile-create-loops --cse | FileCheck %s

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 128, 64], warp = [64, 128], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>

// Each step starts from zero, and its scales multiply it as it is added.
// CHECK-LABEL: @block_scales
//       CHECK: scf.for %[[K:.+]] = %c0 to %c256 step %c64 iter_args(%[[TOTAL:.+]] = %{{.+}})
//       CHECK:   %[[ZEROS:.+]] = tile.fill %{{.+}} : tensor<64x128xi32>
//       CHECK:   %[[PARTIAL:.+]] = tile.mma %{{.+}}, %{{.+}}, %[[ZEROS]]
//       CHECK:   %[[OF_A:.+]] = tile.repeat %arg3{{.*}} block [1, 0]
//       CHECK:   %[[OF_B:.+]] = tile.repeat %arg4{{.*}} block [0, 128]
//       CHECK:   tile.map %[[TOTAL]], %[[PARTIAL]], %[[OF_A]], %[[OF_B]]
//       CHECK:     arith.sitofp
//       CHECK:     math.fma
func.func @block_scales(%a: memref<64x256xi8>, %b: memref<256x256xi8>, %d: memref<64x256xf32>,
                        %x: memref<64x2xf32>, %y: memref<2x2xf32>) {
  tile.gemm %a, %b outputs(%d : memref<64x256xf32>)
      scale_a(%x block [1, 128] : memref<64x2xf32>) scale_b(%y block [128, 128] : memref<2x2xf32>)
      schedule(#schedule) : memref<64x256xi8>, memref<256x256xi8> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// A step of 64 levels is 8 words.
// CHECK-LABEL: @packed
//       CHECK: %[[WORDS:.+]] = tile.load %arg1{{.*}} tensor<8x128xi32>
//       CHECK: %[[SCALES:.+]] = tile.repeat %arg3{{.*}} block [32, 1]
//       CHECK: %[[LEVELS:.+]] = tile.unpack si4 %[[WORDS]] along 0 : tensor<8x128xi32> -> tensor<64x128xf16>
//       CHECK: %[[WEIGHTS:.+]] = tile.map %[[LEVELS]], %[[SCALES]]
//       CHECK: tile.mma %{{.+}}, %[[WEIGHTS]]
func.func @packed(%a: memref<64x256xf16>, %b: memref<32x128xi32>, %d: memref<64x128xf32>,
                  %scales: memref<8x128xf16>) {
  tile.gemm %a, %b outputs(%d : memref<64x128xf32>) packed_b(si4) repeat_b [32, 1] schedule(#schedule)
      : memref<64x256xf16>, memref<32x128xi32> prologue_b(%scales : memref<8x128xf16>) {
  ^bb0(%level: f16, %scale: f16):
    %weight = arith.mulf %level, %scale : f16
    tile.yield %weight : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// Only B has a matrix for each group.
// CHECK-LABEL: @groups
//       CHECK: tile.for_tiles (%[[G:.+]], %[[M:.+]], %[[N:.+]]) in {{.*}} groups(%arg3 along 0 : memref<3xi32>)
//       CHECK:   tile.load %arg0[%[[M]], %[[K:[a-z0-9]+]]]
//       CHECK:   tile.load %arg1[%[[G]], %[[K]], %[[N]]]
//       CHECK:   tile.store %{{.+}}, %arg2[%[[M]], %[[N]]]
func.func @groups(%a: memref<200x64xf16>, %b: memref<3x64x128xf16>, %d: memref<200x128xf32>,
                  %ends: memref<3xi32>) {
  tile.gemm %a, %b outputs(%d : memref<200x128xf32>) groups(%ends : memref<3xi32>) schedule(#schedule)
      : memref<200x64xf16>, memref<3x64x128xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
