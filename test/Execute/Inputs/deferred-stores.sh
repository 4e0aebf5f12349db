# Checks tiles that are stored during the next one's steps along K: with many
# steps, with fewer than there are subtiles, and with none.
#
#   deferred-stores.sh MxN [FLAG OF GEMM-RUN...]
set -eux

schedules=(
  "block = [128, 256, 64], cluster = [2, 1]"
  "block = [128, 176, 64], cluster = [1, 1], store = coalesced"
  "block = [256, 128, 64], warp = [128, 128], cluster = [1, 1], operands = swapped"
  "block = [64, 128, 64], cluster = [1, 2], store = direct, epilogue = [64, 32]"
)
run=(gemm-run --target=sm_90a --layout=nt --check "${schedules[@]/#/--schedule=}" "${@:2}")
"${run[@]}" --shape="$1x456"
"${run[@]}" --shape="$1x72" --dynamic --out-dtype=f32
"${run[@]}" --shape="$1x0" --dynamic
