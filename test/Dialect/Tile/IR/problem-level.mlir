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

// CHECK-LABEL: @pair
//       CHECK: tile.gemm %arg0, %arg1, %arg2 outputs(%arg3 : memref<8x8xf32>) : memref<8x8xf16>, memref<8x8xf16>, memref<8x8xf16> {
//  CHECK-NEXT: ^bb0(%{{.+}}: f32, %{{.+}}: f32):
func.func @pair(%a: memref<8x8xf16>, %gate: memref<8x8xf16>, %up: memref<8x8xf16>, %d: memref<8x8xf32>) {
  tile.gemm %a, %gate, %up outputs(%d : memref<8x8xf32>)
      : memref<8x8xf16>, memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%first: f32, %second: f32):
    %gated = arith.mulf %first, %second : f32
    tile.yield %gated : f32
  }
  return
}

// CHECK-LABEL: @prologues
//       CHECK: : memref<8x8xf32>, memref<8x8xf16>{{[[:space:]]+}}prologue_a {
//       CHECK:   arith.truncf
//       CHECK: }{{[[:space:]]+}}prologue_b(%arg2 : memref<8x8xf16, strided<[0, 1]>>) {
//       CHECK:   arith.mulf
//       CHECK: } {
func.func @prologues(%a: memref<8x8xf32>, %b: memref<8x8xf16>,
                     %scale: memref<8x8xf16, strided<[0, 1]>>, %d: memref<8x8xf32>) {
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf16>
      prologue_a {
  ^bb0(%x: f32):
    %narrow = arith.truncf %x : f32 to f16
    tile.yield %narrow : f16
  } prologue_b(%scale : memref<8x8xf16, strided<[0, 1]>>) {
  ^bb0(%x: f16, %step: f16):
    %scaled = arith.mulf %x, %step : f16
    tile.yield %scaled : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @elementwise
//       CHECK: tile.elementwise outputs(%arg0 : memref<2x8x8xi32>) {
//  CHECK-NEXT:   tile.index 2
func.func @elementwise(%d: memref<2x8x8xi32>) {
  tile.elementwise outputs(%d : memref<2x8x8xi32>) {
    %column = tile.index 2
    tile.yield %column : i32
  }
  return
}
