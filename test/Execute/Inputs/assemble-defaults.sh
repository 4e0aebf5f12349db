# Assembles the default kernels of every type. Fails on a spill or a warning.
#
#   assemble-defaults.sh TARGET CUBIN
set -euo pipefail

status=0
while read -r operand result layout flag; do
  report=$(bash "$(dirname "$0")/square.sh" 4096 "$operand" "$result" "$layout" |
    gemm-compile --target="$1" --emit=cubin --explain -o "$2" $flag 2>&1) &&
    grep -q ' 0 bytes spilled' <<<"$report" &&
    ! grep -Eq 'warning|[1-9][0-9]* bytes spilled' <<<"$report" && continue
  printf '%s\n' "$operand to $result, $layout $flag:" "$report"
  status=1
done <<END
f16 f16 nn
f16 f32 nt
bf16 bf16 nt
f32 f32 nt --tf32
f32 f32 nn
f32 f32 nt
f64 f64 nn
f64 f64 nt
i8 i32 nt
f8E4M3FN bf16 nt
f8E5M2 f32 nt
END
exit $status
