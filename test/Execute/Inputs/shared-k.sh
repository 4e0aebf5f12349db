# Checks a product under each schedule in shared-k-TARGET.txt.
#
#   shared-k.sh TARGET [FLAG OF GEMM-RUN...]
set -eux

mapfile -t schedules <"$(dirname "$0")/shared-k-$1.txt"
gemm-run --check --target="$1" "${schedules[@]/#/--schedule=}" "${@:2}"
