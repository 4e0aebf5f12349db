# Checks a product with each optimising pass left out, and then with all of them.
# The arguments go to gemm-run.
set -eux

passes=(tile-simplify-broadcasts tile-multicast tile-subtile-epilogue tile-stage-stores
  tile-fit-swizzles tile-specialize-warps tile-hoist-loads tile-pipeline-loops
  tile-overlap-mma tile-defer-stores)
all=$(IFS=, && echo "${passes[*]}")

# Without roles, a TMA ring is left to the software pipeliner, or to nothing.
for skip in "${passes[@]}" tile-specialize-warps,tile-pipeline-loops "$all"; do
  gemm-run --dtype=f16 --layout=nt --check --skip="$skip" "$@"
done
