# Checks an f16 product under each schedule in schedules-TARGET.txt.
#
#   schedules.sh TARGET [FLAG OF GEMM-RUN...]
set -eux

mapfile -t schedules <"$(dirname "$0")/schedules-$1.txt"
gemm-run --dtype=f16 --check --target="$1" "${schedules[@]/#/--schedule=}" "${@:2}"
