// RUN: gemm-opt %s --tile-raise-linalg --cse | FileCheck %s --implicit-check-not=linalg. \
// RUN:   --implicit-check-not=tile.gemm --implicit-check-not=tile.elementwise

!x = tensor<20x40xf16>
!w = tensor<40x24xf16>
!y = tensor<20x24xf16>
#same = affine_map<(m, n) -> (m, n)>

func.func private @product(%x: !x, %w: !w) -> !y {
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @bias_by_row_and_column
//       CHECK: tile.gemm {{.*}} inputs({{.*}} : memref<20x24xf16, strided<[1, 0]>>, memref<20x24xf16, strided<[0, 1]>>)
func.func @bias_by_row_and_column(%x: !x, %w: !w, %rows: tensor<20xf16>, %columns: tensor<24xf16>, %alpha: f16) -> !y {
  %empty = tensor.empty() : !y
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %by_row = linalg.broadcast ins(%rows : tensor<20xf16>) outs(%empty : !y) dimensions = [1]
  %by_column = linalg.broadcast ins(%columns : tensor<24xf16>) outs(%empty : !y) dimensions = [0]
  %first = linalg.elementwise kind = #linalg.elementwise_kind<add> ins(%sums, %by_row : !y, !y) outs(%empty : !y) -> !y
  %second = linalg.map { arith.subf } ins(%first, %by_column : !y, !y) outs(%empty : !y)
  %scale = linalg.fill ins(%alpha : f16) outs(%empty : !y) -> !y
  %y = linalg.mul ins(%second, %scale : !y, !y) outs(%empty : !y) -> !y
  return %y : !y
}

// Neither result is computed from the other.
// CHECK-LABEL: @several_results
//       CHECK: tile.gemm {{.*}} outputs(%{{[^,]+}}, %{{[^,]+}} :
func.func @several_results(%x: !x, %w: !w) -> (!y, !y) {
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %bounded = math.tanh %sums : !y
  %size = math.absf %sums : !y
  return %bounded, %size : !y, !y
}

// CHECK-LABEL: @gated_pair
//       CHECK: tile.gemm %arg0, %arg1, %arg2 outputs
func.func @gated_pair(%x: !x, %w: !w, %v: !w) -> !y {
  %gate = call @product(%x, %w) : (!x, !w) -> !y
  %up = call @product(%x, %v) : (!x, !w) -> !y
  %open = math.tanh %gate : !y
  %y = arith.mulf %open, %up : !y
  return %y : !y
}

// The shared factor becomes A, and the problem is transposed.
// CHECK-LABEL: @pair_that_shares_b
//       CHECK: tile.gemm {{.*}} : memref<24x40xf16, {{.*}}, memref<40x20xf16, {{.*}}, memref<40x20xf16,
func.func @pair_that_shares_b(%x: !x, %u: !x, %w: !w) -> !y {
  %gate = call @product(%x, %w) : (!x, !w) -> !y
  %up = call @product(%u, %w) : (!x, !w) -> !y
  %y = arith.subf %gate, %up : !y
  return %y : !y
}

// CHECK-LABEL: @two_halves
//       CHECK: tile.gemm %arg0, {{.*}} memref<40x16xf16, strided<[32, 1]>>, memref<40x16xf16, strided<[32, 1], offset: 16>>
func.func @two_halves(%x: !x, %w: tensor<40x32xf16>, %c: tensor<20x32xf16>) -> tensor<20x16xf16> {
  %both = linalg.matmul ins(%x, %w : !x, tensor<40x32xf16>) outs(%c : tensor<20x32xf16>) -> tensor<20x32xf16>
  %gate = tensor.extract_slice %both[0, 0] [20, 16] [1, 1] : tensor<20x32xf16> to tensor<20x16xf16>
  %up = tensor.extract_slice %both[0, 16] [20, 16] [1, 1] : tensor<20x32xf16> to tensor<20x16xf16>
  %open = math.tanh %gate : tensor<20x16xf16>
  %y = arith.mulf %open, %up : tensor<20x16xf16>
  return %y : tensor<20x16xf16>
}

// CHECK-LABEL: @unrelated_products
//       CHECK: tile.gemm %arg0, %arg1 outputs(%[[FIRST:.+]] : memref<20x24xf16>)
//       CHECK: tile.gemm %arg2, %arg3 inputs(%[[FIRST]] :
func.func @unrelated_products(%x: !x, %w: !w, %u: !x, %v: !w) -> !y {
  %first = call @product(%x, %w) : (!x, !w) -> !y
  %second = call @product(%u, %v) : (!x, !w) -> !y
  %y = arith.addf %first, %second : !y
  return %y : !y
}

// exp(0) is not 0, and K is no multiple of a tile.
// CHECK-LABEL: @prologues
//       CHECK: tile.gemm %arg0, %arg1 {{.*}} prologue_a
//       CHECK: math.exp
//       CHECK: prologue_b
//       CHECK: arith.truncf
func.func @prologues(%x: !x, %w: tensor<40x24xf32>) -> !y {
  %lhs = math.exp %x : !x
  %rhs = arith.truncf %w : tensor<40x24xf32> to !w
  %y = call @product(%lhs, %rhs) : (!x, !w) -> !y
  return %y : !y
}

// The intermediate stays narrow, and so does the second product.
// CHECK-LABEL: @widened_between_layers
//       CHECK: tile.gemm {{.*}} outputs(%[[HIDDEN:.+]] : memref<20x24xf16>)
//       CHECK: tile.gemm %[[HIDDEN]], %arg2 {{.*}} : memref<20x24xf16>, memref<24x8xf16> {
func.func @widened_between_layers(%x: !x, %w: !w, %v: tensor<24x8xf16>, %c: tensor<20x8xf32>) -> tensor<20x8xf32> {
  %hidden = call @product(%x, %w) : (!x, !w) -> !y
  %wide = arith.extf %hidden : !y to tensor<20x24xf32>
  %y = linalg.matmul ins(%wide, %v : tensor<20x24xf32>, tensor<24x8xf16>) outs(%c : tensor<20x8xf32>) -> tensor<20x8xf32>
  return %y : tensor<20x8xf32>
}

// CHECK-LABEL: @causal_mask
//       CHECK: tile.gemm
//   CHECK-DAG: tile.index 0
//   CHECK-DAG: tile.index 1
func.func @causal_mask(%x: !x, %w: !w) -> !y {
  %hidden = arith.constant dense<0xFC00> : !y
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %empty = tensor.empty() : tensor<20x24xi1>
  %visible = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%empty : tensor<20x24xi1>) {
  ^bb0(%unused: i1):
    %row = linalg.index 0 : index
    %column = linalg.index 1 : index
    %is_past = arith.cmpi ule, %column, %row : index
    linalg.yield %is_past : i1
  } -> tensor<20x24xi1>
  %y = arith.select %visible, %sums, %hidden : tensor<20x24xi1>, !y
  return %y : !y
}

