// RUN: gemm-opt %s --tile-raise-linalg --cse | FileCheck %s --implicit-check-not=linalg. \
// RUN:   --implicit-check-not=tile.gemm --implicit-check-not=tile.elementwise

!x = tensor<20x40xf16>
!w = tensor<40x24xf16>
!y = tensor<20x24xf32>

func.func private @product(%x: !x, %w: !w) -> !y {
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  return %y : !y
}

// CHECK-LABEL: @sliced_operands
//       CHECK: tile.gemm {{.*}} : memref<20x40xf16, strided<[96, 1], offset: 2456>>, memref<40x24xf16, strided<[48, 2]>>
func.func @sliced_operands(%x: tensor<2x50x48xf16>, %w: tensor<40x48xf16>) -> !y {
  %rows = tensor.extract_slice %x[1, 1, 8] [1, 20, 40] [1, 2, 1] : tensor<2x50x48xf16> to !x
  %columns = tensor.extract_slice %w[0, 0] [40, 24] [1, 2] : tensor<40x48xf16> to !w
  %y = call @product(%rows, %columns) : (!x, !w) -> !y
  return %y : !y
}

// Only the part that is used is computed.
// CHECK-LABEL: @sliced_result
//       CHECK: tile.gemm {{.*}} : memref<5x40xf16, strided<[40, 1], offset: 120>>, memref<40x24xf16>
func.func @sliced_result(%x: !x, %w: !w) -> tensor<5x24xf32> {
  %all = call @product(%x, %w) : (!x, !w) -> !y
  %y = tensor.extract_slice %all[3, 0] [5, 24] [1, 1] : !y to tensor<5x24xf32>
  return %y : tensor<5x24xf32>
}

// CHECK-LABEL: @heads_first
//       CHECK: tile.gemm {{.*}} outputs({{.*}} : memref<3x20x8xf32>) : memref<20x40xf16>, memref<3x40x8xf16, strided<[8, 24, 1]>>
func.func @heads_first(%x: !x, %w: !w) -> tensor<3x20x8xf32> {
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %split = tensor.expand_shape %sums [[0], [1, 2]] output_shape [20, 3, 8] : !y into tensor<20x3x8xf32>
  %empty = tensor.empty() : tensor<3x20x8xf32>
  %y = linalg.transpose ins(%split : tensor<20x3x8xf32>) outs(%empty : tensor<3x20x8xf32>) permutation = [1, 0, 2]
  return %y : tensor<3x20x8xf32>
}

// The product is stored once, and its parts are operands as they lie.
// CHECK-LABEL: @queries_and_keys
//       CHECK: tile.gemm %arg0, %arg1 outputs({{.*}} : memref<20x24xf32>)
//       CHECK: tile.gemm {{.*}} : memref<20x12xf32, strided<[24, 1]>>, memref<12x20xf32, strided<[1, 24], offset: 12>>
func.func @queries_and_keys(%x: !x, %w: !w, %c: tensor<20x20xf32>) -> tensor<20x20xf32> {
  %both = call @product(%x, %w) : (!x, !w) -> !y
  %q = tensor.extract_slice %both[0, 0] [20, 12] [1, 1] : !y to tensor<20x12xf32>
  %k = tensor.extract_slice %both[0, 12] [20, 12] [1, 1] : !y to tensor<20x12xf32>
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%q, %k : tensor<20x12xf32>, tensor<20x12xf32>) outs(%c : tensor<20x20xf32>) -> tensor<20x20xf32>
  return %y : tensor<20x20xf32>
}

