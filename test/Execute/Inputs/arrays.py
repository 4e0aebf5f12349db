"""Runs gemm-run on matrices that are Python lists."""

import ast
import math
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

Matrix = Sequence[Sequence[float]]

_MAGIC = b"\x93NUMPY\x01\x00"
_FORMATS = {"i1": "b", "i2": "h", "i4": "i", "f2": "e", "f4": "f", "f8": "d"}


def _save(path: Path, matrix: Matrix) -> None:
    shape = len(matrix), len(matrix[0])
    header = repr({"descr": "<f8", "fortran_order": False, "shape": shape}) + "\n"
    values = [value for row in matrix for value in row]
    sized_header = struct.pack("<H", len(header)) + header.encode()
    path.write_bytes(_MAGIC + sized_header + struct.pack(f"<{len(values)}d", *values))


def _load(path: Path) -> Matrix:
    data = path.read_bytes().removeprefix(_MAGIC)
    end = 2 + int.from_bytes(data[:2], "little")
    header = ast.literal_eval(data[2:end].decode())
    row = f"<{header['shape'][1]}{_FORMATS[header['descr'][1:]]}"
    return list(struct.iter_unpack(row, data[end:]))


def run(flags: Sequence[str], *inputs: Matrix) -> Matrix:
    """Gives the first output. This program's arguments also go to gemm-run."""
    command = ["gemm-run", *flags, *sys.argv[1:]]
    print("$", *command, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, matrix in enumerate(inputs):
            path = Path(folder, f"{number}.npy")
            _save(path, matrix)
            command.append(f"--input={path}")
        output = Path(folder, "output.npy")
        subprocess.run([*command, f"--output={output}"], check=True)
        return _load(output)


def expect(found: Matrix, wanted: Matrix) -> None:
    """Exits unless the elements are equal, or both NaN."""
    wrong = [
        f"at ({row}, {column}): got {x!r}, expected {y!r}"
        for row, lines in enumerate(zip(found, wanted, strict=True))
        for column, (x, y) in enumerate(zip(*lines, strict=True))
        if x != y and not (math.isnan(x) and math.isnan(y))
    ]
    if wrong:
        sys.exit("\n".join([f"{len(wrong)} elements are wrong", *wrong[:8]]))
