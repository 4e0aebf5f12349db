# Checks rows and pointers that miss the 16 bytes that wide copies need.
# The arguments go to gemm-run.
set -eux

check=(gemm-run --dtype=bf16 --check "$@")

"${check[@]}" --shape=64x50x64
"${check[@]}" --shape=64x50x64 --layout=nt
"${check[@]}" --shape=64x64x64 --input=offset=1
"${check[@]}" --shape=64x64x64 --input= --input=offset=1
"${check[@]}" --shape=64x64x64 --output=offset=1
"${check[@]}" --shape=64x64x64 --input=offset={1,1} --output=offset=1
