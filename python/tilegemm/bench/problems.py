"""Each row of a table as operands, our call, and what a PyTorch user calls."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

import tilegemm
from tilegemm.bench.workloads import Workload

Function = Callable[..., Tensor]

_DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "tf32": torch.float32,
    "f64": torch.float64,
    "i8": torch.int8,
    "i32": torch.int32,
    "e4m3": torch.float8_e4m3fn,
}
_SOFTCAP = 30
# The elements along K that share a scale.
_BLOCK = 128


class UnsupportedError(Exception):
    """Says what a row needs that TileGemm lacks."""


@dataclass(frozen=True)
class Functions:
    """Each takes a set of operands."""

    ours: Function
    peer: Function
    #: The mathematics in f64. It takes the numbers of some rows first.
    exact: Function


def _on_rows(function: Function) -> Function:
    """`function` of A, B and what broadcasts to the result, as an `exact`."""

    def exact(rows: Tensor, a: Tensor, b: Tensor, *others: Tensor) -> Tensor:
        def sample(tensor: Tensor) -> Tensor:
            has_rows = tensor.dim() > 1 and tensor.shape[-2] == a.shape[-2]
            return tensor.double()[..., rows, :] if has_rows else tensor.double()

        return function(sample(a), b.double(), *map(sample, others))

    return exact


def _draw(shape: tuple[int, ...], name: str, device: str) -> Tensor:
    if name == "i8":
        return torch.randint(-128, 128, shape, dtype=torch.int8, device=device)
    return torch.randn(shape, device=device).to(_DTYPES[name])


def _draw_weights(n: int, k: int, device: str) -> tuple[Any, ...]:
    """The same int4 weights in bf16, in our packing, and in PyTorch's."""
    levels = torch.randint(-8, 8, (n, k), dtype=torch.int8, device=device)
    scales = (torch.rand(n, k // _BLOCK, device=device) + 0.5).bfloat16()
    weights = levels * scales.repeat_interleave(_BLOCK, 1)
    stored = (levels + 8).view(torch.uint8)
    pairs = stored[:, ::2] << 4 | stored[:, 1::2]
    theirs = torch._convert_weight_to_int4pack(pairs, 8) if pairs.is_cuda else None
    with_zeros = torch.stack([scales.T, torch.zeros_like(scales.T)], 2).contiguous()
    return weights.T, tilegemm.pack_weight(levels, scales), theirs, with_zeros


def _draw_offsets(groups: int, rows: int, device: str) -> Tensor:
    """The largest group has up to five times the rows of the smallest."""
    shares = torch.rand(groups, generator=torch.Generator().manual_seed(0)) + 0.25
    return (shares.cumsum(0) / shares.sum() * rows).round().int().to(device)


def draw_operands(workload: Workload, device: str) -> tuple[Any, ...]:
    """A and B, and then what the row's `extra` reads."""
    batch = (workload.batch,) if workload.batch > 1 else ()
    m, n, k = workload.m, workload.n, workload.k

    def matrix(shape: tuple[int, ...], name: str, order: str) -> Tensor:
        if order == "n":
            return _draw(shape, name, device)
        return _draw((*shape[:-2], shape[-1], shape[-2]), name, device).mT

    def scales(*shape: int) -> Tensor:
        return torch.rand(shape, device=device) + 0.5

    if workload.extra == "ragged_m":
        return (
            matrix((m, k), workload.a, workload.layout[0]),
            matrix((workload.batch, k, n), workload.b, workload.layout[1]),
            _draw_offsets(workload.batch, m, device),
        )
    a = matrix((*batch, m, k), workload.a, workload.layout[0])
    if workload.extra == "group_scale_128":
        return (a, *_draw_weights(n, k, device))
    factors = a, matrix((*batch, k, n), workload.b, workload.layout[1])
    match workload.extra:
        case "bias+gelu_erf":
            return (*factors, _draw((n,), workload.out, device))
        case "bias+residual":
            bias = _draw((n,), workload.out, device)
            return (*factors, bias, _draw((m, n), workload.out, device))
        case "tensor_scale":
            return (*factors, scales(1, 1), scales(1, 1))
        case "row_col_scale":
            return (*factors, scales(m, 1), scales(1, n))
        case "block_scale_128":
            steps = k // _BLOCK
            return (*factors, scales(steps, m).T, scales(n // _BLOCK, steps).T)
    return factors


def _bias_gelu(a: Tensor, b: Tensor, bias: Tensor) -> Tensor:
    return functional.gelu(torch.addmm(bias, a, b))


def _bias_residual(a: Tensor, b: Tensor, bias: Tensor, residual: Tensor) -> Tensor:
    return torch.addmm(bias, a, b).add_(residual)


def _swiglu(a: Tensor, b: Tensor) -> Tensor:
    gate, up = (a @ b).chunk(2, -1)
    return functional.silu(gate) * up


def _softcap(a: Tensor, b: Tensor) -> Tensor:
    return _SOFTCAP * torch.tanh((a @ b) / _SOFTCAP)


def _scaled(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor) -> Tensor:
    return a @ b * scale_a * scale_b


_FUSED: dict[str, tuple[Function, Function]] = {
    "bias+gelu_erf": (
        lambda a, b, bias: tilegemm.linear(a, b.mT, bias, activation="gelu"),
        _bias_gelu,
    ),
    "bias+residual": (
        lambda a, b, bias, residual: tilegemm.linear(a, b.mT, bias, residual=residual),
        _bias_residual,
    ),
    "swiglu": (lambda a, b: tilegemm.linear(a, b.mT, activation="swiglu"), _swiglu),
    "tanh_softcap": (
        lambda a, b: tilegemm.matmul(
            a, b, epilogue=lambda y: _SOFTCAP * (y * (1 / _SOFTCAP)).tanh()
        ),
        _softcap,
    ),
}


def _block_scaled(
    rows: Tensor, a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor
) -> Tensor:
    lhs = a.double()[rows] * scale_a[rows].repeat_interleave(_BLOCK, 1)
    steps = scale_b.repeat_interleave(_BLOCK, 0).repeat_interleave(_BLOCK, 1)
    return lhs @ (b.double() * steps)


def _get_scaled(workload: Workload) -> Functions:
    out, has_blocks = _DTYPES[workload.out], workload.extra == "block_scale_128"
    if workload.a != "e4m3" and (has_blocks or workload.a != "i8"):
        raise UnsupportedError(f"the peers have no {workload.extra} for {workload.a}")

    def peer(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor) -> Tensor:
        if workload.a == "i8":
            return (torch._int_mm(a, b) * scale_a * scale_b).to(out)
        return torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=out)

    return Functions(
        functools.partial(tilegemm.scaled_matmul, out_dtype=out),
        peer,
        _block_scaled if has_blocks else _on_rows(_scaled),
    )


def _grouped(rows: Tensor, a: Tensor, b: Tensor, offsets: Tensor) -> Tensor:
    groups = torch.searchsorted(offsets, rows, right=True)
    return torch.cat(
        [
            a[rows[groups == group]].double() @ b[group].double()
            for group in groups.unique()
        ]
    )


_GROUPED = Functions(tilegemm.grouped_matmul, torch._grouped_mm, _grouped)
_PACKED = Functions(
    lambda x, _b, packed, *_: tilegemm.quantized_linear(x, packed),
    lambda x, _b, _packed, q, scales: torch._weight_int4pack_mm(x, q, _BLOCK, scales),
    lambda rows, x, b, *_: x[rows].double() @ b.double(),
)


@functools.cache
def _compile_tf32(workload: Workload) -> Function:
    """Only `compile` can ask for tf32."""
    m, n, k = workload.m, workload.n, workload.k
    strides_a = [k, 1] if workload.layout[0] == "n" else [1, m]
    strides_b = [n, 1] if workload.layout[1] == "n" else [1, k]
    a = f"memref<{m}x{k}xf32, strided<{strides_a}>>"
    b = f"memref<{k}x{n}xf32, strided<{strides_b}>>"
    d = f"memref<{m}x{n}xf32>"
    text = f"""
        func.func @product(%a: {a}, %b: {b}) -> {d} {{
          %zero = arith.constant 0.0 : f32
          %d = memref.alloc() : {d}
          linalg.fill ins(%zero : f32) outs(%d : {d})
          linalg.matmul ins(%a, %b : {a}, {b}) outs(%d : {d})
          return %d : {d}
        }}"""
    return tilegemm.compile(text, tf32=True)


def get_functions(workload: Workload) -> Functions:
    types, plain = (workload.a, workload.b, workload.out), _on_rows(torch.matmul)
    if workload.extra == "ragged_m":
        if set(types) != {"bf16"}:
            raise UnsupportedError("the peers group only bf16")
        return _GROUPED
    if workload.extra and workload.batch > 1:
        raise UnsupportedError(f"the peers have no batched {workload.extra}")
    if workload.extra.endswith("_128") and (workload.n % _BLOCK or workload.k % _BLOCK):
        raise UnsupportedError(f"the peers need N and K in multiples of {_BLOCK}")
    if workload.extra == "group_scale_128":
        if types != ("bf16", "i4", "bf16"):
            raise UnsupportedError("the peers have group scales only for bf16 by i4")
        return _PACKED
    if workload.a != workload.b or workload.a not in _DTYPES:
        raise UnsupportedError(f"TileGemm has no {workload.a} by {workload.b}")
    if workload.extra in ("tensor_scale", "row_col_scale", "block_scale_128"):
        return _get_scaled(workload)
    if workload.a == "i8" and workload.out == "i32" and not workload.extra:
        return Functions(tilegemm.matmul, torch._int_mm, plain)
    if workload.a in ("i8", "e4m3") or _DTYPES[workload.a] != _DTYPES.get(workload.out):
        raise UnsupportedError(f"the peers have no {workload.a} to {workload.out}")
    if workload.a == "tf32":
        if workload.extra or workload.batch > 1:
            raise UnsupportedError("tf32 is timed only as a single bare product")
        return Functions(_compile_tf32(workload), torch.matmul, plain)
    ours, peer = _FUSED.get(workload.extra, (tilegemm.matmul, torch.matmul))
    return Functions(ours, peer, _on_rows(peer))


def measure_error(
    functions: Functions, operands: tuple[Any, ...], result: Tensor
) -> float:
    """The relative RMS error of every 61st row and the last: some of every tile."""
    count = result.shape[-2]
    rows = torch.tensor([*range(0, count, 61), count - 1], device=result.device)
    exact = functions.exact(rows, *operands)
    return float((result[..., rows, :].double() - exact).norm() / exact.norm())
