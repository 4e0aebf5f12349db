"""Element types, as the frameworks, DLPack and MLIR name them."""

import math
import struct
from typing import NamedTuple

_INT, _UINT, _FLOAT, _BFLOAT, _BOOL, _E4M3, _E5M2 = 0, 1, 2, 4, 6, 10, 12


class DType(NamedTuple):
    name: str
    mlir: str
    code: int
    bits: int

    @property
    def dlpack(self) -> tuple[int, int]:
        return self.code, self.bits

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def is_float(self) -> bool:
        return self.code not in (_INT, _UINT, _BOOL)

    @property
    def is_unsigned(self) -> bool:
        return self.code in (_UINT, _BOOL)

    def __str__(self) -> str:
        return self.name


F16 = DType("float16", "f16", _FLOAT, 16)
BF16 = DType("bfloat16", "bf16", _BFLOAT, 16)
F32 = DType("float32", "f32", _FLOAT, 32)
F64 = DType("float64", "f64", _FLOAT, 64)
E4M3 = DType("float8_e4m3fn", "f8E4M3FN", _E4M3, 8)
E5M2 = DType("float8_e5m2", "f8E5M2", _E5M2, 8)
I8 = DType("int8", "i8", _INT, 8)
U8 = DType("uint8", "i8", _UINT, 8)
I16 = DType("int16", "i16", _INT, 16)
I32 = DType("int32", "i32", _INT, 32)
I64 = DType("int64", "i64", _INT, 64)
BOOL = DType("bool", "i8", _BOOL, 8)

ALL = (F16, BF16, F32, F64, E4M3, E5M2, I8, U8, I16, I32, I64, BOOL)
BY_DLPACK = {dtype.dlpack: dtype for dtype in ALL}
BY_NAME = {dtype.name: dtype for dtype in ALL}

# The bits of the fraction, and the codes of an overflow and of a NaN.
_NARROW_FLOATS = {
    F16: (10, 0x7C00, 0x7E00),
    BF16: (7, 0x7F80, 0x7FC0),
    F32: (23, 0x7F800000, 0x7FC00000),
    E4M3: (3, 0x7F, 0x7F),
    E5M2: (2, 0x7C, 0x7E),
}


def parse(name: str, dtype: object) -> DType:
    """Takes the dtype of any framework, or its name."""
    text = getattr(dtype, "__name__", None) or str(dtype).removeprefix("torch.")
    if text not in BY_NAME:
        raise TypeError(f"{name} must be one of {', '.join(BY_NAME)}, not {dtype!r}")
    return BY_NAME[text]


def encode_float(value: float, dtype: DType) -> bytes:
    """The nearest number of that type; a tie goes to the even one."""
    if dtype is F64:
        return struct.pack("<d", value)
    fraction_bits, overflow, nan = _NARROW_FLOATS[dtype]
    least_exponent = 2 - 2 ** (dtype.bits - fraction_bits - 2)
    if math.isfinite(value):
        exponent = math.frexp(max(abs(value), 2.0**least_exponent))[1] - 1
        steps = round(math.ldexp(abs(value), fraction_bits - exponent))
        code = min(((exponent - least_exponent) << fraction_bits) + steps, overflow)
    else:
        code = nan if math.isnan(value) else overflow
    sign = math.copysign(1, value) < 0
    return (sign << (dtype.bits - 1) | code).to_bytes(dtype.size, "little")
