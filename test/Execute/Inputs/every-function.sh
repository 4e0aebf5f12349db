# Checks each public function of a file. The other arguments go to gemm-run.
set -eux

file=$1
shift
functions=$(sed -n 's/^func.func @\([a-z_0-9]*\).*/\1/p' "$file")
[[ -n $functions ]]
for function in $functions; do
  gemm-run "$file" --function="$function" --check "$@"
done
