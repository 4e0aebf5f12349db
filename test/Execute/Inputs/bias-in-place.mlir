// The bias is the output, which is legal only for a single row.
!row = memref<?x56xf32, strided<[0, 1]>>
func.func @f(%a: memref<?x64xf16>, %b: memref<64x56xf16>, %d: memref<?x56xf32>) {
  %c0 = arith.constant 0 : index
  %m = memref.dim %d, %c0 : memref<?x56xf32>
  %bias = memref.reinterpret_cast %d to offset: [0], sizes: [%m, 56], strides: [0, 1]
      : memref<?x56xf32> to !row
  tile.gemm %a, %b inputs(%bias : !row) outputs(%d : memref<?x56xf32>)
      : memref<?x64xf16>, memref<64x56xf16> {
  ^bb0(%sum: f32, %old: f32):
    %new = arith.addf %sum, %old : f32
    tile.yield %new : f32
  }
  return
}
