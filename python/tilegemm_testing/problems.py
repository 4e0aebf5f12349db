"""Draws a matrix product, and writes it as a linalg function.

Loops are the letters b, m, n and k, and a tensor's axes are a word of them.
"""

import math
import random
from dataclasses import dataclass

BYTES = {
    "f8E4M3FN": 1,
    "f8E5M2": 1,
    "f16": 2,
    "bf16": 2,
    "f32": 4,
    "f64": 8,
    "i8": 1,
    "i16": 2,
    "i32": 4,
}


@dataclass(frozen=True)
class OperandTypes:
    a: str
    b: str
    # Which of "a" and "b" hold unsigned bytes.
    unsigned: str = ""
    tf32: bool = False

    @property
    def is_integer(self) -> bool:
        return self.a == "i8"


# A name with two entries stands for both orders of a mixed pair.
TYPES = {
    "f16": [OperandTypes("f16", "f16")],
    "bf16": [OperandTypes("bf16", "bf16")],
    "tf32": [OperandTypes("f32", "f32", tf32=True)],
    "f32": [OperandTypes("f32", "f32")],
    "f64": [OperandTypes("f64", "f64")],
    "i8": [OperandTypes("i8", "i8")],
    "u8": [OperandTypes("i8", "i8", "ab")],
    "mixed-int8": [OperandTypes("i8", "i8", "a"), OperandTypes("i8", "i8", "b")],
    "e4m3": [OperandTypes("f8E4M3FN", "f8E4M3FN")],
    "e5m2": [OperandTypes("f8E5M2", "f8E5M2")],
    "mixed-fp8": [
        OperandTypes("f8E4M3FN", "f8E5M2"),
        OperandTypes("f8E5M2", "f8E4M3FN"),
    ],
}


@dataclass(frozen=True)
class Storage:
    """Where the elements of one tensor lie, in elements."""

    axes: str
    offset: int
    # None for a tensor, or for a memref with the identity layout.
    strides: tuple[int, ...] | None = None
    # The layout in the memref's type, which may leave out what `strides` has.
    layout: str = ""


