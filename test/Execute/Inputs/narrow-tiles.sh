# Checks the descriptors and transposes of the narrowest tiles. A block's K of
# 16, 32 and 64 and its N of 8 to 64 give every width of swizzle.
# The arguments go to gemm-run.
set -eux

check=(gemm-run --dtype=f16 --check --data=integers "$@")

for layout in nn nt tn tt; do
  "${check[@]}" --layout=$layout --shape=128x8x48 --schedule= \
    --schedule="block = [128, 8, "{16,32,64}"]"
  "${check[@]}" --layout=$layout --shape=64x24x16 --schedule= \
    --schedule="block = [64, 24, 16]"
  "${check[@]}" --layout=$layout --shape=64x64x64 --schedule= \
    --schedule="block = [64, "{16,32,64}", 32]"
done
