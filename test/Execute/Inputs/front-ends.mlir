// Products as front ends write them.

// IREE: y = prev + x * transpose(w). Only the maps say that w is transposed, and
// prev is a value, so it must survive.
func.func @accumulate_transposed(%x: tensor<?x?xf16>, %w: tensor<?x?xf16>,
                                 %prev: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                       affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<?x?xf16>, tensor<?x?xf16>)
      outs(%prev : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

#product = {
  indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                   affine_map<(m, n, k) -> (k, n)>,
                   affine_map<(m, n, k) -> (m, n)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

// torch-mlir: uint8 times int8. Only the body says which is which.
func.func @unsigned_by_signed(%x: tensor<31x96xi8>, %w: tensor<96x24xi8>)
    -> tensor<31x24xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<31x24xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<31x24xi32>)
      -> tensor<31x24xi32>
  %y = linalg.generic #product ins(%x, %w : tensor<31x96xi8>, tensor<96x24xi8>)
      outs(%zeros : tensor<31x24xi32>) {
  ^bb0(%a: i8, %b: i8, %old: i32):
    %wide_a = arith.extui %a : i8 to i32
    %wide_b = arith.extsi %b : i8 to i32
    %term = arith.muli %wide_a, %wide_b : i32
    %new = arith.addi %old, %term : i32
    linalg.yield %new : i32
  } -> tensor<31x24xi32>
  return %y : tensor<31x24xi32>
}

!rows = memref<39x56xf16, strided<[?, 1], offset: ?>>
!columns = memref<56x26xf16, strided<[1, 64]>>
!window = memref<39x26xf32, strided<[40, 1], offset: 83>>

// Bufferised code: adds to a window of a larger buffer. The alignment of x is
// unknown, and w is column-major by its strides alone.
func.func @update_window(%x: !rows, %w: !columns, %out: memref<48x40xf32>) {
  %window = memref.subview %out[2, 3] [39, 26] [1, 1]
      : memref<48x40xf32> to !window
  linalg.matmul ins(%x, %w : !rows, !columns) outs(%window : !window)
  return
}

// The maps and iterators of a matmul, but y = prev - x * w.
func.func @subtract_product(%x: tensor<20x33xf32>, %w: tensor<33x28xf32>,
                            %prev: tensor<20x28xf32>) -> tensor<20x28xf32> {
  %y = linalg.generic #product ins(%x, %w : tensor<20x33xf32>, tensor<33x28xf32>)
      outs(%prev : tensor<20x28xf32>) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %term = arith.mulf %a, %b : f32
    %negated = arith.negf %term : f32
    %new = arith.addf %old, %negated : f32
    linalg.yield %new : f32
  } -> tensor<20x28xf32>
  return %y : tensor<20x28xf32>
}
