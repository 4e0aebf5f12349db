// y[m, n] = sum over k of x[m, k] * w[n, k], for any number of rows.
func.func @linear(%x: tensor<?x256xi8>, %w: tensor<192x256xi8>) -> tensor<?x192xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %rows = tensor.dim %x, %c0 : tensor<?x256xi8>
  %empty = tensor.empty(%rows) : tensor<?x192xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<?x192xi32>) -> tensor<?x192xi32>
  %y = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                       affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<?x256xi8>, tensor<192x256xi8>)
      outs(%zeros : tensor<?x192xi32>) -> tensor<?x192xi32>
  return %y : tensor<?x192xi32>
}
