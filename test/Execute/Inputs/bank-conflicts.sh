# Takes the schedule of a large product, and runs it on one that the simulator
# holds. Fails on a wrong result or a bank conflict.
#
#   bank-conflicts.sh TARGET OPERAND-TYPE RESULT-TYPE LAYOUTS [FLAG]
set -euo pipefail

for layout in $4; do
  schedule=$(bash "$(dirname "$0")/square.sh" 4096 "$2" "$3" "n${layout:1}" |
    gemm-compile --target="$1" --emit=tile "${@:5}" | grep -o '#tile.schedule<.*>')
  report=$(gemm-run --shape=256x256x128 --dtype="$2" --out-dtype="$3" --check \
    --layout="$layout" --device=sim --target="$1" --schedule="$schedule" "${@:5}")
  echo "$report"
  grep -q 'shared_accesses=[1-9][0-9]* bank_conflicts=0' <<<"$report"
done
