// A mixture of four experts in fp8. Rows up to %ends[0] meet the first matrix of
// weights, and so on. Each 1x128 of %x and each 128x128 of %w has a scale.
!weights = memref<4x256x384xf8E4M3FN, strided<[98304, 1, 256]>>

func.func @experts(%x: memref<?x256xf8E4M3FN>, %w: !weights, %ends: memref<4xi32>,
                   %x_scales: memref<?x2xf32>, %w_scales: memref<4x2x3xf32>,
                   %y: memref<?x384xbf16>) {
  tile.gemm %x, %w outputs(%y : memref<?x384xbf16>) groups(%ends : memref<4xi32>)
      scale_a(%x_scales block [1, 128] : memref<?x2xf32>)
      scale_b(%w_scales block [128, 128] : memref<4x2x3xf32>)
      : memref<?x256xf8E4M3FN>, !weights {
  ^bb0(%sum: f32):
    %rounded = arith.truncf %sum : f32 to bf16
    tile.yield %rounded : bf16
  }
  return
}
