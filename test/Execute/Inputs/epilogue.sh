# Checks epilogue.mlir, with partial tiles. The arguments go to gemm-run.
set -eux

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# check M N flags...
check() {
  for part in gemm reference; do
    sed -n "/^\/\/--- $part/,/^}/{s/\$M/$1/g; s/\$N/$2/g; p}" \
      "$(dirname "$0")/epilogue.mlir" >"$folder/$part.mlir"
  done
  gemm-run "$folder/gemm.mlir" --reference="$folder/reference.mlir" --check "${@:3}"
}

large="--schedule=block = [128, 192, 32]"
check 141 200 "$large" "$@"
check 141 200 "$large" --skip=tile-simplify-broadcasts,tile-hoist-loads --data=integers "$@"
# The bias is not aligned; then nothing is.
check 70 72 --input= --input= --input=offset=1 "$@"
check 70 67 "$@"
