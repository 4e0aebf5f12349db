"""Functions of many equal layers: `write LAYERS`, or `scale COMMAND...`.

`scale` runs the command on 20 and on 200 layers, and compares processor time
and peak memory, which other work on the machine hardly changes.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT = 12
X, W = "tensor<?x32xf16>", "tensor<32x32xf16>"


def write(layers: int) -> str:
    weights = "".join(f", %w{i}: {W}" for i in range(layers))
    body = "".join(
        f"""
  %x{i + 1} = linalg.matmul ins(%x{i}, %w{i} : {X}, {W}) outs(%zeros : {X}) -> {X}"""
        for i in range(layers)
    )
    return f"""func.func @layers(%x0: {X}{weights}) -> {X} {{
  %first = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %rows = tensor.dim %x0, %first : {X}
  %empty = tensor.empty(%rows) : {X}
  %zeros = linalg.fill ins(%zero : f16) outs(%empty : {X}) -> {X}{body}
  return %x{layers} : {X}
}}"""


def measure(command: list[str], layers: int) -> tuple[float, float]:
    """The seconds and MiB of one run."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "layers.mlir")
        source.write_text(write(layers))
        with subprocess.Popen([*command, source], stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed on {layers} layers")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def scale(command: list[str]) -> None:
    few, many = measure(command, 20), measure(command, 200)
    for unit, small, large in zip(("s", "MiB"), few, many, strict=True):
        print(f"20 layers: {small:.2f} {unit}; 200 layers: {large:.2f} {unit}")
        if large > LIMIT * small:
            sys.exit(f"that is more than {LIMIT} times as much")


if sys.argv[1] == "write":
    print(write(int(sys.argv[2])))
else:
    scale(sys.argv[2:])
