"""The errors of floating-point ops, in ulp of their type, against Python's doubles.

Usage: accuracy.py TYPE [flags of gemm-run]. A 16-bit type is tried on every value.
"""

import math
import operator
import random
import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan

from scalars import apply

DTYPE = sys.argv.pop(1)
# The significant bits, and the exponents of the least and the greatest normal value.
BITS, LEAST, GREATEST = {
    "f8E5M2": (3, -14, 15),
    "f16": (11, -14, 15),
    "bf16": (8, -126, 127),
    "f32": (24, -126, 127),
    "f64": (53, -1022, 1023),
}[DTYPE]
EXACT = 0.0


def ulp(value: float) -> float:
    exponent = math.frexp(value)[1] - 1 if value else LEAST
    return math.ldexp(1, max(exponent, LEAST) - BITS + 1)


def nearest(value: float) -> float:
    if not math.isfinite(value) or DTYPE == "f64":
        return value
    step = ulp(value)
    size = round(abs(value) / step) * step if abs(value) < 2.0**200 else inf
    return math.copysign(size if size < 2.0 ** (GREATEST + 1) else inf, value)


def get_error(found: float, true: float, limit: float) -> float:
    """A result that is the true one rounded counts as having no error."""
    if math.isnan(found) or math.isnan(true):
        return 0 if math.isnan(found) and math.isnan(true) else inf
    if math.copysign(1, found) != math.copysign(1, true):
        return inf
    if found == nearest(true):
        return 0
    if limit == EXACT or true == 0 or math.isinf(true):
        return inf
    if math.isinf(found):
        found = math.copysign(2 * 2.0**GREATEST, found)
    return abs(found - true) / ulp(true)


