// c += a * b, in place, with sizes that no tile divides. It is small enough for
// the simulator.
func.func @accumulate(%a: memref<200x136xbf16>, %b: memref<136x312xbf16>,
                      %c: memref<200x312xf32>) {
  linalg.matmul ins(%a, %b : memref<200x136xbf16>, memref<136x312xbf16>)
      outs(%c : memref<200x312xf32>)
  return
}
