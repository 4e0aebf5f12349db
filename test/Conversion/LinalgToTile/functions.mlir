// RUN: gemm-opt %s --tile-raise-linalg --cse | FileCheck %s --implicit-check-not=linalg. \
// RUN:   --implicit-check-not=tile.gemm --implicit-check-not=tile.elementwise --implicit-check-not=@layer

!x = tensor<20x8xf32>
!w = tensor<8x8xf32>

func.func private @layer(%x: !x, %w: !w) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %sums = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !x) -> !x
  %update = math.tanh %sums : !x
  %y = arith.addf %x, %update : !x
  return %y : !x
}

// Each intermediate is stored once, and serves as a factor and as a residual.
// CHECK-LABEL: @residual_stream
//       CHECK: tile.gemm %arg0, %arg1 inputs(%arg0 : {{.*}}) outputs(%[[FIRST:[a-z_0-9]+]] :
//       CHECK: tile.gemm %[[FIRST]], %arg1 inputs(%[[FIRST]] : {{.*}}) outputs(%[[SECOND:[a-z_0-9]+]] :
//       CHECK: tile.gemm %[[SECOND]], %arg1 inputs(%[[SECOND]] :
//       CHECK: tile.require_disjoint %{{.+}}, %arg0
func.func @residual_stream(%x: !x, %w: !w) -> !x {
  %first = call @layer(%x, %w) : (!x, !w) -> !x
  %second = call @layer(%first, %w) : (!x, !w) -> !x
  %third = call @layer(%second, %w) : (!x, !w) -> !x
  return %third : !x
}

// CHECK-LABEL: @results_of_their_own
//       CHECK: tile.gemm
// CHECK-COUNT-2: tile.elementwise
func.func @results_of_their_own(%x: !x, %w: !w) -> (!x, !x, !w) {
  %y = call @layer(%x, %w) : (!x, !w) -> !x
  return %y, %y, %w : !x, !x, !w
}

// What both branches need is computed before them.
// CHECK-LABEL: @branches
//       CHECK: tile.gemm
//       CHECK: scf.if {{.*}} -> (memref<20x8xf32>)
//       CHECK: tile.gemm
//       CHECK: else
//       CHECK: tile.elementwise
//       CHECK: tile.gemm
func.func @branches(%x: !x, %w: !w, %other: tensor<?xf32>) -> !x {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %first = call @layer(%x, %w) : (!x, !w) -> !x
  %size = tensor.dim %other, %c0 : tensor<?xf32>
  %is_long = arith.cmpi ugt, %size, %c8 : index
  %second = scf.if %is_long -> !x {
    %deeper = func.call @layer(%first, %w) : (!x, !w) -> !x
    scf.yield %deeper : !x
  } else {
    %negated = arith.negf %first : !x
    scf.yield %negated : !x
  }
  %y = call @layer(%second, %w) : (!x, !w) -> !x
  return %y : !x
}

// CHECK-LABEL: @constants
//       CHECK: memref.get_global @[[SCALES:.+]] : memref<8xf32>
//       CHECK: memref.get_global @[[FLAGS:.+]] : memref<8xi8>
//       CHECK: tile.elementwise
//       CHECK: memref.global "private" constant @[[SCALES]]
//       CHECK: memref.global "private" constant @[[FLAGS]] : memref<8xi8> = dense<[1, 0, 0, 1, 1, 0, 1, 0]>
func.func @constants(%x: tensor<8xf32>) -> tensor<8xf32> {
  %scales = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]> : tensor<8xf32>
  %flags = arith.constant dense<[true, false, false, true, true, false, true, false]> : tensor<8xi1>
  %scaled = arith.mulf %x, %scales : tensor<8xf32>
  %chosen = arith.select %flags, %scaled, %x : tensor<8xi1>, tensor<8xf32>
  %y = arith.addf %scales, %chosen : tensor<8xf32>
  return %y : tensor<8xf32>
}
