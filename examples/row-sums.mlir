// A program on tiles that no `tile.gemm` produces: c = a * b, and the sum of
// each row of c, in one kernel. One tile spans a row, and is zero past its end.
//
//   gemm-run row-sums.mlir --check --reference=row-sums-reference.mlir
func.func @row_sums(%a: memref<300x200xf16>, %b: memref<200x120xf16>,
                    %c: memref<300x120xf32>, %sums: memref<300x1xf32>) {
  %first = arith.constant 0 : index
  %step = arith.constant 32 : index
  %rows = arith.constant 300 : index
  %columns = arith.constant 120 : index
  %depth = arith.constant 200 : index
  %zero = arith.constant 0.0 : f32
  tile.launch {
    tile.for_tiles (%m, %n) in (%rows, %columns) step [128, 128] {
      %zeros = tile.fill %zero : tensor<128x128xf32>
      %product = scf.for %k = %first to %depth step %step
          iter_args(%acc = %zeros) -> tensor<128x128xf32> {
        %x = tile.load %a[%m, %k] : memref<300x200xf16> -> tensor<128x32xf16>
        %y = tile.load %b[%k, %n] : memref<200x120xf16> -> tensor<32x128xf16>
        %next = tile.mma %x, %y, %acc
            : tensor<128x32xf16>, tensor<32x128xf16> -> tensor<128x128xf32>
        scf.yield %next : tensor<128x128xf32>
      }
      tile.store %product, %c[%m, %n] : tensor<128x128xf32>, memref<300x120xf32>
      %totals = tile.reduce add %product along 1
          : tensor<128x128xf32> -> tensor<128x1xf32>
      tile.store %totals, %sums[%m, %n] : tensor<128x1xf32>, memref<300x1xf32>
    }
  }
  return
}
