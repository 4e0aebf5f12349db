"""Writes a region of an FX graph as one `tile.gemm` on strided memrefs.

func.func @tilegemm_fused(%a, %b, %in0, %out0) {
  tile.gemm %a, %b inputs(%in0) outputs(%out0) {
  ^bb0(%sum, %element0):
    ...
"""

from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch.fx import Node

from tilegemm.torch._formulas import (
    Block,
    Scalar,
    is_constant,
    stored_type,
    translate,
    working_type,
)
from tilegemm.torch._regions import Axes, Region, Size, is_reshape, value

Inputs = Mapping[tuple[Node, Axes], torch.Tensor]
"""For each of a region's reads, the fake tensor that the kernel receives."""


def emit(region: Region, inputs: Inputs) -> str:
    product = value(region.product)
    a, b = (_type_of(value(factor)) for factor in region.product.args[-2:])
    ins = {
        f"%in{i}": _type_of(tensor.expand(product.shape))
        for i, tensor in enumerate(inputs.values())
    }
    outs = {
        f"%out{i}": _memref(product.shape, product.stride(), value(result).dtype)
        for i, result in enumerate(region.results)
    }
    arguments = {"%a": a, "%b": b, **ins, **outs}
    signature = ", ".join(f"{name}: {type}" for name, type in arguments.items())
    clauses = [_clause("inputs", ins), _clause("outputs", outs)]
    if _allows_tf32(product):
        clauses.append("{tf32}")
    return "\n".join(
        [
            f"func.func @tilegemm_fused({signature}) {{",
            f"  tile.gemm %a, %b {' '.join(filter(None, clauses))} : {a}, {b} {{",
            *(f"    {line}" for line in _epilogue(region, inputs)),
            "  }",
            "  return",
            "}",
        ]
    )


def _allows_tf32(product: torch.Tensor) -> bool:
    return bool(
        product.is_cuda
        and product.dtype == torch.float32
        and torch.backends.cuda.matmul.fp32_precision == "tf32"
    )


def _clause(keyword: str, memrefs: Mapping[str, str]) -> str:
    if not memrefs:
        return ""
    return f"{keyword}({', '.join(memrefs)} : {', '.join(memrefs.values())})"


def _spell(size: Size) -> str:
    known = size if isinstance(size, int) else size.node.maybe_as_int()
    return "?" if known is None else str(known)


def _memref(shape: Sequence[Size], strides: Sequence[Size], dtype: torch.dtype) -> str:
    sizes = "x".join(map(_spell, shape))
    layout = ", ".join(map(_spell, strides))
    return f"memref<{sizes}x{stored_type(dtype)}, strided<[{layout}]>>"


def _type_of(tensor: torch.Tensor) -> str:
    return _memref(tensor.shape, tensor.stride(), tensor.dtype)


def _epilogue(region: Region, inputs: Inputs) -> list[str]:
    block = Block()
    total = Scalar("%sum", working_type(value(region.product).dtype))
    loaded = {
        read: Scalar(f"%element{i}", stored_type(tensor.dtype))
        for i, (read, tensor) in enumerate(inputs.items())
    }
    computed: dict[Node, Scalar] = {}

    def read(member: Node, operand: Node) -> Scalar:
        if operand in computed:
            return computed[operand]
        if is_constant(operand):
            return translate(block, operand, computed.__getitem__)
        element = loaded[operand, region.axes(member, operand)]
        return block.convert(element, working_type(value(operand).dtype))

    for member in region.members:
        if member is region.product:
            addends = [read(member, addend) for addend in member.args[:-2]]
            computed[member] = _complete(block, total, addends, **member.kwargs)
        elif is_reshape(member):
            computed[member] = read(member, member.args[0])
        else:
            computed[member] = translate(block, member, partial(read, member))

    stored = [
        block.convert(computed[result], stored_type(value(result).dtype))
        for result in region.results
    ]
    parameters = ", ".join(f"{x.name}: {x.type}" for x in (total, *loaded.values()))
    names, types = (x.name for x in stored), (x.type for x in stored)
    return [
        f"^bb0({parameters}):",
        *block.lines,
        f"tile.yield {', '.join(names)} : {', '.join(types)}",
    ]


def _complete(
    block: Block,
    total: Scalar,
    addends: list[Scalar],
    alpha: float = 1,
    beta: float = 1,
) -> Scalar:
    """What `addmm` does after its product."""
    if alpha != 1:
        total = block.apply("arith.mulf", total, alpha)
    for addend in addends:
        scaled = addend if beta == 1 else block.apply("arith.mulf", addend, beta)
        total = block.apply("arith.addf", total, scaled)
    return total
