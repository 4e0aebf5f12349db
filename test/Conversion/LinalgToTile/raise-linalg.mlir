// RUN: gemm-opt %s --tile-raise-linalg | FileCheck %s --implicit-check-not=linalg.

// Zeros cost nothing, and sums are rounded once.
// CHECK-LABEL: @zeros(%arg0: memref<4x8xf16>, %arg1: memref<8x6xf16>) -> memref<4x6xf16>
//       CHECK: %[[D:.+]] = memref.alloc() : memref<4x6xf16>
//  CHECK-NEXT: tile.gemm %arg0, %arg1 outputs(%[[D]] :
//  CHECK-NEXT: ^bb0(%[[SUM:.+]]: f32):
//  CHECK-NEXT:   %[[NARROW:.+]] = arith.truncf %[[SUM]] : f32 to f16
//  CHECK-NEXT:   tile.yield %[[NARROW]]
//       CHECK: return %[[D]]
func.func @zeros(%a: tensor<4x8xf16>, %b: tensor<8x6xf16>) -> tensor<4x6xf16> {
  %zero = arith.constant 0.0 : f16
  %empty = tensor.empty() : tensor<4x6xf16>
  %zeros = linalg.fill ins(%zero : f16) outs(%empty : tensor<4x6xf16>) -> tensor<4x6xf16>
  %d = linalg.matmul ins(%a, %b : tensor<4x8xf16>, tensor<8x6xf16>) outs(%zeros : tensor<4x6xf16>) -> tensor<4x6xf16>
  return %d : tensor<4x6xf16>
}

// CHECK-LABEL: @splat
//       CHECK: ^bb0(%[[SUM:.+]]: f32):
//  CHECK-NEXT:   %[[THREE:.+]] = arith.constant 3.0{{.*}} : f32
//  CHECK-NEXT:   arith.addf %[[SUM]], %[[THREE]]
func.func @splat(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %threes = arith.constant dense<3.0> : tensor<8x8xf32>
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%threes : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// A tensor is a value, so C is read and not written.
// CHECK-LABEL: @initial_tensor
//       CHECK: %[[D:.+]] = memref.alloc(%{{.+}}, %{{.+}}) : memref<?x?xf32>
//  CHECK-NEXT: tile.gemm %arg0, %arg0 inputs(%arg1 : {{.*}}) outputs(%[[D]] :
//       CHECK:   %[[NO_K:.+]] = arith.cmpi eq
//       CHECK:   arith.select %[[NO_K]]
func.func @initial_tensor(%a: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %d = linalg.matmul ins(%a, %a : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %d : tensor<?x?xf32>
}

// CHECK-LABEL: @in_place
//       CHECK: tile.gemm %arg0, %arg0 inputs(%arg1 : {{.*}}) outputs(%arg1 :
func.func @in_place(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

// CHECK-LABEL: @filled_memref
//       CHECK: tile.gemm %arg0, %arg0 outputs(%arg1 :
func.func @filled_memref(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<8x8xf32>)
  linalg.matmul ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

// CHECK-LABEL: @transposes_are_strides
//       CHECK: %[[A:.+]] = memref.transpose %arg0 {{.*}} to memref<4x8xf32, strided<[1, 4]>>
//       CHECK: %[[B:.+]] = memref.transpose %arg1 {{.*}} to memref<8x6xf32, strided<[1, 8]>>
//       CHECK: tile.gemm %[[A]], %[[B]]
func.func @transposes_are_strides(%a: tensor<8x4xf32>, %b: tensor<6x8xf32>, %c: tensor<4x6xf32>) -> tensor<4x6xf32> {
  %empty = tensor.empty() : tensor<4x8xf32>
  %turned = linalg.transpose ins(%a : tensor<8x4xf32>) outs(%empty : tensor<4x8xf32>) permutation = [1, 0]
  %d = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%turned, %b : tensor<4x8xf32>, tensor<6x8xf32>) outs(%c : tensor<4x6xf32>) -> tensor<4x6xf32>
  return %d : tensor<4x6xf32>
}

// Batches that share B are more rows.
// CHECK-LABEL: @batches_share_b
//       CHECK: tile.gemm %{{.+}}, %arg1 {{.*}} : memref<12x8xf32, strided<[8, 1]>>, memref<8x6xf32>
func.func @batches_share_b(%a: memref<3x4x8xf32>, %b: memref<8x6xf32>, %c: memref<3x4x6xf32>) {
  linalg.contract
      indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (k, n)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%a, %b : memref<3x4x8xf32>, memref<8x6xf32>) outs(%c : memref<3x4x6xf32>)
  return
}

// The signs follow the operands, in whichever order they are multiplied.
// CHECK-LABEL: @mixed_signs
//       CHECK: tile.gemm %arg0, %arg1 {{.*}} {unsigned_a} :
func.func @mixed_signs(%a: memref<8x8xi8>, %b: memref<8x8xi8>, %c: memref<8x8xi32>) {
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi32>) {
  ^bb0(%x: i8, %y: i8, %old: i32):
    %lhs = arith.extui %x : i8 to i32
    %rhs = arith.extsi %y : i8 to i32
    %product = arith.muli %rhs, %lhs : i32
    %new = arith.addi %product, %old : i32
    linalg.yield %new : i32
  }
  return
}

// CHECK-LABEL: @mixed_types_are_cast_first
//       CHECK: tile.gemm %arg0, %arg1 {{.*}} prologue_b
//       CHECK:   arith.sitofp
func.func @mixed_types_are_cast_first(%a: memref<8x8xf32>, %b: memref<8x8xi8>, %c: memref<8x8xf32>) {
  linalg.matmul ins(%a, %b : memref<8x8xf32>, memref<8x8xi8>) outs(%c : memref<8x8xf32>)
  return
}

#same = affine_map<(m, n) -> (m, n)>

// CHECK-LABEL: @elementwise_user
//       CHECK: tile.gemm {{.*}} outputs(%{{.+}} : memref<8x8xbf16>)
//  CHECK-NEXT: ^bb0(%[[SUM:.+]]: f32):
//  CHECK-NEXT:   arith.truncf %[[SUM]] : f32 to bf16
func.func @elementwise_user(%a: tensor<8x8xf16>) -> tensor<8x8xbf16> {
  %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
  %sums = linalg.matmul ins(%a, %a : tensor<8x8xf16>, tensor<8x8xf16>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %empty = tensor.empty() : tensor<8x8xbf16>
  %d = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<8x8xf32>) outs(%empty : tensor<8x8xbf16>) {
  ^bb0(%sum: f32, %unused: bf16):
    %narrow = arith.truncf %sum : f32 to bf16
    linalg.yield %narrow : bf16
  } -> tensor<8x8xbf16>
  return %d : tensor<8x8xbf16>
}

// CHECK-LABEL: @chain
//       CHECK: %[[WORKSPACE:.+]] = memref.alloc() {alignment
//       CHECK: %[[D:.+]] = memref.alloc() :
//  CHECK-NEXT: tile.gemm %[[WORKSPACE]], %arg0
//       CHECK: tile.require_disjoint %[[D]], %arg0
func.func @chain(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
  %square = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  %cube = linalg.matmul ins(%square, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %cube : tensor<8x8xf32>
}
