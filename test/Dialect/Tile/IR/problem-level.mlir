// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

// CHECK: #[[SCHEDULE:.+]] = #tile.schedule<stages = 3>

// CHECK-LABEL: @accumulate
//       CHECK: tile.gemm %arg0, %arg1 inputs(%arg2 : memref<64x96xf32>) outputs(%arg2 : memref<64x96xf32>) schedule(#[[SCHEDULE]]) : memref<64x32xf16>, memref<32x96xf16> {
//  CHECK-NEXT: ^bb0(%[[SUM:.+]]: f32, %[[OLD:.+]]: f32):
//  CHECK-NEXT:   %[[NEW:.+]] = arith.addf %[[SUM]], %[[OLD]]
//  CHECK-NEXT:   tile.yield %[[NEW]] : f32
func.func @accumulate(%a: memref<64x32xf16>, %b: memref<32x96xf16>, %c: memref<64x96xf32>) {
  tile.gemm %a, %b inputs(%c : memref<64x96xf32>) outputs(%c : memref<64x96xf32>)
      schedule(<stages = 3>) : memref<64x32xf16>, memref<32x96xf16> {
  ^bb0(%sum: f32, %old: f32):
    %new = arith.addf %sum, %old : f32
    tile.yield %new : f32
  }
  return
}

// CHECK-LABEL: @batches_and_two_outputs
//       CHECK: tile.gemm %arg0, %arg1 outputs(%arg2, %arg3 : memref<2x?x?xi32>, memref<2x?x?xi32>) {unsigned_a, unsigned_b} : memref<2x?x?xi8>, memref<?x?xi8> {
//       CHECK:   tile.yield %arg4, %arg4 : i32, i32
func.func @batches_and_two_outputs(%a: memref<2x?x?xi8>, %b: memref<?x?xi8>,
                                   %d: memref<2x?x?xi32>, %e: memref<2x?x?xi32>) {
  tile.gemm %a, %b outputs(%d, %e : memref<2x?x?xi32>, memref<2x?x?xi32>)
      {unsigned_a, unsigned_b} : memref<2x?x?xi8>, memref<?x?xi8> {
  ^bb0(%sum: i32):
    tile.yield %sum, %sum : i32, i32
  }
  return
}

// CHECK-LABEL: @tf32
//       CHECK: {tf32} : memref<8x8xf32, strided<[1, ?], offset: ?>>, memref<8x8xf32>
func.func @tf32(%a: memref<8x8xf32, strided<[1, ?], offset: ?>>, %b: memref<8x8xf32>, %d: memref<8x8xf32>) {
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) {tf32}
      : memref<8x8xf32, strided<[1, ?], offset: ?>>, memref<8x8xf32> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
