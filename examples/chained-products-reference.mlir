// What chained-products.mlir computes, in linalg, for `gemm-run --reference`.
func.func @chained(%a: memref<300x200xf16>, %b: memref<200x64xf16>,
                   %c: memref<64x168xf16>, %d: memref<300x168xf32>) {
  %zero_f16 = arith.constant 0.0 : f16
  %zero_f32 = arith.constant 0.0 : f32
  %inner = memref.alloc() : memref<300x64xf16>
  linalg.fill ins(%zero_f16 : f16) outs(%inner : memref<300x64xf16>)
  linalg.matmul ins(%a, %b : memref<300x200xf16>, memref<200x64xf16>)
      outs(%inner : memref<300x64xf16>)
  linalg.fill ins(%zero_f32 : f32) outs(%d : memref<300x168xf32>)
  linalg.matmul ins(%inner, %c : memref<300x64xf16>, memref<64x168xf16>)
      outs(%d : memref<300x168xf32>)
  memref.dealloc %inner : memref<300x64xf16>
  return
}
