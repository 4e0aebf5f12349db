# Checks gated pairs, prologues and every type of sum, with K shared.
#
#   shared-k-fused.sh PYTHON SCHEDULE [FLAG OF GEMM-RUN...]
set -eux

for group in gated prologues; do
  "$1" -B "$(dirname "$0")/problem_level.py" $group run --schedule="$2" "${@:3}"
done