@dataclass(frozen=True)
class Problem:
    types: OperandTypes
    # The type that linalg sums in; a second op rounds it if `result` differs.
    sum: str
    result: str
    sizes: dict[str, int]
    dynamic: str
    on_memrefs: bool
    # Whether the sums start from a third argument, and not from zero.
    has_addend: bool
    a: Storage
    b: Storage
    c: Storage

    def data_flags(self, output: str) -> list[str]:
        """The flags of gemm-run that place the tensors, and write `output`."""
        arguments = [self.a, self.b]
        if self.on_memrefs or self.has_addend:
            arguments.append(self.c)
        flags = []
        for storage in arguments:
            spec = "x".join(str(self.sizes[axis]) for axis in storage.axes)
            if storage.strides:
                spec += ",strides=" + "x".join(map(str, storage.strides))
            flags.append(f"--input={spec},offset={storage.offset}")
        offset = "" if self.on_memrefs else f",offset={self.c.offset}"
        return [*flags, f"--output={output}{offset}"]

    def to_mlir(self) -> str:
        a, b = self._type(self.a, self.types.a), self._type(self.b, self.types.b)
        sums, result = self._type(self.c, self.sum), self._type(self.c, self.result)
        arguments = f"%a: {a}, %b: {b}"
        if self.on_memrefs or self.has_addend:
            arguments += f", %c: {sums}"
        zero = "0" if self.types.is_integer else "0.0"
        body = [f"%zero = arith.constant {zero} : {self.sum}"]
        fill = f"linalg.fill ins(%zero : {self.sum})"

        if self.on_memrefs:
            if not self.has_addend:
                body.append(f"{fill} outs(%c : {sums})")
            body += [self._product(a, b, sums), "return"]
            return _function(f"({arguments})", body)

        body += self._dynamic_sizes(a, b)
        if not self.has_addend:
            body.append(f"%empty = {self._empty(sums)}")
            body.append(f"%c = {fill} outs(%empty : {sums}) -> {sums}")
        body.append(f"%sums = {self._product(a, b, sums)} -> {sums}")
        if self.sum == self.result:
            body.append(f"return %sums : {result}")
        else:
            body += [*self._rounding(sums, result), f"return %rounded : {result}"]
        return _function(f"({arguments}) -> {result}", body)

    def _type(self, storage: Storage, element: str) -> str:
        shape = "".join(
            "?x" if axis in self.dynamic else f"{self.sizes[axis]}x"
            for axis in storage.axes
        )
        kind = "memref" if self.on_memrefs else "tensor"
        return f"{kind}<{shape}{element}{storage.layout}>"

    def _dynamic_sizes(self, a: str, b: str) -> list[str]:
        lines = []
        for axis in filter(self.dynamic.__contains__, self.c.axes):
            name, storage, type_ = (
                ("%a", self.a, a) if axis in self.a.axes else ("%b", self.b, b)
            )
            lines += [
                f"%axis_{axis} = arith.constant {storage.axes.index(axis)} : index",
                f"%size_{axis} = tensor.dim {name}, %axis_{axis} : {type_}",
            ]
        return lines

    def _empty(self, type_: str) -> str:
        sizes = (f"%size_{axis}" for axis in self.c.axes if axis in self.dynamic)
        return f"tensor.empty({', '.join(sizes)}) : {type_}"

    def _product(self, a: str, b: str, sums: str) -> str:
        loops = "bmnk" if "b" in self.c.axes else "mnk"
        maps = _maps(loops, self.a.axes, self.b.axes, self.c.axes)
        operands = f"ins(%a, %b : {a}, {b}) outs(%c : {sums})"
        if len(self.types.unsigned) == 1:
            return self._mixed_sign_product(loops, maps, operands)
        op = "batch_matmul" if "b" in loops else "matmul"
        # batch_matmul transposes neither its result nor an operand that it shares.
        axes = {self.a.axes, self.b.axes, self.c.axes}
        if "b" in loops and axes & {"km", "nk", "bnm"}:
            op = "contract"
        cast = "{cast = #linalg.type_fn<cast_unsigned>} " if self.types.unsigned else ""
        return f"linalg.{op} {maps}\n      {cast}{operands}"

    def _mixed_sign_product(self, loops: str, maps: str, operands: str) -> str:
        extend = dict.fromkeys("ab", "extsi") | {self.types.unsigned: "extui"}
        return f"""linalg.generic {{{maps}, {_iterators(loops)}}}
      {operands} {{
  ^bb0(%x: i8, %y: i8, %old: {self.sum}):
    %wide_x = arith.{extend["a"]} %x : i8 to {self.sum}
    %wide_y = arith.{extend["b"]} %y : i8 to {self.sum}
    %product = arith.muli %wide_x, %wide_y : {self.sum}
    %new = arith.addi %old, %product : {self.sum}
    linalg.yield %new : {self.sum}
  }}"""

    def _rounding(self, sums: str, result: str) -> list[str]:
        axes = self.c.axes
        narrow = "trunci" if self.types.is_integer else "truncf"
        return [
            f"%narrow = {self._empty(result)}",
            f"""%rounded = linalg.generic
      {{{_maps(axes, axes, axes)}, {_iterators(axes)}}}
      ins(%sums : {sums}) outs(%narrow : {result}) {{
  ^bb0(%sum: {self.sum}, %unused: {self.result}):
    %element = arith.{narrow} %sum : {self.sum} to {self.result}
    linalg.yield %element : {self.result}
  }} -> {result}""",
        ]


def _function(signature: str, body: list[str]) -> str:
    lines = "".join(f"  {line}\n" for line in body)
    return f"func.func @product{signature} {{\n{lines}}}\n"


def _maps(loops: str, *tensors: str) -> str:
    maps = (f"affine_map<({', '.join(loops)}) -> ({', '.join(t)})>" for t in tensors)
    return f"indexing_maps = [{', '.join(maps)}]"


def _iterators(loops: str) -> str:
    kinds = ('"reduction"' if loop == "k" else '"parallel"' for loop in loops)
    return f"iterator_types = [{', '.join(kinds)}]"


