// An int8 linear layer, with a zero point on its input and a scale for each
// output channel:
//
//   y = clamp(round(((x - zero) w^T + bias) * scale), -128, 127)
//
// The product stays in int8. A small kernel sums the rows of w, and the
// product's epilogue corrects for the zero point and requantises.

#each = affine_map<(m, n) -> (m, n)>
#channel = affine_map<(m, n) -> (n)>

func.func @quantized_layer(%x: tensor<48x192xi8>, %zero: i32, %w: tensor<64x192xi8>,
                           %bias: tensor<64xi32>, %scale: tensor<64xf32>) -> tensor<48x64xi8> {
  %none = arith.constant 0 : i32
  %least = arith.constant -128.0 : f32
  %most = arith.constant 127.0 : f32
  %turned_empty = tensor.empty() : tensor<192x64xi8>
  %turned = linalg.transpose ins(%w : tensor<64x192xi8>) outs(%turned_empty : tensor<192x64xi8>) permutation = [1, 0]
  %sums_empty = tensor.empty() : tensor<48x64xi32>
  %biases = linalg.broadcast ins(%bias : tensor<64xi32>) outs(%sums_empty : tensor<48x64xi32>) dimensions = [0]

  %sums = linalg.quantized_matmul ins(%x, %turned, %zero, %none : tensor<48x192xi8>, tensor<192x64xi8>, i32, i32)
      outs(%biases : tensor<48x64xi32>) -> tensor<48x64xi32>
  %empty = tensor.empty() : tensor<48x64xi8>
  %y = linalg.generic {indexing_maps = [#each, #channel, #each], iterator_types = ["parallel", "parallel"]}
      ins(%sums, %scale : tensor<48x64xi32>, tensor<64xf32>) outs(%empty : tensor<48x64xi8>) {
  ^bb0(%sum: i32, %step: f32, %unused: i8):
    %real = arith.sitofp %sum : i32 to f32
    %scaled = arith.mulf %real, %step : f32
    %rounded = math.roundeven %scaled : f32
    %above = arith.maxnumf %rounded, %least : f32
    %within = arith.minnumf %above, %most : f32
    %level = arith.fptosi %within : f32 to i8
    linalg.yield %level : i8
  } -> tensor<48x64xi8>
  return %y : tensor<48x64xi8>
}
