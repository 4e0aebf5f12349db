# Prints a square product, which gemm-compile can read.
#
#   square.sh SIZE OPERAND-TYPE RESULT-TYPE nn|nt
set -eu

operand="memref<$1x$1x$2>" result="memref<$1x$1x$3>" zero=0.0 b="k, n"
[[ $3 != i* ]] || zero=0
[[ $4 != nt ]] || b="n, k"
cat <<END
func.func @square(%a: $operand, %b: $operand, %c: $result) {
  %zero = arith.constant $zero : $3
  linalg.fill ins(%zero : $3) outs(%c : $result)
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
                                 affine_map<(m, n, k) -> ($b)>,
                                 affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : $operand, $operand) outs(%c : $result)
  return
}
END
