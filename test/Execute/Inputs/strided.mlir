// c += a * b, with every size, stride and offset left to the launch.

!operand = memref<?x?xf16, strided<[?, ?], offset: ?>>
!result = memref<?x?xf32, strided<[?, ?], offset: ?>>

func.func @accumulate(%a: !operand, %b: !operand, %c: !result) {
  linalg.matmul ins(%a, %b : !operand, !operand) outs(%c : !result)
  return
}
