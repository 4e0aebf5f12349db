// With 12 columns, at most one fragment of a warp's sums is ever stored.

#a = affine_map<(m, n, k) -> (k, m)>
#b = affine_map<(m, n, k) -> (n, k)>
#c = affine_map<(m, n, k) -> (m, n)>

func.func @f64(%a: tensor<?x9xf64>, %b: tensor<12x?xf64>) -> tensor<9x12xf64> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<9x12xf64>
  %c = linalg.fill ins(%zero : f64) outs(%empty : tensor<9x12xf64>) -> tensor<9x12xf64>
  %sums = linalg.matmul indexing_maps = [#a, #b, #c]
      ins(%a, %b : tensor<?x9xf64>, tensor<12x?xf64>) outs(%c : tensor<9x12xf64>) -> tensor<9x12xf64>
  return %sums : tensor<9x12xf64>
}

func.func @widened(%a: tensor<?x9xf8E4M3FN>, %b: tensor<12x?xf8E4M3FN>) -> tensor<9x12xf64> {
  %zero = arith.constant 0.0 : f64
  %empty = tensor.empty() : tensor<9x12xf64>
  %c = linalg.fill ins(%zero : f64) outs(%empty : tensor<9x12xf64>) -> tensor<9x12xf64>
  %sums = linalg.matmul indexing_maps = [#a, #b, #c]
      ins(%a, %b : tensor<?x9xf8E4M3FN>, tensor<12x?xf8E4M3FN>) outs(%c : tensor<9x12xf64>) -> tensor<9x12xf64>
  return %sums : tensor<9x12xf64>
}
