"""Integer ops against Python's, with the results wrapped."""

import random
from collections.abc import Callable

from arrays import expect
from scalars import apply


def check(bits: int) -> None:
    least = -(1 << bits - 1)

    def unsigned(x: int) -> int:
        return x % (1 << bits)

    def toward_zero(x: int, y: int) -> int:
        return x // y if x * y > 0 else -(-x // y)

    def power(x: int, y: int) -> int:
        return pow(x, abs(y), 1 << bits) if y >= 0 or abs(x) == 1 else 0

    cases: dict[str, Callable[[int, int], int]] = {
        "%r = arith.divsi %x, %y : !t": toward_zero,
        "%r = arith.remsi %x, %y : !t": lambda x, y: x - y * toward_zero(x, y),
        "%r = arith.floordivsi %x, %y : !t": lambda x, y: x // y,
        "%r = arith.ceildivsi %x, %y : !t": lambda x, y: -(-x // y),
        "%r = arith.ceildivui %x, %y : !t": lambda x, y: -(-unsigned(x) // unsigned(y)),
        "%low, %r = arith.mulsi_extended %x, %y : !t": lambda x, y: x * y >> bits,
        "%low, %r = arith.mului_extended %x, %y : !t": (
            lambda x, y: unsigned(x) * unsigned(y) >> bits
        ),
        "%sum, %carry = arith.addui_extended %x, %y : !t, i1 "
        "%r = arith.extui %carry : i1 to !t": (
            lambda x, y: unsigned(x) + unsigned(y) >> bits
        ),
        "%i = arith.index_cast %x : !t to index %j = arith.index_cast %y : !t to index "
        "%k = arith.floordivsi %i, %j : index %r = arith.index_cast %k : index to !t": (
            lambda x, y: x // y
        ),
        "%p = arith.trunci %x : !t to i1 %q = arith.cmpi slt, %x, %y : !t "
        "%s = arith.addi %p, %q : i1 %r = arith.extsi %s : i1 to !t": (
            lambda x, y: -((x + (x < y)) % 2)
        ),
        "%r = math.ipowi %x, %y : !t": power,
        "%r = math.absi %x : !t": lambda x, _: abs(x),
        "%r = math.ctpop %x : !t": lambda x, _: unsigned(x).bit_count(),
        "%r = math.ctlz %x : !t": lambda x, _: bits - unsigned(x).bit_length(),
        "%r = math.cttz %x : !t": lambda x, _: (x & -x).bit_length() - 1 if x else bits,
    }
    values = [*range(-7, 8), least + 1, ~least]
    values += [random.randint(least + 1, ~least) for _ in range(12)]
    pairs = [(x, y) for x in values for y in values if y]
    wanted = [
        [unsigned(true(x, y) - least) + least for x, y in pairs]
        for true in cases.values()
    ]
    expect(apply(list(cases), f"i{bits}", *zip(*pairs, strict=True)), wanted)


random.seed(0)
for width in (8, 16, 32):
    check(width)
