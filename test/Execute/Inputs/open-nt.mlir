// Only the result is contiguous along N.
!b = memref<256x?xf16, strided<[1, 256]>>
func.func @f(%a: memref<?x256xf16>, %b: !b, %d: memref<?x?xf32>) {
  tile.gemm %a, %b outputs(%d : memref<?x?xf32>) : memref<?x256xf16>, !b {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
