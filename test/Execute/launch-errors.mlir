// What only the launch can know is checked there, and the error names the tensor.

// DEFINE: %{strided} = not gemm-run %S/Inputs/strided.mlir --device=sim
// DEFINE: %{run} = gemm-run %s --device=sim

// RUN: %{strided} --input={8x16,24x8,8x8} 2>&1 | FileCheck %s --check-prefix=DEPTH
// DEPTH: error: argument 0 and argument 1 disagree on K{{.*}}16{{.*}}24

// RUN: %{strided} --input={8x16,16x8,9x8} 2>&1 | FileCheck %s --check-prefix=ROWS
// ROWS: error: {{.*}}argument 2{{.*}} disagree on M

// RUN: %{strided} --input={8x16,16x8,8x7} 2>&1 | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: error: {{.*}}argument 2{{.*}} disagree on N

// RUN: %{strided} --input={8x16,16x8} --input=8x8,strides=4x1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ITSELF
// ITSELF: error: argument 2 {{.*}}overlap

// RUN: not %{run} --function=batched --input={2x8x8,3x8x8,2x8x8} 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BATCH
// BATCH: error: {{.*}}argument 1{{.*}} disagree on {{.*}}batch
func.func @batched(%a: memref<?x8x8xf16>, %b: memref<?x8x8xf16>,
                   %c: memref<?x8x8xf32>) {
  linalg.batch_matmul ins(%a, %b : memref<?x8x8xf16>, memref<?x8x8xf16>)
      outs(%c : memref<?x8x8xf32>)
  return
}

!left = memref<16x16xf16, strided<[32, 1]>>
!middle = memref<16x16xf16, strided<[32, 1], offset: 15>>
!right = memref<16x16xf16, strided<[32, 1], offset: 16>>

// RUN: not %{run} --function=one_column_shared 2>&1 | FileCheck %s --check-prefix=SHARED
// SHARED: error: argument 0 is written, but overlaps argument 0
func.func @one_column_shared(%both: memref<16x32xf16>, %b: memref<16x16xf16>) {
  %a = memref.subview %both[0, 0] [16, 16] [1, 1] : memref<16x32xf16> to !left
  %c = memref.subview %both[0, 15] [16, 16] [1, 1] : memref<16x32xf16> to !middle
  linalg.matmul ins(%a, %b : !left, memref<16x16xf16>) outs(%c : !middle)
  return
}

// Windows whose rows interleave share no element, and are no error.
// RUN: %{run} --function=side_by_side --check
func.func @side_by_side(%both: memref<16x32xf16>, %b: memref<16x16xf16>) {
  %a = memref.subview %both[0, 0] [16, 16] [1, 1] : memref<16x32xf16> to !left
  %c = memref.subview %both[0, 16] [16, 16] [1, 1] : memref<16x32xf16> to !right
  linalg.matmul ins(%a, %b : !left, memref<16x16xf16>) outs(%c : !right)
  return
}

// RUN: %{run} --function=promised_aligned
// RUN: not %{run} --function=promised_aligned --input=offset=1 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALIGNED
// ALIGNED: error: {{.*}}argument 0{{.*}}16 bytes
func.func @promised_aligned(%a: memref<16x16xf16>, %b: memref<16x16xf16>,
                            %c: memref<16x16xf32>) {
  %aligned = tile.require_aligned %a along 1 : memref<16x16xf16>
  linalg.matmul ins(%aligned, %b : memref<16x16xf16>, memref<16x16xf16>)
      outs(%c : memref<16x16xf32>)
  return
}
