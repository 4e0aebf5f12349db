func.func @small(%a: memref<32x32xf32>, %c: memref<32x32xf32>) {
  linalg.matmul ins(%a, %a : memref<32x32xf32>, memref<32x32xf32>)
      outs(%c : memref<32x32xf32>)
  return
}
