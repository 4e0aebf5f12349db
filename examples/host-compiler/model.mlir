// TileGemm compiles this function: y = scale * (x times w).
func.func private @layer(%x: tensor<?x64xf32>, %w: tensor<64x48xf32>, %scale: f32)
    -> tensor<?x48xf32> attributes {tile.compile} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x64xf32>
  %empty = tensor.empty(%rows) : tensor<?x48xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x48xf32>) -> tensor<?x48xf32>
  %product = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x48xf32>)
      outs(%zeros : tensor<?x48xf32>) -> tensor<?x48xf32>
  %y = linalg.map ins(%product : tensor<?x48xf32>) outs(%empty : tensor<?x48xf32>)
      (%sum: f32, %unused: f32) {
    %scaled = arith.mulf %sum, %scale : f32
    linalg.yield %scaled : f32
  }
  return %y : tensor<?x48xf32>
}

// The host compiles this one for the CPU.
func.func @model(%x: tensor<?x64xf32>, %w: tensor<64x48xf32>) -> tensor<?x48xf32>
    attributes {llvm.emit_c_interface} {
  %half = arith.constant 0.5 : f32
  %y = call @layer(%x, %w, %half) : (tensor<?x64xf32>, tensor<64x48xf32>, f32) -> tensor<?x48xf32>
  return %y : tensor<?x48xf32>
}
