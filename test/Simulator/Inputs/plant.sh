# Plants a fault in good IR for product.mlir, and prints the simulator's error,
# and then the line of IR that it blames.
#
#   plant.sh GOOD.mlir SED-SCRIPT [FLAG OF GEMM-RUN...]
#
# Fails unless the good IR is right, the script changes it, and the run then
# ends with an error.
set -euo pipefail

faulty=$(dirname "$1")/faulty.mlir
run=(gemm-run --reference="$(dirname "$0")/product.mlir" --check --data=integers
  --device=sim --seed=1 --sim-sms=2 --sim-timing=late "${@:3}")

"${run[@]}" "$1" >&2
sed -E "$2" "$1" >"$faulty"
if cmp --quiet "$1" "$faulty"; then
  echo "the script changes nothing" >&2
  exit 1
fi
report=$(not "${run[@]}" "$faulty" 2>&1)
echo "$report"
if [[ $report =~ faulty\.mlir:([0-9]+) ]]; then
  sed -n "${BASH_REMATCH[1]}s/^ */blamed: /p" "$faulty"
fi