def divide(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(inf, y)


def power(x: float, y: float) -> float:
    try:
        return math.pow(x, y) if x or not y < 0 else divide(1, math.pow(x, -y))
    except OverflowError:
        return math.copysign(inf, x) if y % 2 == 1 else inf


@dataclass(frozen=True)
class Case:
    body: str
    true: Callable[[float, float], float]
    limit: float

    def evaluate(self, x: float, y: float) -> float:
        try:
            return self.true(x, y)
        except ValueError:
            return nan
        except OverflowError:
            return math.copysign(inf, x)


def unary(name: str, true: Callable[[float], float], limit: float) -> Case:
    return Case(f"%r = math.{name} %x : !t", lambda x, _: true(x), limit)


def binary(name: str, true: Callable[[float, float], float], limit: float) -> Case:
    return Case(f"%r = {name} %x, %y : !t", true, limit)


def with_constant(
    name: str, true: Callable[[float, float], float], c: float, limit: float
) -> Case:
    c = nearest(c)
    body = f"%c = arith.constant {c:.17e} : !t %r = {name} %x, %c : !t"
    return Case(body, lambda x, _: true(x, c), limit)


def whole_power(n: int, limit: float) -> Case:
    body = f"%e = arith.constant {n} : i32 %r = math.fpowi %x, %e : !t, i32"
    return Case(body, lambda x, _: power(x, n), limit)


def ulps(in_f32: float) -> float:
    return in_f32 if BITS >= 24 else 1


def logarithm(true: Callable[[float], float]) -> Callable[[float], float]:
    return lambda x: true(x) if x else -inf


def rounding(true: Callable[[float], float]) -> Callable[[float], float]:
    return lambda x: math.copysign(true(x), x) if math.isfinite(x) else x


def pick(choose: Callable[..., float], keeps_nan: bool) -> Callable[..., float]:
    def true(x: float, y: float) -> float:
        if math.isnan(x) or math.isnan(y):
            return nan if keeps_nan else y if math.isnan(x) else x
        return choose(x, y, key=lambda v: (v, math.copysign(1, v)))

    return true


def predicate(name: str, true: Callable[[float], bool]) -> Case:
    body = f"%p = math.{name} %x : !t %r = arith.uitofp %p : i1 to !t"
    return Case(body, lambda x, _: float(true(x)), EXACT)


FORMULAS = [
    unary("exp", math.exp, ulps(3)),
    unary("exp2", math.exp2, ulps(2)),
    unary("log", logarithm(math.log), ulps(2)),
    unary("sqrt", math.sqrt, 1 if BITS >= 24 else EXACT),
    unary("rsqrt", lambda x: divide(1, math.sqrt(x)), ulps(2)),
    unary("tanh", math.tanh, ulps(3)),
    unary("erf", math.erf, ulps(3)),
    whole_power(3, ulps(2)),
    whole_power(-4, ulps(7)),
    with_constant("math.powf", power, 2, ulps(1)),
    with_constant("math.powf", power, -0.5, ulps(2)),
    binary("arith.divf", divide, EXACT),
    *(with_constant("arith.divf", divide, c, EXACT) for c in (2**0.5, 30, -14)),
]

OTHERS = [
    *(
        unary(name, getattr(math, name), ulps(4))
        for name in [
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "asinh",
            "acosh",
            "cbrt",
            "expm1",
        ]
    ),
    unary("cosh", lambda x: math.cosh(x) if not abs(x) > 710.4 else inf, ulps(4)),
    unary("atanh", lambda x: x * inf if abs(x) == 1 else math.atanh(x), ulps(4)),
    unary("log1p", lambda x: -inf if x == -1 else math.log1p(x), ulps(4)),
    unary("log2", logarithm(math.log2), ulps(4)),
    unary("log10", logarithm(math.log10), ulps(4)),
    unary("erfc", math.erfc, ulps(8)),
    unary("absf", abs, EXACT),
    unary("floor", rounding(math.floor), EXACT),
    unary("ceil", rounding(math.ceil), EXACT),
    unary("trunc", rounding(math.trunc), EXACT),
    unary("roundeven", rounding(round), EXACT),
    unary("round", rounding(lambda x: abs(x) // 1 + (abs(x) % 1 >= 0.5)), EXACT),
    predicate("isnan", math.isnan),
    predicate("isinf", math.isinf),
    predicate("isfinite", math.isfinite),
    predicate("isnormal", lambda x: 2.0**LEAST <= abs(x) < inf),
    whole_power(9, ulps(8)),
    binary("math.powf", power, ulps(8)),
    binary("math.atan2", math.atan2, ulps(4)),
    binary("arith.remf", math.fmod, EXACT),
    binary("arith.addf", operator.add, EXACT),
    binary("arith.subf", operator.sub, EXACT),
    binary("arith.mulf", operator.mul, EXACT),
    binary("arith.maximumf", pick(max, keeps_nan=True), EXACT),
    binary("arith.minimumf", pick(min, keeps_nan=True), EXACT),
    Case("%r = arith.negf %x : !t", lambda x, _: -x, EXACT),
    Case("%s, %r = math.sincos %x : !t", lambda x, _: math.cos(x), ulps(4)),
    Case(
        "%a = math.absf %y : !t %r = math.copysign %x, %a : !t",
        lambda x, _: abs(x),
        EXACT,
    ),
    Case(
        "%a = math.absf %x : !t %b = math.absf %y : !t %r = arith.maxnumf %a, %b : !t",
        lambda x, y: pick(max, keeps_nan=False)(abs(x), abs(y)),
        EXACT,
    ),
    Case(
        "%a = arith.constant 1.0 : !t %b = arith.constant 6.0 : !t "
        "%r = math.clampf %x to [%a, %b] : !t",
        lambda x, _: min(max(x, 1), 6),
        EXACT,
    ),
    Case(
        "%c = arith.constant 0.0 : !t %p = arith.cmpf ugt, %x, %c : !t "
        "%r = arith.select %p, %x, %c : !t",
        lambda x, _: 0.0 if x <= 0 else x,
        EXACT,
    ),
    # The product is rounded before the sum.
    Case(
        "%p = arith.mulf %x, %x : !t %r = arith.addf %p, %y : !t",
        lambda x, y: nearest(x * x) + y,
        EXACT,
    ),
]


def draw(count: int) -> list[float]:
    """Values of every size, and more where activations bend."""
    values = []
    for _ in range(count // 4):
        anywhere = math.ldexp(
            random.uniform(-1, 1), random.randint(LEAST - BITS, GREATEST)
        )
        values += [anywhere, random.uniform(-1.5, 1.5), random.uniform(-5, 5)]
        values.append(random.uniform(-160, 160))
    return [nearest(value) for value in values]


def every_value() -> list[float]:
    codes = [struct.pack("<H", code) for code in range(1 << 16)]
    if DTYPE == "f16":
        return [struct.unpack("<e", code)[0] for code in codes]
    return [struct.unpack("<f", b"\0\0" + code)[0] for code in codes]


def check(cases: list[Case], xs: list[float]) -> bool:
    edges = [0.0, 1.0, 2.0, 3.0, ulp(0), 2.0**LEAST, 1.5 * 2.0**GREATEST, inf, nan]
    edges += [-edge for edge in edges]
    pairs = [(x, y) for x in edges for y in edges]
    pairs += zip(xs, random.sample(xs, len(xs)), strict=True)
    # Quotients that are ties between two subnormals.
    for odd in range(1, 16, 2):
        pairs += [(nearest(ulp(0) * odd * i), nearest(2.0 * odd)) for i in range(1, 64)]

    results = apply([case.body for case in cases], DTYPE, *zip(*pairs, strict=True))
    passed = True
    for case, found in zip(cases, results, strict=True):
        errors = [
            get_error(result, case.evaluate(x, y), case.limit)
            for result, (x, y) in zip(found, pairs, strict=True)
        ]
        worst = errors.index(max(errors))
        print(f"{errors[worst]:.2f} ulp: {case.body}")
        if errors[worst] > case.limit:
            x, y = pairs[worst]
            print(f"  WRONG: {x}, {y} give {found[worst]}, not {case.evaluate(x, y)}")
            passed = False
    return passed


random.seed(0)
samples = (
    every_value() if DTYPE in ("f16", "bf16") else draw(1 << 15 if BITS == 24 else 512)
)
sys.exit(0 if check(FORMULAS, samples) & check(OTHERS, draw(512)) else 1)
