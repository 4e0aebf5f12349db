"""Conversions from and to fp8, against values that follow from its definition."""

import math
import struct
import tempfile
from dataclasses import dataclass
from pathlib import Path

from arrays import expect, run

SIGN = 0x80


@dataclass(frozen=True)
class Format:
    dtype: str
    mlir: str
    mantissa_bits: int
    bias: int
    # The first code past the finite values, and what it means.
    limit: int
    overflow: float

    def magnitude(self, code: int) -> float:
        """What a code would mean if every code were finite."""
        exponent, mantissa = divmod(code, 1 << self.mantissa_bits)
        fraction = mantissa / (1 << self.mantissa_bits)
        return math.ldexp(fraction + (exponent > 0), max(exponent, 1) - self.bias)

    def decode(self, code: int) -> float:
        if code & SIGN:
            return -self.decode(code - SIGN)
        if code < self.limit:
            return self.magnitude(code)
        return self.overflow if code == self.limit else math.nan

    def round(self, value: float) -> float:
        """To nearest, with ties to the even code."""
        if math.isnan(value):
            return value
        size = min(abs(value), self.magnitude(self.limit))
        code = min(
            range(self.limit + 1),
            key=lambda code: (abs(self.magnitude(code) - size), code % 2),
        )
        return math.copysign(self.decode(code), value)


FORMATS = [
    Format("e4m3", "f8E4M3FN", 3, 7, 0x7F, math.nan),
    Format("e5m2", "f8E5M2", 2, 15, 0x7C, math.inf),
]


def convert(values: list[float], source: str, result: str, body: str) -> list[float]:
    """Runs a kernel that turns each `%x` into `%y`."""
    matrix = f"memref<1x{len(values)}x"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "convert.mlir")
        path.write_text(f"""
func.func @convert(%in: {matrix}{source}>, %out: {matrix}{result}>) {{
  %rows = arith.constant 1 : index
  %columns = arith.constant {len(values)} : index
  tile.launch {{
    tile.for_tiles (%m, %n) in (%rows, %columns) step [16, 256] {{
      %xs = tile.load %in[%m, %n] : {matrix}{source}> -> tensor<16x256x{source}>
      %ys = tile.map %xs : (tensor<16x256x{source}>) -> tensor<16x256x{result}> {{
      ^bb0(%x: {source}):
        {body}
        tile.yield %y : {result}
      }}
      tile.store %ys, %out[%m, %n] : tensor<16x256x{result}>, {matrix}{result}>
    }}
  }}
  return
}}""")
        return list(run([str(path)], [values])[0])


def expect_with_signs(found: list[float], wanted: list[float]) -> None:
    """Also tells the two zeros apart."""
    signs = (
        [math.copysign(1, value) if value == 0 else 0 for value in values]
        for values in (found, wanted)
    )
    expect([found, next(signs)], [wanted, next(signs)])


def check_every_code(fp8: Format) -> None:
    wanted = [fp8.decode(code) for code in range(256)]
    as_signed = [float((code ^ SIGN) - SIGN) for code in range(256)]
    body = f"""%narrow = arith.bitcast %x : i8 to {fp8.mlir}
        %y = arith.extf %narrow : {fp8.mlir} to f32"""
    expect_with_signs(convert(as_signed, "i8", "f32", body), wanted)

    column = [[value] for value in wanted]
    flags = ["--shape=256x1x1", f"--dtype={fp8.dtype}", "--out-dtype=f32"]
    expect(run(flags, column, [[1.0]]), column)


def neighbours(value: float, source: str) -> list[float]:
    """A positive value, between the two nearest of type `source`."""
    real, integer = {"f32": ("f", "i"), "f64": ("d", "q")}[source]
    (bits,) = struct.unpack(integer, struct.pack(real, value))
    return [struct.unpack(real, struct.pack(integer, bits + d))[0] for d in (-1, 0, 1)]


def check_rounding(fp8: Format, source: str) -> None:
    """Every value and every tie, from the subnormals to the one that overflows."""
    values = [2.0**-140, 2.0**100, math.inf, math.nan]
    for code in range(fp8.limit):
        low, high = fp8.magnitude(code), fp8.magnitude(code + 1)
        values += [low, *neighbours((low + high) / 2, source)]
    values += [-value for value in values]
    body = f"%y = arith.truncf %x : {source} to {fp8.mlir}"
    found = convert(values, source, fp8.mlir, body)
    expect_with_signs(found, [fp8.round(value) for value in values])


for fp8_format in FORMATS:
    check_every_code(fp8_format)
    check_rounding(fp8_format, "f32")
    check_rounding(fp8_format, "f64")
