# Checks products whose last tiles are moved back into the matrix. The arguments
# go to gemm-run.
set -eux

tile="block = [64, 48, 64]"
# In nt only N is contiguous somewhere, and in tn both sides are.
for layout in nt tn; do
  gemm-run --shape=136x104x192 --layout=$layout --target=sm_90a --check "$@" \
    --schedule="$tile" \
    --schedule="$tile, operands = swapped, roles = ping_pong" \
    --schedule="$tile, cluster = [2, 2]" \
    --schedule="$tile, cluster = [1, 1], split = 2, work = grid" \
    --schedule="$tile, cluster = [1, 1], split = 12" \
    --schedule="$tile, work = stream_k"
done
# These are repacked, and their last tiles still jut out a little.
gemm-run --shape=67x53x40 --layout=tn --target=sm_90a --check --schedule="$tile" "$@"
gemm-run --shape=67x53x64 --dtype=i8 --target=sm_90a --check --schedule="$tile" "$@"
