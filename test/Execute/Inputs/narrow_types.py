"""Every i4, and every fp4 under every scale, against their definitions.

The reference of `--check` reads these types with the compiler's own code.
"""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path

from arrays import Matrix, expect, run

FP4 = [sign * size for sign in (1, -1) for size in (0, 0.5, 1, 1.5, 2, 3, 4, 6)]
E4M3 = [2.0**-9, 7 * 2.0**-9, -1.125, 1.875, 448]
SCALES = [2.0**exponent for exponent in range(-127, 128)] + [math.nan]


def combine(rows: list[float], row_type: str, result: str, body: str) -> Matrix:
    """Runs `body` on each `%x` of `rows` with each `%scale`, to give `%y`."""
    types = f"tensor<{len(rows)}x1x{row_type}>", "tensor<1x256xf8E8M0FNU>"
    output = f"tensor<{len(rows)}x256x{result}>"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "combine.mlir")
        path.write_text(f"""
func.func @combine(%xs: {types[0]}, %scales: {types[1]}) -> {output} {{
  %empty = tensor.empty() : {output}
  %ys = linalg.generic {{
      indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (0, j)>,
                       affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}}
      ins(%xs, %scales : {", ".join(types)}) outs(%empty : {output}) {{
  ^bb0(%x: {row_type}, %scale: f8E8M0FNU, %old: {result}):
    {body}
    linalg.yield %y : {result}
  }} -> {output}
  return %ys : {output}
}}""")
        return run([str(path)], [[x] for x in rows], [SCALES])


def to_f32(value: float) -> float:
    """Only the largest of these products need rounding."""
    return math.copysign(math.inf, value) if abs(value) >= 2.0**128 else value


def check_scaled(values: list[float], element: str) -> None:
    roundings: dict[str, Callable[[float], float]] = {"f32": to_f32, "f64": float}
    for result, rounding in roundings.items():
        body = f"%y = arith.scaling_extf %x, %scale : {element}, f8E8M0FNU to {result}"
        wanted = [[rounding(x * scale) for scale in SCALES] for x in values]
        expect(combine(values, element, result, body), wanted)


def check_integers(cast: str, least: int) -> None:
    levels = [float(level) for level in range(least, least + 16)]
    found = combine(levels, "i4", "f32", f"%y = arith.{cast} %x : i4 to f32")
    expect(found, [[level] * 256 for level in levels])


def check_padding() -> None:
    source = Path(__file__).parents[1] / "narrow-host-ops.mlir"
    rows = [FP4[:13]] * 8
    found = run([str(source), "--function=padded"], rows)
    expect(found, [[*row, 2, 2, 2] for row in rows])


check_padding()
check_scaled(FP4, "f4E2M1FN")
check_scaled(E4M3, "f8E4M3FN")
check_integers("sitofp", -8)
check_integers("uitofp", 0)
