# Checks sizes of 0 and 1. The arguments go to gemm-run.
set -eux

for shape in 1x1x1 1x70x9 70x1x9 40x24x0 0x24x8 24x0x8 0x8x8x8; do
  gemm-run --shape=$shape --dtype=f16 --check "$@"
done
