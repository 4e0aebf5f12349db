# Prints a bf16 linear layer without a bias: product.sh M N K. M may be '?'.
a="memref<$1x$3xbf16>" b="memref<$3x$2xbf16, strided<[1, $3]>>" d="memref<$1x$2xbf16>"
cat <<MLIR
func.func @product(%a: $a, %b: $b, %d: $d) {
  %zero = arith.constant 0.0 : bf16
  linalg.fill ins(%zero : bf16) outs(%d : $d)
  linalg.matmul ins(%a, %b : $a, $b) outs(%d : $d)
  return
}
MLIR
