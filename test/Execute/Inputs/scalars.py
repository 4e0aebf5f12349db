"""Runs scalar ops in a kernel, on lists of values."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from arrays import run

_ROWS, _COLUMNS = 2, 256


def apply(
    bodies: Sequence[str], dtype: str, xs: Sequence[float], ys: Sequence[float]
) -> list[list[float]]:
    """For each body, the `%r` that it makes of each `%x` and `%y`, all of type `!t`."""
    padding = [1.0] * (-len(xs) % (_ROWS * _COLUMNS))
    inputs = [
        [values[i : i + _COLUMNS] for i in range(0, len(values), _COLUMNS)]
        for values in ([*xs, *padding], [*ys, *padding])
    ]
    rows = len(inputs[0])
    maps = "".join(
        f"""
      %r{i} = tile.map %xs, %ys : (!tile, !tile) -> !tile {{
      ^bb0(%x: !t, %y: !t):
        {body}
        tile.yield %r : !t
      }}
      %first{i} = arith.constant {i * rows} : index
      %m{i} = arith.addi %m, %first{i} : index
      tile.store %r{i}, %out[%m{i}, %n] : !tile, !out"""
        for i, body in enumerate(bodies)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scalars.mlir")
        path.write_text(f"""
!t = {dtype}
!tile = tensor<{_ROWS}x{_COLUMNS}x!t>
!in = memref<{rows}x{_COLUMNS}x!t>
!out = memref<{len(bodies) * rows}x{_COLUMNS}x!t>
func.func @scalars(%left: !in, %right: !in, %out: !out) {{
  %rows = arith.constant {rows} : index
  %columns = arith.constant {_COLUMNS} : index
  tile.launch {{
    tile.for_tiles (%m, %n) in (%rows, %columns) step [{_ROWS}, {_COLUMNS}] {{
      %xs = tile.load %left[%m, %n] : !in -> !tile
      %ys = tile.load %right[%m, %n] : !in -> !tile{maps}
    }}
  }}
  return
}}""")
        flat = [value for row in run([str(path)], *inputs) for value in row]
    return [flat[i : i + len(xs)] for i in range(0, len(flat), rows * _COLUMNS)]
