# Counts the products of each single-layer form, and the launches of those with
# 16-bit types and aligned rows. The arguments go to gemm-run.
set -eux

cd "$(dirname "$0")"

for form in *.mlir; do
  case $form in
    *.old.mlir | onnx-loop-nest.mlir) ;;
    *-mlp.mlir) [[ $(gemm-opt --tile-raise-linalg "$form" | grep -c tile.gemm) == 2 ]] ;;
    *) [[ $(gemm-opt --tile-raise-linalg "$form" | grep -c tile.gemm) == 1 ]] ;;
  esac
done

launches_once() {
  gemm-run --device=sim "$@" | grep 'sim: launches=1 '
}
launches_once iree-accumulate-transposed-rhs.mlir --input={13x40,16x40,13x16} "$@"
launches_once stablehlo-dense-bf16-accumulator.mlir "$@"
launches_once torch-bmm-4d-scores.mlir "$@"
launches_once torch-linear-f16-gelu-erf.mlir "$@"
launches_once torch-older-f16-accumulator.mlir "$@"
launches_once tosa-fully-connected-clamp.mlir "$@"
launches_once upstream-memref-strided.mlir --input=39x56,strides=64x1 "$@"
# The weight is neither transposed nor broadcast by a copy.
launches_once torch-linear-3d-broadcast-weight.mlir --input=3x7x80 "$@"
