"""What must work once pip has installed the package; scripts/test-wheel runs it."""

import importlib.metadata
import subprocess
import sys
from pathlib import Path

import numpy as np

import tilegemm
from tilegemm._tuning import _GEMM_RUN

package = Path(tilegemm.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert tilegemm.__version__ == importlib.metadata.version("tilegemm")
assert (package.parent / "nvidia/cu13/bin/ptxas").exists()
assert _GEMM_RUN.samefile(package / "bin/gemm-run")

program = tilegemm.compile(Path("matmul.mlir").read_text(), target="sm_90a")
assert "wgmma.mma_async" in program.ptx

a = np.arange(13 * 40, dtype=np.float32).reshape(13, 40) % 17
np.testing.assert_array_equal(tilegemm.matmul(a, a.T), a @ a.T)
# This needs libdevice.
sines = tilegemm.matmul(a / 64, a.T / 64, epilogue=np.sin)
np.testing.assert_allclose(sines, np.sin(a @ a.T / 4096), atol=1e-6)
assert "libLLVM" not in Path("/proc/self/maps").read_text()

for command in (
    "gemm-opt matmul.mlir -o copy.mlir",
    "gemm-compile matmul.mlir --target=sm_90a --emit=cubin -o matmul.cubin",
    "gemm-run --shape=32x32x32 --device=sim --check",
):
    subprocess.run(command.split(), check=True, stdout=subprocess.PIPE)
print(f"tilegemm {tilegemm.__version__} works in {package}")
