// RUN: not gemm-run %s 2>&1 | FileCheck %s --check-prefix=SEVERAL
// SEVERAL: error: the file has several functions; choose one of vector, lowered, never with --function

// RUN: not gemm-run %s --function=helper 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: no public function is named 'helper'; the file has vector, lowered, never
func.func private @helper() {
  return
}

// RUN: not gemm-run %s --function=vector 2>&1 | FileCheck %s --check-prefix=VECTOR
// VECTOR: bad-functions.mlir:[[@LINE+1]]:1: error: argument 0 has type 'vector<4xf32>', but must be a ranked tensor or memref,
func.func @vector(%x: vector<4xf32>) {
  return
}

// RUN: not gemm-run %s --function=lowered --device=sim 2>&1 | FileCheck %s --check-prefix=SIZES
// SIZES: error: argument 0 has the dynamic sizes ?x8; give them with --input

// RUN: not gemm-run %s --function=lowered --check 2>&1 | FileCheck %s --check-prefix=REFERENCE
// REFERENCE: error: 'lowered' is lowered too far to run on a CPU; name a linalg function to check against with --reference
func.func @lowered(%x: memref<?x8xf16>) {
  %aligned = tile.require_aligned %x along 1 : memref<?x8xf16>
  return
}

// RUN: not gemm-run %s --function=never --device=sim 2>&1 | FileCheck %s --check-prefix=NEVER
func.func @never(%x: memref<?xf16>) {
  %c0 = arith.constant 0 : index
  %size = memref.dim %x, %c0 : memref<?xf16>
  %is_negative = arith.cmpi slt, %size, %c0 : index
  // NEVER: error: found no sizes that the function accepts; give them with --input. The best stopped at {{.*}}bad-functions.mlir:[[@LINE+1]]:3: impossible
  cf.assert %is_negative, "impossible"
  return
}
