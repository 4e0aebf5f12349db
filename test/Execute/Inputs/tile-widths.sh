# Checks tiles whose widths are odd multiples of 8 or 16. The arguments go to
# gemm-run.
set -eux

for tile in "128, 112" "128, 208" "128, 232" "128, 240" "192, 192" "64, 104"; do
  schedules+=("--schedule=block = [$tile, 64]")
done
gemm-run --target=sm_90a --check "${schedules[@]}" "$@"
