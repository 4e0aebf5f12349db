// Narrow elements pass through every op that moves them.

// RUN: for type in f4E2M1FN f8E8M0FNU; do \
// RUN:   sed "s/^!t = .*/!t = $type/" %s > %t.mlir && \
// RUN:   for function in padded filled compared; do \
// RUN:     gemm-run %t.mlir --function=$function --device=sim --check || exit; \
// RUN:   done || exit; \
// RUN: done
// RUN: gemm-run %s --function=padded_levels --device=sim --check

!t = f4E2M1FN

func.func @padded(%x: tensor<8x13x!t>) -> tensor<8x16xf32> {
  %two = arith.constant 2.0 : !t
  %wide = tensor.pad %x low[0, 0] high[0, 3] {
  ^bb0(%i: index, %j: index):
    tensor.yield %two : !t
  } : tensor<8x13x!t> to tensor<8x16x!t>
  %y = arith.extf %wide : tensor<8x16x!t> to tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}

func.func @filled(%x: tensor<4x16x!t>) -> tensor<8x16xf32> {
  %two = arith.constant 2.0 : !t
  %empty = tensor.empty() : tensor<8x16x!t>
  %twos = linalg.fill ins(%two : !t) outs(%empty : tensor<8x16x!t>) -> tensor<8x16x!t>
  %both = tensor.insert_slice %x into %twos[2, 0] [4, 16] [1, 1] : tensor<4x16x!t> into tensor<8x16x!t>
  %y = arith.extf %both : tensor<8x16x!t> to tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}

func.func @compared(%x: tensor<8x16x!t>, %y: tensor<8x16x!t>) -> tensor<8x16xi32> {
  %less = arith.cmpf olt, %x, %y : tensor<8x16x!t>
  %first = arith.fptosi %x : tensor<8x16x!t> to tensor<8x16xi32>
  %second = arith.fptosi %y : tensor<8x16x!t> to tensor<8x16xi32>
  %least = arith.select %less, %first, %second : tensor<8x16xi1>, tensor<8x16xi32>
  return %least : tensor<8x16xi32>
}

func.func @padded_levels(%x: tensor<8x13xi4>) -> tensor<8x16xf32> {
  %level = arith.constant -2 : i4
  %wide = tensor.pad %x low[0, 0] high[0, 3] {
  ^bb0(%i: index, %j: index):
    tensor.yield %level : i4
  } : tensor<8x13xi4> to tensor<8x16xi4>
  %y = arith.sitofp %wide : tensor<8x16xi4> to tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}
