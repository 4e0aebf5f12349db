"""Each row of a table as operands, our call, and what a PyTorch user calls."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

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


class UnsupportedError(Exception):
    """Says what a row needs that TileGemm lacks."""


@dataclass(frozen=True)
class Functions:
    """Each takes a set of operands."""

    ours: Function
    peer: Function
    #: The mathematics, for operands of f64.
    exact: Function


def _draw(shape: tuple[int, ...], name: str, device: str) -> Tensor:
    if name == "i8":
        return torch.randint(-128, 128, shape, dtype=torch.int8, device=device)
    return torch.randn(shape, device=device).to(_DTYPES[name])


def draw_operands(workload: Workload, device: str) -> tuple[Tensor, ...]:
    """A and B, and then what the row's `extra` reads."""
    batch = (workload.batch,) if workload.batch > 1 else ()
    m, n, k = workload.m, workload.n, workload.k

    def matrix(rows: int, columns: int, name: str, order: str) -> Tensor:
        if order == "n":
            return _draw((*batch, rows, columns), name, device)
        return _draw((*batch, columns, rows), name, device).mT

    def scales(*shape: int) -> Tensor:
        return torch.rand(shape, device=device) + 0.5

    factors = (
        matrix(m, k, workload.a, workload.layout[0]),
        matrix(k, n, workload.b, workload.layout[1]),
    )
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


def _get_scaled(workload: Workload) -> Functions:
    out = _DTYPES[workload.out]

    def ours(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor) -> Tensor:
        return tilegemm.matmul(
            a, b, out_dtype=out, epilogue=lambda y: y * scale_a * scale_b
        )

    def peer(a: Tensor, b: Tensor, scale_a: Tensor, scale_b: Tensor) -> Tensor:
        if workload.a == "i8":
            return (torch._int_mm(a, b) * scale_a * scale_b).to(out)
        return torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=out)

    return Functions(ours, peer, _scaled)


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
    if workload.extra in ("block_scale_128", "group_scale_128", "ragged_m"):
        raise UnsupportedError(f"TileGemm has no {workload.extra}")
    if workload.a != workload.b or workload.a not in _DTYPES:
        raise UnsupportedError(f"TileGemm has no {workload.a} by {workload.b}")
    if workload.extra and workload.batch > 1:
        raise UnsupportedError(f"the peers have no batched {workload.extra}")
    if workload.extra in ("tensor_scale", "row_col_scale"):
        if workload.a not in ("i8", "e4m3"):
            raise UnsupportedError(f"the peers do not scale {workload.a}")
        return _get_scaled(workload)
    if workload.a == "i8" and workload.out == "i32" and not workload.extra:
        return Functions(tilegemm.matmul, torch._int_mm, torch.matmul)
    if workload.a in ("i8", "e4m3") or _DTYPES[workload.a] != _DTYPES.get(workload.out):
        raise UnsupportedError(f"the peers have no {workload.a} to {workload.out}")
    if workload.a == "tf32":
        if workload.extra or workload.batch > 1:
            raise UnsupportedError("tf32 is timed only as a single bare product")
        return Functions(_compile_tf32(workload), torch.matmul, torch.matmul)
    ours, peer = _FUSED.get(workload.extra, (tilegemm.matmul, torch.matmul))
    return Functions(ours, peer, peer)


def measure_error(
    functions: Functions, operands: tuple[Tensor, ...], result: Tensor
) -> float:
    """The relative RMS error of every 61st row and the last: some of every tile."""
    count = result.shape[-2]
    rows = torch.tensor([*range(0, count, 61), count - 1], device=result.device)

    def sample(tensor: Tensor) -> Tensor:
        has_rows = tensor.dim() > 1 and tensor.shape[-2] == count
        return tensor.double()[..., rows, :] if has_rows else tensor.double()

    a, b, *others = operands
    exact = functions.exact(sample(a), b.double(), *map(sample, others))
    return float((sample(result) - exact).norm() / exact.norm())
