#schedule = #tile.schedule<cluster = [2, 1], block = [64, 8, 16], stages = 2>
module attributes {tile.target = "sm_90a", tile.version = 1 : i64} {
  func.func @product(%arg0: memref<128x64xf16>, %arg1: memref<64x8xf16>, %arg2: memref<128x8xf32>) {
    %0 = tile.require_aligned %arg0 along 1 : memref<128x64xf16>
    %1 = tile.require_aligned %arg1 along 1 : memref<64x8xf16>
    %2 = tile.require_aligned %arg2 along 1 : memref<128x8xf32>
    tile.gemm %0, %1 inputs(%2 : memref<128x8xf32>) outputs(%2 : memref<128x8xf32>) schedule(#schedule) : memref<128x64xf16>, memref<64x8xf16> {
    ^bb0(%arg3: f32, %arg4: f32):
      %3 = arith.addf %arg3, %arg4 : f32
      tile.yield %3 : f32
    }
    return
  }
}
