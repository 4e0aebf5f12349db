"""Runs ../ahead-of-time/linear.mlir through the CUDA driver alone.

gemm-compile linear.mlir --target=sm_90a --emit=cubin -o linear.cubin
gemm-compile linear.mlir --target=sm_90a --emit=launch-info -o linear.json
python3 main.py linear.cubin linear.json
"""

import operator
import sys
from array import array
from pathlib import Path

from driver import Gpu
from launch_info import Json, Plan, Tensor, load

M, N, K = 150, 192, 256


def call(gpu: Gpu, function: Json, arguments: list[Tensor]) -> dict[int, Tensor]:
    """Allocates what `function` needs, launches it, and returns its results."""
    sizes = Plan(function, arguments)
    addresses = {"workspace": gpu.allocate(sizes.workspace_bytes)}
    for index, result in sizes.results.items():
        addresses[f"result{index}"] = gpu.allocate(result.span())
    for constant in function["constants"]:
        addresses[constant["name"]] = gpu.upload_constant(constant)

    plan = Plan(function, arguments, addresses)
    for launch in plan.launches:
        gpu.launch(launch)
        print(f"Launched {launch['symbol']}")
    return plan.results


def main(cubin: str, launch_info: str) -> bool:
    gpu = Gpu(Path(cubin).read_bytes())
    x = array("b", (i % 251 - 125 for i in range(M * K)))
    w = array("b", (i % 241 - 120 for i in range(N * K)))
    # x starts at an odd address, so the function repacks it into the workspace.
    arguments = [
        Tensor.compact(gpu.upload(b"\0" + x.tobytes()) + 1, "i8", [M, K]),
        Tensor.compact(gpu.upload(w.tobytes()), "i8", [N, K]),
    ]
    result = call(gpu, load(launch_info)["linear"], arguments)[0]
    y = array("i", gpu.download(result.address, result.span()))

    wrong = sum(
        y[m * N + n]
        != sum(map(operator.mul, x[m * K : (m + 1) * K], w[n * K : (n + 1) * K]))
        for m in range(M)
        for n in range(N)
    )
    print(f"{wrong} of {M * N} elements are wrong")
    return wrong != 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
