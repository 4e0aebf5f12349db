#!/usr/bin/env bash
# Builds an example against an installed TileGemm, both in a temporary folder,
# and runs a command in the example's build folder.
#
#   in-example.sh NAME COMMAND...
#
# It uses the TileGemm of the gemm-compile on PATH: a build, or a package.

set -euo pipefail

examples=$(realpath "$(dirname "$0")/../../../examples")
home=$(realpath "$(dirname "$(command -v gemm-compile)")/..")
name=$1
shift

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
prefix=$home
if [[ -f $home/CMakeCache.txt ]]; then
  # Only an example that asks for the component MLIR gets it.
  cmake --install "$home" --component Core --prefix "$folder/first" >"$folder/log"
  if grep -q 'COMPONENTS MLIR' "$examples/$name/CMakeLists.txt"; then
    cmake --install "$home" --component MLIR --prefix "$folder/first" >"$folder/log"
  fi
  prefix="$folder/moved here"
  mv "$folder/first" "$prefix"
fi

cp -r "$examples" "$folder/examples"
cmake -S "$folder/examples/$name" -B "$folder/build" -DCMAKE_PREFIX_PATH="$prefix" >&2
cmake --build "$folder/build" >&2
cd "$folder/build"
"$@"
