# Checks two teams that take alternate tiles.
#
#   ping-pong.sh SIZE [FLAG OF GEMM-RUN...]
#
# SIZE is an odd multiple of 128 for which each block has several tiles.
set -eux

size=$1
flags=(--target=sm_90a --check "${@:2}")

# check SHAPE FIELDS [FLAG...]
check() {
  gemm-run --shape="$1" --schedule="roles = ping_pong, $2" "${@:3}" "${flags[@]}"
}

square="block = [128, 128, 64], warp = [128, 128]"
narrow="block = [64, 64, 64], cluster = [1, 1]"

# A team skips more than two laps of the ring, and then less than one.
check "${size}x${size}x320" "$square, cluster = [1, 1], stages = 2"
check "${size}x${size}x64" "$square, cluster = [1, 1], stages = 5"
# The second team has no tile; then no tile has a step.
check 60x56x200 "$narrow"
check "${size}x${size}x0" "$narrow" --dynamic
check "${size}x${size}x200" "$narrow" --dynamic
# Clusters overhang, and a batch ends between two teams.
check "3x${size}x200x136" "block = [64, 96, 64], cluster = [2, 2], stages = 3"
# Teams of two warpgroups, and of warps that read their operands.
check "${size}x${size}x192" "block = [128, 64, 64], warp = [64, 64], store = coalesced"
check "${size}x${size}x96" "block = [96, 32, 32], warp = [32, 32], mma = mma_sync"
check "${size}x${size}x256" "block = [64, 128, 128]" --dtype=e4m3 --layout=nt

for skip in tile-specialize-warps tile-form-teams tile-overlap-mma tile-stage-stores; do
  check "${size}x${size}x136" "$square, stages = 3" --skip="$skip"
done
