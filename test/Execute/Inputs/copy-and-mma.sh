# Checks that on sm_90a either copy instruction feeds either multiply
# instruction, and that the PTX has just those. The arguments go to gemm-run.
set -euxo pipefail

source=$(dirname "$0")/../../../examples/matmul-small.mlir
declare -A instruction=(
  [tma]='cp\.async\.bulk\.tensor\..d\.shared' [cp_async]='cp\.async\.c[ag]'
  [wgmma]='wgmma\.mma_async' [mma_sync]='mma\.sync\.aligned')

for copy in tma cp_async; do
  for mma in wgmma mma_sync; do
    flags=("$source" --target=sm_90a --schedule="copy = $copy, mma = $mma")
    gemm-run "${flags[@]}" --check "$@"
    ptx=$(gemm-compile "${flags[@]}" --emit=ptx)
    set +x
    for kind in "${!instruction[@]}"; do
      wanted=no found=no
      [[ $kind != "$copy" && $kind != "$mma" ]] || wanted=yes
      ! grep -q "${instruction[$kind]}" <<<"$ptx" || found=yes
      echo "$kind: wanted $wanted, found $found"
      [[ $found == "$wanted" ]]
    done
    set -x
  done
done
