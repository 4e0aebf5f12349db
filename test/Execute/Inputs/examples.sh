# Checks the example layers. The arguments go to gemm-run.
set -eux

cd "$(dirname "$0")/../../../examples"
gemm-run mlp-block.mlir --check --input=77x128 "$@"
gemm-run attention-scores.mlir --check "$@"
gemm-run quantized-layer.mlir --check "$@"
