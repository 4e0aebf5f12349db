# Checks every form that compiles. The arguments go to gemm-run.
set -eux

cd "$(dirname "$0")"
check=(gemm-run --check "$@")

for form in *.mlir; do
  [[ $form == *.old.mlir || $form == onnx-loop-nest.mlir ]] || "${check[@]}" "$form"
done

# With square operands, a dropped transpose still fits.
form=iree-accumulate-transposed-rhs.mlir
"${check[@]}" $form --input={41x41,41x41,41x41}
"${check[@]}" $form --input={13x41,9x41,13x9}
"${check[@]}" $form --input={1x1,1x1,1x1}
# Only the addend is not aligned, and then only the result.
"${check[@]}" $form --input={40x48,72x48} --input=40x72,offset=1
"${check[@]}" $form --input={40x48,72x48,40x72} --output=offset=1

"${check[@]}" torch-addmm-dynamic-assert.mlir --input={13x41,41x9,13x9}
"${check[@]}" upstream-memref-strided.mlir --input=39x56,strides=64x1
"${check[@]}" upstream-memref-strided.mlir --input=39x56,strides=59x1,offset=3
