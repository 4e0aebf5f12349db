#schedule = #tile.schedule<cluster = [2, 1], block = [64, 8, 16], warp = [64, 8], mma = wgmma, copy = tma, stages = 2, roles = specialized, work = persistent, group = 8, epilogue = [64, 8], store = tma>
module attributes {tile.target = "sm_90a", tile.version = 1 : i64} {
  func.func @product(%arg0: memref<128x64xf16>, %arg1: memref<64x8xf16>, %arg2: memref<128x8xf32>) {
    %0 = tile.require_aligned %arg0 along 1 : memref<128x64xf16>
    %1 = tile.require_aligned %arg1 along 1 : memref<64x8xf16>
    %2 = tile.require_aligned %arg2 along 1 : memref<128x8xf32>
    %c128 = arith.constant 128 : index
    %c8 = arith.constant 8 : index
    %c64 = arith.constant 64 : index
    tile.launch schedule(#schedule) {
      tile.for_tiles (%arg3, %arg4) in (%c128, %c8) step [64, 8] {
        %cst = arith.constant 0.000000e+00 : f32
        %3 = tile.fill %cst : tensor<64x8xf32>
        %c0 = arith.constant 0 : index
        %c16 = arith.constant 16 : index
        %4 = scf.for %arg5 = %c0 to %c64 step %c16 iter_args(%arg6 = %3) -> (tensor<64x8xf32>) {
          %7 = tile.load %0[%arg3, %arg5] : memref<128x64xf16> -> tensor<64x16xf16>
          %8 = tile.load %1[%arg5, %arg4] : memref<64x8xf16> -> tensor<16x8xf16>
          %9 = tile.mma %7, %8, %arg6 : tensor<64x16xf16>, tensor<16x8xf16> -> tensor<64x8xf32>
          scf.yield %9 : tensor<64x8xf32>
        }
        %5 = tile.load %2[%arg3, %arg4] : memref<128x8xf32> -> tensor<64x8xf32>
        %6 = tile.map %4, %5 : (tensor<64x8xf32>, tensor<64x8xf32>) -> tensor<64x8xf32> {
        ^bb0(%arg5: f32, %arg6: f32):
          %7 = arith.addf %arg5, %arg6 : f32
          tile.yield %7 : f32
        }
        tile.store %6, %2[%arg3, %arg4] : tensor<64x8xf32>, memref<128x8xf32>
      }
    }
    return
  }
}
