# Fills FOLDER with the IR after each pass, as NUMBER_PASS.mlir.
#
#   print-stages.sh SOURCE TARGET SCHEDULE FOLDER [FLAG OF GEMM-OPT...]
set -eu

rm -rf "$4"
mkdir "$4"
gemm-opt "$1" --gemm-to-ptx="target=$2 schedule={$3}" "${@:5}" \
  --mlir-disable-threading --mlir-print-ir-after-all \
  --mlir-print-ir-module-scope --mlir-print-ir-tree-dir="$4/tree" >/dev/null
find "$4/tree" -name '*.mlir' -exec mv {} "$4" \;
rm -r "$4/tree"
