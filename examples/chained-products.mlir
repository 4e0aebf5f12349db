// A program on tiles that no `tile.gemm` produces: d = f16(a * b) * c, in one
// kernel. The inner product is one tile wide, so it never reaches global memory.
//
//   gemm-run chained-products.mlir --check \
//       --reference=chained-products-reference.mlir
func.func @chained(%a: memref<300x200xf16>, %b: memref<200x64xf16>,
                   %c: memref<64x168xf16>, %d: memref<300x168xf32>) {
  %first = arith.constant 0 : index
  %step = arith.constant 32 : index
  %rows = arith.constant 300 : index
  %columns = arith.constant 168 : index
  %depth = arith.constant 200 : index
  %zero = arith.constant 0.0 : f32
  tile.launch {
    tile.for_tiles (%m, %n) in (%rows, %columns) step [128, 64] {
      %zeros = tile.fill %zero : tensor<128x64xf32>
      %inner = scf.for %k = %first to %depth step %step
          iter_args(%acc = %zeros) -> tensor<128x64xf32> {
        %x = tile.load %a[%m, %k] : memref<300x200xf16> -> tensor<128x32xf16>
        %y = tile.load %b[%k, %first] : memref<200x64xf16> -> tensor<32x64xf16>
        %next = tile.mma %x, %y, %acc
            : tensor<128x32xf16>, tensor<32x64xf16> -> tensor<128x64xf32>
        scf.yield %next : tensor<128x64xf32>
      }
      %rounded = tile.map %inner : (tensor<128x64xf32>) -> tensor<128x64xf16> {
      ^bb0(%sum: f32):
        %narrow = arith.truncf %sum : f32 to f16
        tile.yield %narrow : f16
      }
      %z = tile.load %c[%first, %n] : memref<64x168xf16> -> tensor<64x64xf16>
      %outer = tile.mma %rounded, %z, %zeros
          : tensor<128x64xf16>, tensor<64x64xf16> -> tensor<128x64xf32>
      tile.store %outer, %d[%m, %n] : tensor<128x64xf32>, memref<300x168xf32>
    }
  }
  return
}
