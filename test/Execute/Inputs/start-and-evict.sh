# Checks kernels that start early, and copies with hints for L2. The arguments go
# to gemm-run.
set -eux

inputs=$(dirname "$0")

gemm-run --shape=200x264x136 --target=sm_90a --check "$@" \
  --schedule="start = prefetch, evict = a" \
  --schedule="start = exclusive" \
  --schedule="start = dependent, evict = results, roles = ping_pong" \
  --schedule="start = dependent, evict = both, roles = uniform, cluster = [2, 2]" \
  --schedule="start = dependent, copy = cp_async" \
  --schedule="start = dependent, copy = plain, mma = mma_sync"
# Each kernel reads what the one before it wrote to the workspace.
gemm-run --shape=131x77x201 --target=sm_90a --check --schedule="start = dependent" "$@"
bash "$inputs/examples.sh" --target=sm_90a --schedule="start = dependent, evict = b" "$@"
