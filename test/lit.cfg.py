"""Tells lit where the tests and the tools are, and what this machine can run."""

import os
import platform
import sys
from pathlib import Path

import lit.formats

source_dir = Path(config.source_dir)
sys.path.insert(0, str(source_dir / "python"))

from tilegemm_testing.machine import find_ptxas, gpu_features

config.name = "TileGemm"
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source_dir / "test")
config.test_exec_root = f"{config.binary_dir}/test"

# Bash, since that is what runs the same lines on a GPU machine without lit.
config.test_format = lit.formats.ShTest(execute_external=True)

config.substitutions += [
    ("%python", config.python),
    ("%examples", str(source_dir / "examples")),
    ("%docs", str(source_dir / "docs")),
    ("%build", config.binary_dir),
]

search_path = [f"{config.binary_dir}/bin", config.llvm_tools_dir]
if ptxas := find_ptxas(config.cuda_root):
    config.available_features.add("ptxas")
    search_path.append(str(Path(ptxas).parent))
config.available_features |= gpu_features() | {platform.machine()}

config.environment.update(
    (name, value)
    for name, value in os.environ.items()
    if name.startswith(("CUDA_", "TILEGEMM_"))
)
config.environment.update(CC=config.c_compiler, CXX=config.cxx_compiler)
config.environment["TILEGEMM_TUNING_DIR"] = ""
config.environment["PATH"] = os.pathsep.join(search_path + os.get_exec_path())
config.environment["PYTHONPATH"] = str(source_dir / "python")
