// A linear layer without bias: y[m, n] = sum over k of x[m, k] * w[n, k].
func.func @matmul(%x: tensor<4096x4096xf16>, %w: tensor<4096x4096xf16>)
    -> tensor<4096x4096xf16> {
  %zero = arith.constant 0.0 : f16
  %empty = tensor.empty() : tensor<4096x4096xf16>
  %zeros = linalg.fill ins(%zero : f16) outs(%empty : tensor<4096x4096xf16>)
      -> tensor<4096x4096xf16>
  %y = linalg.matmul
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                       affine_map<(m, n, k) -> (n, k)>,
                       affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<4096x4096xf16>, tensor<4096x4096xf16>)
      outs(%zeros : tensor<4096x4096xf16>) -> tensor<4096x4096xf16>
  return %y : tensor<4096x4096xf16>
}