// CHECK-LABEL: @extracted_scalar
//       CHECK: tile.gemm {{.*}} inputs({{.*}} : memref<20x24xf16, strided<[0, 0], offset: 2>>)
//       CHECK: math.absf
func.func @extracted_scalar(%x: !x, %w: !w, %scales: tensor<3xf16>) -> !y {
  %two = arith.constant 2 : index
  %signed = tensor.extract %scales[%two] : tensor<3xf16>
  %scale = math.absf %signed : f16
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %y = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%sums : !y) {
  ^bb0(%sum: f16):
    %scaled = arith.mulf %sum, %scale : f16
    linalg.yield %scaled : f16
  } -> !y
  return %y : !y
}

// A product is not computed once for each copy.
// CHECK-LABEL: @broadcast_product
//       CHECK: tile.gemm
//       CHECK: tile.elementwise
func.func @broadcast_product(%x: !x, %w: !w, %z: tensor<3x20x24xf16>) -> tensor<3x20x24xf16> {
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %copies = linalg.broadcast ins(%sums : !y) outs(%z : tensor<3x20x24xf16>) dimensions = [0]
  %y = arith.addf %copies, %z : tensor<3x20x24xf16>
  return %y : tensor<3x20x24xf16>
}

// CHECK-LABEL: @symmetric_part
//       CHECK: tile.gemm
//       CHECK: tile.elementwise
func.func @symmetric_part(%a: tensor<24x24xf32>, %b: tensor<24x24xf32>) -> tensor<24x24xf32> {
  %sums = linalg.matmul ins(%a, %b : tensor<24x24xf32>, tensor<24x24xf32>) outs(%a : tensor<24x24xf32>) -> tensor<24x24xf32>
  %turned = linalg.transpose ins(%sums : tensor<24x24xf32>) outs(%a : tensor<24x24xf32>) permutation = [1, 0]
  %y = arith.addf %sums, %turned : tensor<24x24xf32>
  return %y : tensor<24x24xf32>
}

// CHECK-LABEL: @in_place_chain
//       CHECK: tile.require_disjoint %arg3, %arg2
//       CHECK: tile.gemm %arg0, %arg1 inputs(%arg2 : {{.*}}) outputs(%arg3 :
func.func @in_place_chain(%x: memref<20x40xf16>, %w: memref<40x24xf16>, %residual: memref<20x24xf32>, %y: memref<20x24xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<20x24xf32>)
  linalg.matmul ins(%x, %w : memref<20x40xf16>, memref<40x24xf16>) outs(%y : memref<20x24xf32>)
  linalg.add ins(%y, %residual : memref<20x24xf32>, memref<20x24xf32>) outs(%y : memref<20x24xf32>)
  return
}
