// The product whose kernels get faults planted in them.
func.func @product(%a: memref<256x256xf16>, %b: memref<256x128xf16>,
                   %c: memref<256x128xf16>) {
  %zero = arith.constant 0.0 : f16
  linalg.fill ins(%zero : f16) outs(%c : memref<256x128xf16>)
  linalg.matmul ins(%a, %b : memref<256x256xf16>, memref<256x128xf16>)
      outs(%c : memref<256x128xf16>)
  return
}
