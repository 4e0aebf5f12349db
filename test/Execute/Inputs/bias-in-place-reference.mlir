func.func @f(%a: memref<1x64xf16>, %b: memref<64x56xf16>, %d: memref<1x56xf32>) {
  linalg.matmul ins(%a, %b : memref<1x64xf16>, memref<64x56xf16>) outs(%d : memref<1x56xf32>)
  return
}