// CHECK-LABEL: @dynamic_rows_flattened
//       CHECK: tile.gemm {{.*}} : memref<?x40xf16, strided<[40, 1]>>, memref<40x24xf16>
func.func @dynamic_rows_flattened(%x: tensor<?x?x40xf16>, %w: !w, %residual: tensor<?x?x24xf32>) -> tensor<?x?x24xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x?x40xf16>
  %length = tensor.dim %x, %c1 : tensor<?x?x40xf16>
  %flat = tensor.collapse_shape %x [[0, 1], [2]] : tensor<?x?x40xf16> into tensor<?x40xf16>
  %rows = tensor.dim %flat, %c0 : tensor<?x40xf16>
  %empty = tensor.empty(%rows) : tensor<?x24xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x24xf32>) -> tensor<?x24xf32>
  %sums = linalg.matmul ins(%flat, %w : tensor<?x40xf16>, !w) outs(%zeros : tensor<?x24xf32>) -> tensor<?x24xf32>
  %back = tensor.expand_shape %sums [[0, 1], [2]] output_shape [%batch, %length, 24] : tensor<?x24xf32> into tensor<?x?x24xf32>
  %y = arith.addf %back, %residual : tensor<?x?x24xf32>
  return %y : tensor<?x?x24xf32>
}

// CHECK-LABEL: @dynamic_columns_split
//       CHECK: tile.gemm
func.func @dynamic_columns_split(%x: !x, %w: tensor<40x?xf16>, %c: tensor<20x?xf32>) -> tensor<20x?x8xf32> {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %sums = linalg.matmul ins(%x, %w : !x, tensor<40x?xf16>) outs(%c : tensor<20x?xf32>) -> tensor<20x?xf32>
  %columns = tensor.dim %sums, %c1 : tensor<20x?xf32>
  %heads = arith.divsi %columns, %c8 : index
  %y = tensor.expand_shape %sums [[0], [1, 2]] output_shape [20, %heads, 8] : tensor<20x?xf32> into tensor<20x?x8xf32>
  return %y : tensor<20x?x8xf32>
}

// No row of 20 lies within a row of 24.
// CHECK-LABEL: @uneven_reshape
//       CHECK: tile.gemm
//       CHECK: tile.elementwise
func.func @uneven_reshape(%x: !x, %w: !w, %z: tensor<24x20xf32>) -> tensor<24x20xf32> {
  %shape = arith.constant dense<[24, 20]> : tensor<2xi64>
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %other = tensor.reshape %sums(%shape) : (!y, tensor<2xi64>) -> tensor<24x20xf32>
  %y = arith.addf %other, %z : tensor<24x20xf32>
  return %y : tensor<24x20xf32>
}

// CHECK-LABEL: @concatenated
//       CHECK: tile.gemm {{.*}} outputs({{.*}} : memref<20x24xf32, strided<[32, 1]>>)
//       CHECK: tile.elementwise {{.*}} outputs({{.*}} : memref<20x8xf32, strided<[32, 1], offset: 24>>)
func.func @concatenated(%x: !x, %w: !w, %tail: tensor<20x8xf32>) -> tensor<20x32xf32> {
  %sums = call @product(%x, %w) : (!x, !w) -> !y
  %y = tensor.concat dim(1) %sums, %tail : (!y, tensor<20x8xf32>) -> tensor<20x32xf32>
  return %y : tensor<20x32xf32>
}

// CHECK-LABEL: @padded
// CHECK-COUNT-2: tile.elementwise
//       CHECK: tile.gemm
func.func @padded(%x: tensor<20x37xf16>, %w: !w) -> !y {
  %one = arith.constant 1.0 : f16
  %whole = tensor.pad %x low[0, 1] high[0, 2] {
  ^bb0(%row: index, %column: index):
    tensor.yield %one : f16
  } : tensor<20x37xf16> to !x
  %y = call @product(%whole, %w) : (!x, !w) -> !y
  return %y : !y
}

// CHECK-LABEL: @transposed_copy
//       CHECK: tile.elementwise
func.func @transposed_copy(%from: memref<20x24xf32>, %to: memref<24x20xf32>) {
  linalg.transpose ins(%from : memref<20x24xf32>) outs(%to : memref<24x20xf32>) permutation = [1, 0]
  return
}
