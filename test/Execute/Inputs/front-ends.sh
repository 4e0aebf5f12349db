# Checks products whose meaning lies in maps, casts and strides.
# The arguments go to gemm-run.
set -eux

check=(gemm-run "$(dirname "$0")/front-ends.mlir" --check "$@")

# With square operands, a dropped transpose still fits.
"${check[@]}" --function=accumulate_transposed --input={41x41,41x41,41x41}
"${check[@]}" --function=accumulate_transposed --input={13x41,9x41,13x9}
"${check[@]}" --function=accumulate_transposed --input={1x1,1x1,1x1}
# Only the addend is not aligned, and then only the result.
"${check[@]}" --function=accumulate_transposed --input={40x48,72x48} --input=40x72,offset=1
"${check[@]}" --function=accumulate_transposed --input={40x48,72x48,40x72} --output=offset=1
"${check[@]}" --function=unsigned_by_signed
"${check[@]}" --function=update_window --input=39x56,strides=64x1
"${check[@]}" --function=update_window --input=39x56,strides=59x1,offset=3
