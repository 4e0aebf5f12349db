# Checks a product whose M is open, in several of its variants' ranges:
# variants.sh N K "M..." and then arguments for gemm-run.
set -eux

n=$1 k=$2 rows=$3
shift 3
for m in $rows; do
  bash "$(dirname "$0")/../../Pipeline/Inputs/product.sh" '?' "$n" "$k" |
    gemm-run - --check --input="${m}x$k" --input="${k}x$n" --input="${m}x$n" "$@"
done
