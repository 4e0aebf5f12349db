// A transformer's MLP block with SwiGLU, for any number of tokens:
//
//   y = x + (silu(x gate^T) * (x up^T)) down^T
//
// It is two kernels. The first multiplies x by both weights, and stores only
// the gated result; the second adds the residual.

!tokens = tensor<?x128xbf16>
!hidden = tensor<?x352xbf16>

#rows = affine_map<(m, n, k) -> (m, k)>
#weights = affine_map<(m, n, k) -> (n, k)>
#sums = affine_map<(m, n, k) -> (m, n)>

func.func @mlp_block(%x: !tokens, %gate: tensor<352x128xbf16>, %up: tensor<352x128xbf16>,
                     %down: tensor<128x352xbf16>) -> !tokens {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : bf16
  %one = arith.constant 1.0 : f32
  %count = tensor.dim %x, %c0 : !tokens
  %empty = tensor.empty(%count) : !hidden
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : !hidden) -> !hidden

  %gates = linalg.matmul indexing_maps = [#rows, #weights, #sums]
      ins(%x, %gate : !tokens, tensor<352x128xbf16>) outs(%zeros : !hidden) -> !hidden
  %values = linalg.matmul indexing_maps = [#rows, #weights, #sums]
      ins(%x, %up : !tokens, tensor<352x128xbf16>) outs(%zeros : !hidden) -> !hidden
  %gated = linalg.map ins(%gates, %values : !hidden, !hidden) outs(%empty : !hidden)
      (%g: bf16, %value: bf16, %unused: bf16) {
    %wide = arith.extf %g : bf16 to f32
    %negated = arith.negf %wide : f32
    %decay = math.exp %negated : f32
    %divisor = arith.addf %decay, %one : f32
    %silu = arith.divf %wide, %divisor : f32
    %narrow = arith.truncf %silu : f32 to bf16
    %element = arith.mulf %narrow, %value : bf16
    linalg.yield %element : bf16
  }

  %y = linalg.matmul indexing_maps = [#rows, #weights, #sums]
      ins(%gated, %down : !hidden, tensor<128x352xbf16>) outs(%x : !tokens) -> !tokens
  return %y : !tokens
}
