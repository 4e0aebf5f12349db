// RUN: not gemm-run %s 2>&1 | FileCheck %s --check-prefix=SEVERAL
// SEVERAL: error: the file has several functions; choose one of scalar, dynamic with --function

// RUN: not gemm-run %s --function=other 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: no function is named 'other'; the file has scalar, dynamic

// RUN: not gemm-run %s --function=scalar 2>&1 | FileCheck %s --check-prefix=SCALAR
// SCALAR: bad-functions.mlir:[[@LINE+1]]:1: error: argument 0 has type 'f32', but must be a ranked tensor or memref
func.func @scalar(%x: f32) {
  return
}

// RUN: not gemm-run %s --function=dynamic 2>&1 | FileCheck %s --check-prefix=SIZES
// SIZES: error: argument 0 has the dynamic sizes ?x8; give them with --input

// RUN: not gemm-run %s --function=dynamic --check 2>&1 | FileCheck %s --check-prefix=REFERENCE
// REFERENCE: error: 'dynamic' has no linalg to check against; name a file that has with --reference
func.func @dynamic(%x: memref<?x8xf16>) {
  return
}