def _draw_size(rng: random.Random, most: int, aligned: bool) -> int:
    if aligned:
        unit = rng.choice([16, 16, 64])
        return unit * rng.randint(1, most // unit)
    return rng.choices([1, rng.randint(2, 20), rng.randint(21, most)], [1, 2, 7])[0]


def _draw_sizes(rng: random.Random, aligned: bool, large: bool) -> dict[str, int]:
    """With `large`, some problems take several waves on a whole GPU."""
    limits = {"m": 330, "n": 330, "k": 700}
    most_work, batch = 2**25 if large else 2**23, rng.choice([1, 1, 1, 2, 3, 5])
    if large and rng.random() < 0.15:
        limits, most_work = {"m": 2600, "n": 2600, "k": 200}, 2**28
        batch = rng.choice([1, 1, 3, 300])
    while True:
        sizes = {axis: _draw_size(rng, most, aligned) for axis, most in limits.items()}
        sizes["b"] = batch
        results = batch * sizes["m"] * sizes["n"]
        if math.prod(sizes.values()) <= most_work and results <= most_work // 48:
            break
    empty = rng.choices(["", "k", "m", "n", "b"], [94, 3, 1, 1, 1])[0]
    return sizes | {empty: 0} if empty else sizes


def _draw_offset(rng: random.Random, aligned: bool) -> int:
    return rng.choice([0, 0, 0, 16] if aligned else [0, 0, 1, 2, 3, 4, 8])


def _draw_memref(
    rng: random.Random, axes: str, sizes: dict[str, int], aligned: bool
) -> Storage:
    offset = _draw_offset(rng, aligned)
    kind = rng.choice(["identity", "static", "dynamic rows", "dynamic"])
    if kind == "identity":
        return Storage(axes, offset)

    # From the contiguous axis outwards; a batch is always the outermost.
    order = list(reversed(axes))
    if rng.random() < 0.3:
        order[:2] = order[1], order[0]
    step = 1 if aligned or kind == "dynamic rows" else rng.choice([1] * 7 + [2])
    stride_of = {}
    for axis in order:
        stride_of[axis] = step
        step *= max(sizes[axis], 1)
        step += rng.choice([0, 16, 48] if aligned else [0, 1, 3, 8, -step % 16])

    shown = (
        str(stride_of[axis])
        if kind == "static" or (kind == "dynamic rows" and axis == order[0])
        else "?"
        for axis in axes
    )
    shown_offset = offset if kind == "static" else "?"
    layout = f", strided<[{', '.join(shown)}], offset: {shown_offset}>"
    return Storage(axes, offset, tuple(stride_of[axis] for axis in axes), layout)


def _draw_result_types(
    rng: random.Random, types: OperandTypes, on_memrefs: bool
) -> tuple[str, str]:
    """The type of the sums, and that of the result."""
    if types.is_integer:
        wide, results = "i32", ["i32", "i32", "i32", "i16", "i8"]
    else:
        wide = "f64" if types.a == "f64" else "f32"
        results = [wide, wide, types.a, types.a, "f16", "bf16", "f32", "f64"]
        results += ["f8E4M3FN", "f8E5M2"]
    result = rng.choice(results)
    # linalg converts the operands to the type that it sums in.
    holds_operands = BYTES[result] > BYTES[types.a] or (
        result == types.a == types.b and len(types.unsigned) != 1
    )
    if on_memrefs:
        return (result, result) if holds_operands else (wide, wide)
    if holds_operands and (BYTES[result] >= BYTES[wide] or rng.random() < 0.5):
        return result, result
    return wide, result


def draw_problem(rng: random.Random, type_name: str, large: bool) -> Problem:
    types = rng.choice(TYPES[type_name])
    # Left to chance, three tensors would seldom all suit the fastest path.
    aligned = rng.random() < 0.45
    sizes = _draw_sizes(rng, aligned, large)
    on_memrefs = rng.random() < 0.45

    batched = "" if sizes["b"] == 1 else rng.choice(["abc", "abc", "ac", "bc"])
    orders = {
        "a": rng.choice(["mk", "km"]),
        "b": rng.choice(["kn", "nk"]),
        "c": rng.choice(["mn", "mn", "mn", "nm"]),
    }
    storages = []
    for name, order in orders.items():
        axes = "b" + order if name in batched else order
        storages.append(
            _draw_memref(rng, axes, sizes, aligned)
            if on_memrefs
            else Storage(axes, _draw_offset(rng, aligned))
        )

    sum_type, result_type = _draw_result_types(rng, types, on_memrefs)
    return Problem(
        types,
        sum_type,
        result_type,
        sizes,
        rng.choice(["", "", "", "", "", "", "m", "bk", "bmnk", "bmnk"]),
        on_memrefs,
        rng.random() < (0.7 if on_memrefs else 0.3),
        *storages,
    )
