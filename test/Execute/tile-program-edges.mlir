// Programs on tiles whose accesses differ from those of a tile.gemm.

// RUN: split-file %s %t
// RUN: for target in sm_80 sm_90a; do for name in overhang store-in-loop; do \
// RUN:   gemm-run %t/$name.mlir --reference=%t/$name-reference.mlir --check \
// RUN:     --device=sim --target=$target || exit; \
// RUN: done; done

// The second block of a cluster lies past the bounds, but inside the matrix.
// RUN: gemm-run %t/overhang.mlir --reference=%t/overhang-reference.mlir --check \
// RUN:   --device=sim --target=sm_90a --schedule="cluster = [2, 2]"

//--- overhang.mlir
func.func @f(%a: memref<192x32xf16>, %b: memref<32x128xf16>, %d: memref<192x128xf32>) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0.0 : f32
  tile.launch {
    tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
      %x = tile.load %a[%m, %c0] : memref<192x32xf16> -> tensor<64x32xf16>
      %y = tile.load %b[%c0, %n] : memref<32x128xf16> -> tensor<32x64xf16>
      %old = tile.load %d[%m, %n] : memref<192x128xf32> -> tensor<64x64xf32>
      %new = tile.mma %x, %y, %old : tensor<64x32xf16>, tensor<32x64xf16> -> tensor<64x64xf32>
      tile.store %new, %d[%m, %n] : tensor<64x64xf32>, memref<192x128xf32>
    }
  }
  return
}

//--- overhang-reference.mlir
!a = memref<64x32xf16, strided<[32, 1]>>
!b = memref<32x64xf16, strided<[128, 1]>>
!d = memref<64x64xf32, strided<[128, 1]>>
func.func @f(%a: memref<192x32xf16>, %b: memref<32x128xf16>, %d: memref<192x128xf32>) {
  %x = memref.subview %a[0, 0] [64, 32] [1, 1] : memref<192x32xf16> to !a
  %y = memref.subview %b[0, 0] [32, 64] [1, 1] : memref<32x128xf16> to !b
  %z = memref.subview %d[0, 0] [64, 64] [1, 1] : memref<192x128xf32> to !d
  linalg.matmul ins(%x, %y : !a, !b) outs(%z : !d)
  return
}

//--- store-in-loop.mlir
func.func @f(%a: memref<100x96xf16>, %b: memref<96x64xf16>, %d: memref<100x64xf32>,
             %copy: memref<100x96xf16>) {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %c96 = arith.constant 96 : index
  %c100 = arith.constant 100 : index
  tile.launch {
    tile.for_tiles (%m, %n) in (%c100, %c64) step [64, 64] {
      %old = tile.load %d[%m, %n] : memref<100x64xf32> -> tensor<64x64xf32>
      %new = scf.for %k = %c0 to %c96 step %c32 iter_args(%acc = %old) -> tensor<64x64xf32> {
        %x = tile.load %a[%m, %k] : memref<100x96xf16> -> tensor<64x32xf16>
        %y = tile.load %b[%k, %n] : memref<96x64xf16> -> tensor<32x64xf16>
        tile.store %x, %copy[%m, %k] : tensor<64x32xf16>, memref<100x96xf16>
        %next = tile.mma %x, %y, %acc : tensor<64x32xf16>, tensor<32x64xf16> -> tensor<64x64xf32>
        scf.yield %next : tensor<64x64xf32>
      }
      tile.store %new, %d[%m, %n] : tensor<64x64xf32>, memref<100x64xf32>
    }
  }
  return
}

//--- store-in-loop-reference.mlir
func.func @f(%a: memref<100x96xf16>, %b: memref<96x64xf16>, %d: memref<100x64xf32>,
             %copy: memref<100x96xf16>) {
  linalg.matmul ins(%a, %b : memref<100x96xf16>, memref<96x64xf16>) outs(%d : memref<100x64xf32>)
  linalg.copy ins(%a : memref<100x96xf16>) outs(%copy : memref<100x96xf16>)
  return
}
