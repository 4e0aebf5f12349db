func.func @f(%a: memref<?x64xf16>, %b: memref<64x56xf16>, %d: memref<?x56xf32>) {
  linalg.matmul ins(%a, %b : memref<?x64xf16>, memref<64x56xf16>) outs(%d : memref<?x56xf32>)
  return
}
