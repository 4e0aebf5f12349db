// An operand that is widened first must still not overlap the result.
// RUN: not gemm-run %s --function=overlapping --device=sim --target=sm_75 2>&1 | FileCheck %s
// CHECK: error: {{.*}}argument 0{{.*}}overlap

// TMA cannot walk backwards, so such an operand is repacked.
// RUN: gemm-run %s --function=reversed --device=sim --target=sm_90a --check

!top = memref<16x16xbf16, strided<[16, 1]>>
!lower = memref<16x16xbf16, strided<[16, 1], offset: 128>>
func.func @overlapping(%both: memref<24x16xbf16>, %b: memref<16x16xbf16>) {
  %a = memref.subview %both[0, 0] [16, 16] [1, 1] : memref<24x16xbf16> to !top
  %d = memref.subview %both[8, 0] [16, 16] [1, 1] : memref<24x16xbf16> to !lower
  linalg.matmul ins(%a, %b : !top, memref<16x16xbf16>) outs(%d : !lower)
  return
}

!backwards = memref<16x16xf16, strided<[-16, 1], offset: 240>>
func.func @reversed(%a: memref<16x16xf16>, %b: memref<16x16xf16>, %d: memref<16x16xf32>) {
  %rows = memref.subview %a[15, 0] [16, 16] [-1, 1] : memref<16x16xf16> to !backwards
  linalg.matmul ins(%rows, %b : !backwards, memref<16x16xf16>) outs(%d : memref<16x16xf32>)
  return
}
