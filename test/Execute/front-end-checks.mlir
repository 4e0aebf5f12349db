// What the IR leaves undefined fails the call.

// RUN: not gemm-run %s --device=sim --function=slice --input=8x16 --input=5 2>&1 | FileCheck %s --check-prefix=SLICE
// RUN: not gemm-run %s --device=sim --function=slice --input=8x16 --input=-1 2>&1 | FileCheck %s --check-prefix=SLICE
// RUN: gemm-run %s --device=sim --function=slice --input=8x16 --input=4 --check
// SLICE: error: {{.*}}'tensor.extract_slice' reaches outside a tensor
func.func @slice(%x: tensor<?x16xf32>, %first: index) -> tensor<4x16xf32> {
  %y = tensor.extract_slice %x[%first, 0] [4, 16] [1, 1] : tensor<?x16xf32> to tensor<4x16xf32>
  return %y : tensor<4x16xf32>
}

// RUN: not gemm-run %s --device=sim --function=reshape --input=3x16 --input=5 2>&1 | FileCheck %s --check-prefix=RESHAPE
// RUN: gemm-run %s --device=sim --function=reshape --input=3x16 --input=6 --check
// RESHAPE: error: {{.*}}'tensor.reshape' changes the number of elements{{.*}}48{{.*}}40
func.func @reshape(%x: tensor<?x16xf32>, %rows: index) -> tensor<?x8xf32> {
  %c8 = arith.constant 8 : index
  %shape = tensor.from_elements %rows, %c8 : tensor<2xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?x16xf32>, tensor<2xindex>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}

// RUN: not gemm-run %s --device=sim --function=add --input=7 --input=9 2>&1 | FileCheck %s --check-prefix=ADD
// ADD: error: {{.*}}argument 0 and argument 1 disagree on a size
func.func @add(%x: tensor<?xf32>, %z: tensor<?xf32>) -> tensor<?xf32> {
  %y = arith.addf %x, %z : tensor<?xf32>
  return %y : tensor<?xf32>
}

// RUN: not gemm-run %s --device=sim --function=chosen --input=8x8 --input=8x8 --input=1 2>&1 | FileCheck %s --check-prefix=CHOSEN
// RUN: gemm-run %s --device=sim --function=chosen --input=8x8 --input=8x8 --input=0
// CHOSEN: error: {{.*}}overlap
func.func @chosen(%x: memref<8x8xf32>, %y: memref<8x8xf32>, %is_scratch: i1) {
  %scratch = memref.alloc() {alignment = 256} : memref<8x8xf32>
  %source = scf.if %is_scratch -> memref<8x8xf32> {
    scf.yield %scratch : memref<8x8xf32>
  } else {
    scf.yield %x : memref<8x8xf32>
  }
  linalg.transpose ins(%source : memref<8x8xf32>) outs(%scratch : memref<8x8xf32>) permutation = [1, 0]
  memref.copy %scratch, %y : memref<8x8xf32> to memref<8x8xf32>
  return
}
