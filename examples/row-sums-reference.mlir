// What row-sums.mlir computes, in linalg, for `gemm-run --reference`.
func.func @row_sums(%a: memref<300x200xf16>, %b: memref<200x120xf16>,
                    %c: memref<300x120xf32>, %sums: memref<300x1xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<300x120xf32>)
  linalg.matmul ins(%a, %b : memref<300x200xf16>, memref<200x120xf16>)
      outs(%c : memref<300x120xf32>)
  %totals = memref.collapse_shape %sums [[0, 1]]
      : memref<300x1xf32> into memref<300xf32>
  linalg.fill ins(%zero : f32) outs(%totals : memref<300xf32>)
  linalg.reduce { arith.addf } ins(%c : memref<300x120xf32>)
      outs(%totals : memref<300xf32>) dimensions = [1]
  return
}
