"""The elementwise ATen ops that an epilogue can hold, as scalar MLIR.

Numbers stay in f32 (f64 for f64) from one op to the next, and are rounded
only by a cast, for a comparison, or to be stored.
"""

import ctypes
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch.fx import Node

aten, prims = torch.ops.aten, torch.ops.prims

FLOAT_TYPES = {
    torch.float16: "f16",
    torch.bfloat16: "bf16",
    torch.float32: "f32",
    torch.float64: "f64",
}
_BITS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}


def stored_type(dtype: torch.dtype) -> str:
    return "i8" if dtype == torch.bool else FLOAT_TYPES[dtype]


def working_type(dtype: torch.dtype) -> str:
    return {torch.bool: "i1", torch.float64: "f64"}.get(dtype, "f32")


@dataclass(frozen=True)
class Scalar:
    """An SSA value."""

    name: str
    type: str


Operand = Scalar | float


class Block:
    """Collects scalar ops."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def define(self, op: str, type: str) -> Scalar:
        result = Scalar(f"%{len(self.lines)}", type)
        self.lines.append(f"{result.name} = {op}")
        return result

    def apply(self, op: str, first: Scalar, *others: Operand) -> Scalar:
        operands = [first, *(self.convert(other, first.type) for other in others)]
        names = ", ".join(operand.name for operand in operands)
        return self.define(f"{op} {names} : {first.type}", first.type)

    def compare(self, predicate: str, x: Scalar, y: Scalar) -> Scalar:
        op = f"arith.cmpf {predicate}, {x.name}, {y.name} : {x.type}"
        return self.define(op, "i1")

    def select(self, condition: Scalar, x: Scalar, y: Scalar) -> Scalar:
        op = f"arith.select {condition.name}, {x.name}, {y.name} : {x.type}"
        return self.define(op, x.type)

    def convert(self, x: Operand, type: str) -> Scalar:
        if not isinstance(x, Scalar):
            x = self._constant(x, "f64" if type == "f64" else "f32")
        if x.type == type:
            return x
        if type == "i1" and x.type in _BITS:
            return self.compare("une", x, self.convert(0, x.type))
        if x.type == "i1":
            op = "uitofp" if type in _BITS else "extui"
        elif x.type == "i8":
            op = "trunci"
        else:
            op = "extf" if _BITS[type] > _BITS[x.type] else "truncf"
        return self.define(f"arith.{op} {x.name} : {x.type} to {type}", type)

    def round(self, x: Operand, dtype: torch.dtype) -> Scalar:
        """What `x` would be after a stay in a tensor of `dtype`."""
        narrow = self.convert(x, FLOAT_TYPES.get(dtype, "i1"))
        return self.convert(narrow, working_type(dtype))

    def _constant(self, number: float, type: str) -> Scalar:
        number = float(number) if type == "f64" else ctypes.c_float(number).value
        literal = f"{number:.16e}"
        if not math.isfinite(number):
            literal = "0x" + struct.pack(">d" if type == "f64" else ">f", number).hex()
        return self.define(f"arith.constant {literal} : {type}", type)


def _scaled(op: str, block: Block, x: Scalar, y: Scalar, alpha: float = 1) -> Scalar:
    return block.apply(op, x, y if alpha == 1 else block.apply("arith.mulf", y, alpha))


def _reciprocal(block: Block, x: Scalar) -> Scalar:
    return block.apply("arith.divf", block.convert(1, x.type), x)


def _sigmoid(block: Block, x: Scalar) -> Scalar:
    decay = block.apply("math.exp", block.apply("arith.negf", x))
    return _reciprocal(block, block.apply("arith.addf", decay, 1))


def _plain(op: str) -> Callable[..., Scalar]:
    return lambda block, *operands: block.apply(op, *operands)


# Each takes its operands in the working type of the result.
_ARITHMETIC: dict[object, Callable[..., Scalar]] = {
    aten.abs.default: _plain("math.absf"),
    aten.add.Scalar: partial(_scaled, "arith.addf"),
    aten.add.Tensor: partial(_scaled, "arith.addf"),
    aten.clamp_max.default: _plain("arith.minimumf"),
    aten.clamp_min.default: _plain("arith.maximumf"),
    aten.div.Scalar: _plain("arith.divf"),
    aten.div.Tensor: _plain("arith.divf"),
    aten.erf.default: _plain("math.erf"),
    aten.exp.default: _plain("math.exp"),
    aten.log.default: _plain("math.log"),
    aten.maximum.default: _plain("arith.maximumf"),
    aten.minimum.default: _plain("arith.minimumf"),
    aten.mul.Scalar: _plain("arith.mulf"),
    aten.mul.Tensor: _plain("arith.mulf"),
    aten.neg.default: _plain("arith.negf"),
    aten.reciprocal.default: _reciprocal,
    aten.relu.default: lambda block, x: block.apply("arith.maximumf", x, 0),
    aten.rsqrt.default: _plain("math.rsqrt"),
    aten.sigmoid.default: _sigmoid,
    aten.sqrt.default: _plain("math.sqrt"),
    aten.sub.Scalar: partial(_scaled, "arith.subf"),
    aten.sub.Tensor: partial(_scaled, "arith.subf"),
    aten.tanh.default: _plain("math.tanh"),
    aten.pow.Tensor_Scalar: _plain("math.powf"),
    aten.clone.default: lambda block, x, memory_format=None: x,
}
_PREDICATES = {
    overload: predicate
    for op, predicate in [
        (aten.eq, "oeq"),
        (aten.ne, "une"),
        (aten.lt, "olt"),
        (aten.le, "ole"),
        (aten.gt, "ogt"),
        (aten.ge, "oge"),
    ]
    for overload in (op.Tensor, op.Scalar)
}
CAST = prims.convert_element_type.default


def _is_operand(argument: object) -> bool:
    """Whether this is a real number or a tensor of floats or bools."""
    if not isinstance(argument, Node):
        return isinstance(argument, int | float)
    value = argument.meta.get("val")
    return isinstance(value, torch.Tensor) and value.dtype in (*FLOAT_TYPES, torch.bool)


def _compared_dtype(node: Node) -> torch.dtype:
    return torch.result_type(*torch.fx.map_arg(node.args, lambda x: x.meta["val"]))


def is_constant(node: Node) -> bool:
    """Whether `node` is one number throughout, which `translate` knows."""
    return (
        node.target is aten.full.default
        and isinstance(node.args[1], int | float)
        and _is_operand(node)
    )


def has_formula(node: Node) -> bool:
    if not _is_operand(node):
        return False
    if node.target is CAST:
        return _is_operand(node.args[0])
    if not all(map(_is_operand, (*node.args, node.kwargs.get("alpha", 1)))):
        return False
    if node.target in _PREDICATES:
        return _compared_dtype(node) in FLOAT_TYPES
    is_known = node.target in _ARITHMETIC or node.target is aten.where.self
    return is_known and node.meta["val"].dtype in FLOAT_TYPES


def translate(block: Block, node: Node, read: Callable[[Node], Scalar]) -> Scalar:
    """One element of `node`, given how to `read` that of each operand."""
    dtype = node.meta["val"].dtype
    if is_constant(node):
        return block.round(node.args[1], dtype)
    operands = torch.fx.map_arg(node.args, read)
    if node.target is CAST:
        return block.round(operands[0], dtype)
    if node.target in _PREDICATES:
        # Unrounded, a value could fall on the other side than its stored self.
        x, y = (block.round(operand, _compared_dtype(node)) for operand in operands)
        return block.compare(_PREDICATES[node.target], x, y)
    widen = partial(block.convert, type=working_type(dtype))
    if node.target is aten.where.self:
        return block.select(operands[0], *map(widen, operands[1:]))
    return _ARITHMETIC[node.target](block, *map(widen, operands), **node.kwargs)
