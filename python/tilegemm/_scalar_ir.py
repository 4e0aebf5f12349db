"""The nodes of a trace as the body of an MLIR region."""

import math
import struct
from collections.abc import Mapping, Sequence

from tilegemm._dtypes import BOOL, F32, DType
from tilegemm._trace import Node

# MLIR's op for floats, and for integers if there is one.
_OPS = {
    "add": ("arith.addf", "arith.addi"),
    "sub": ("arith.subf", "arith.subi"),
    "mul": ("arith.mulf", "arith.muli"),
    "div": ("arith.divf", None),
    "neg": ("arith.negf", None),
    "maximum": ("arith.maximumf", "arith.maxsi"),
    "minimum": ("arith.minimumf", "arith.minsi"),
    "abs": ("math.absf", "math.absi"),
    "fma": ("math.fma", None),
    "pow": ("math.powf", None),
} | {
    name: (f"math.{name}", None)
    for name in ("exp", "exp2", "log", "sqrt", "rsqrt", "tanh", "erf", "sin", "cos")
}
_PREDICATES = {
    "lt": ("olt", "slt"),
    "le": ("ole", "sle"),
    "eq": ("oeq", "eq"),
    "ne": ("une", "ne"),
}

# log2 of the normal distribution's tail beyond x, from the constant term on: a
# minimax fit that gives the tail within 2^-23, and falls for all x >= 0.
_LOG_TAIL = (
    -1,
    -1.15111113,
    -0.459153146,
    -0.0526657812,
    0.0073061618,
    -0.000319003622,
    -0.000112647263,
    2.42975711e-05,
    -1.60763409e-06,
)

# An SSA name and its type.
Typed = tuple[str, DType]


def refuse_integers(what: str) -> TypeError:
    return TypeError(f"{what} needs an out_dtype that is a floating-point type")


class Body:
    """Computes in one type. A truth is 1 or 0 in it, which LLVM sees through."""

    def __init__(self, dtype: DType, *, result_bits: int = 64) -> None:
        self.dtype = dtype
        # The hardware's exp and reciprocal keep 22 bits, twice a narrow result's.
        self.approximate = ("exp", "exp2", "div") if result_bits <= 16 else ()
        self.lines: list[str] = []
        self._truths: set[str] = set()

    def _emit(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def convert(self, value: str, source: DType, result: DType) -> str:
        if source.mlir == result.mlir:
            return value
        if source.is_float:
            op = "extf" if source.bits < result.bits else "truncf"
        elif result.is_float:
            op = "uitofp" if source.is_unsigned else "sitofp"
        elif source.bits > result.bits:
            op = "trunci"
        else:
            op = "extui" if source.is_unsigned else "extsi"
        return self._emit(f"arith.{op} {value} : {source.mlir} to {result.mlir}")

    def _constant(self, value: float) -> str:
        if self.dtype.is_float:
            text = "0x" + struct.pack(">f" if self.dtype is F32 else ">d", value).hex()
        elif value == int(value):
            text = str(int(value))
        else:
            raise refuse_integers("this epilogue")
        return self._emit(f"arith.constant {text} : {self.dtype.mlir}")

    def _compare(self, operation: str, lhs: str, rhs: str) -> str:
        floats, integers = _PREDICATES[operation]
        op = f"cmpf {floats}" if self.dtype.is_float else f"cmpi {integers}"
        return self._emit(f"arith.{op}, {lhs}, {rhs} : {self.dtype.mlir}")

    def _test(self, value: str) -> str:
        return self._compare("ne", value, self._constant(0))

    def _select(self, flag: str, chosen: str, other: str) -> str:
        return self._emit(f"arith.select {flag}, {chosen}, {other} : {self.dtype.mlir}")

    def _widen(self, flag: str) -> str:
        truth = self._select(flag, self._constant(1), self._constant(0))
        self._truths.add(truth)
        return truth

    def _combine(self, operation: str, values: Sequence[str]) -> str:
        if not self._truths.issuperset(values):
            raise TypeError("epilogue can use &, | and ~ only on comparisons and masks")
        if operation == "not":
            return self._widen(self._compare("eq", values[0], self._constant(0)))
        flags = ", ".join(map(self._test, values))
        return self._widen(self._emit(f"arith.{operation}i {flags} : i1"))

    def _normal_cdf(self, x: str) -> str:
        if not self.dtype.is_float:
            raise refuse_integers("gelu")
        apply, constant = self._apply, self._constant
        if self.dtype is not F32 or not self.approximate:
            erf = apply("erf", [apply("mul", [x, constant(math.sqrt(0.5))])])
            return apply("mul", [constant(0.5), apply("add", [constant(1), erf])])
        # erf needs a second formula near 0, but the tail does not.
        size, power = apply("abs", [x]), constant(_LOG_TAIL[-1])
        for coefficient in reversed(_LOG_TAIL[:-1]):
            power = apply("fma", [power, size, constant(coefficient)])
        tail = apply("exp2", [power])
        is_negative = self._compare("lt", x, constant(0))
        return self._select(is_negative, tail, apply("sub", [constant(1), tail]))

    def _apply(self, operation: str, values: Sequence[str]) -> str:
        if operation == "normal_cdf":
            return self._normal_cdf(*values)
        if operation == "where":
            return self._select(self._test(values[0]), *values[1:])
        if operation in _PREDICATES:
            return self._widen(self._compare(operation, *values))
        if operation in ("and", "or", "not"):
            return self._combine(operation, values)
        if operation == "neg" and not self.dtype.is_float:
            return self._apply("sub", [self._constant(0), *values])
        op = _OPS[operation][not self.dtype.is_float]
        if op is None:
            raise refuse_integers(operation)
        flags = " fastmath<afn>" if operation in self.approximate else ""
        return self._emit(f"{op} {', '.join(values)}{flags} : {self.dtype.mlir}")

    def compute(self, nodes: Sequence[Node], leaves: Mapping[Node, Typed]) -> str:
        """Emits `nodes`, and returns the name of the last."""
        values: list[str] = []
        for node in nodes:
            operation, *rest = node
            if node in leaves:
                values.append(self.convert(*leaves[node], self.dtype))
                if leaves[node][1] is BOOL:
                    self._truths.add(values[-1])
            elif operation == "constant":
                values.append(self._constant(*rest))
            else:
                values.append(self._apply(operation, [values[i] for i in rest]))
        return values[-1]
