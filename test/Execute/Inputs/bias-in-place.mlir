// A single row is its own bias, so two tiles must not both finish an element.
!row = memref<1x56xf32, strided<[0, 1]>>
func.func @f(%a: memref<1x64xf16>, %b: memref<64x56xf16>, %d: memref<1x56xf32>) {
  %bias = memref.reinterpret_cast %d to offset: [0], sizes: [1, 56], strides: [0, 1]
      : memref<1x56xf32> to !row
  tile.gemm %a, %b inputs(%bias : !row) outputs(%d : memref<1x56xf32>)
      : memref<1x64xf16>, memref<64x56xf16> {
  ^bb0(%sum: f32, %old: f32):
    %new = arith.addf %sum, %old : f32
    tile.yield %new : f32
  }
  return
}
