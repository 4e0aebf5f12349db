// A check fails against a reference that transposes B.

// RUN: split-file %s %t
// RUN: not gemm-run %t/plain.mlir --device=sim --check --reference=%t/transposed.mlir | FileCheck %s

// CHECK:      trial: WRONG data=integers
// CHECK-NEXT:   argument 2: {{[0-9]+}} of 4096 elements are wrong
// CHECK-NEXT:   rows: 0-63
// CHECK-NEXT:   columns: 0-63
// CHECK-NEXT:   tiles of {{[0-9]+x[0-9]+}}: (0, 0) has
// CHECK:      check: FAILED trials=2 wrong=2

//--- plain.mlir
func.func @f(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}

//--- transposed.mlir
func.func @f(%a: memref<64x64xf16>, %b: memref<64x64xf16>, %c: memref<64x64xf32>) {
  linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<64x64xf16>, memref<64x64xf16>) outs(%c : memref<64x64xf32>)
  return
}
