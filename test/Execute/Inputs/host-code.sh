# Checks constants, a batch stride of 0, and layers that reuse the workspace.
#
#   host-code.sh LAYERS.mlir [FLAG OF GEMM-RUN...]
set -eux

source="$(dirname "$0")/host-code.mlir"
gemm-run "$source" --function=constants --check "${@:2}"
gemm-run "$source" --function=broadcast --check "${@:2}"
gemm-run "$1" --input=200x32 --check "${@:2}"
