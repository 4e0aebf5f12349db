// Causal attention scores of four heads, from tokens whose heads lie side by
// side:
//
//   scores[b, h, i, j] = j <= i ? q[b, i, h] . k[b, j, h] / 8 : -inf
//
// It is one kernel. Splitting the heads and transposing the keys are strides.

!tokens = tensor<2x96x256xf16>
!heads = tensor<2x96x4x64xf16>
!scores = tensor<2x4x96x96xf32>

func.func @attention_scores(%queries: !tokens, %keys: !tokens) -> !scores {
  %zeros = arith.constant dense<0.0> : !scores
  %scale = arith.constant 0.125 : f32
  %hidden = arith.constant 0xFF800000 : f32
  %q = tensor.expand_shape %queries [[0], [1], [2, 3]] output_shape [2, 96, 4, 64] : !tokens into !heads
  %k = tensor.expand_shape %keys [[0], [1], [2, 3]] output_shape [2, 96, 4, 64] : !tokens into !heads

  %sums = linalg.contract indexing_maps = [
      affine_map<(b, h, i, j, d) -> (b, i, h, d)>,
      affine_map<(b, h, i, j, d) -> (b, j, h, d)>,
      affine_map<(b, h, i, j, d) -> (b, h, i, j)>]
      ins(%q, %k : !heads, !heads) outs(%zeros : !scores) -> !scores
  %scores = linalg.map ins(%sums : !scores) outs(%zeros : !scores) (%sum: f32, %unused: f32) {
    %i = linalg.index 2 : index
    %j = linalg.index 3 : index
    %is_visible = arith.cmpi ule, %j, %i : index
    %scaled = arith.mulf %sum, %scale : f32
    %score = arith.select %is_visible, %scaled, %hidden : f32
    linalg.yield %score : f32
  }
  return %scores : !scores
}
