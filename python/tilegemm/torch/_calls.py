"""Turns a call of `tilegemm.matmul` or `tilegemm.linear` into our ops.

Each function takes the options and operands that the call's planner would.
An op cannot hold a Python function, so an epilogue is replayed in PyTorch's own
ops, on the unrounded product.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from tilegemm import _dtypes, _torch_hook
from tilegemm._native import dispatch
from tilegemm._ops import _plan_linear, _plan_matmul
from tilegemm._trace import Node
from tilegemm.torch._ops import result_dtype

_OPERATIONS: dict[str, Callable[..., Tensor]] = {
    "and": torch.logical_and,
    "or": torch.logical_or,
    "normal_cdf": torch.special.ndtr,
    "where": lambda condition, x, y: torch.where(condition != 0, x, y),
}


def matmul(
    options: tuple[Any, ...],
    a: Tensor,
    b: Tensor,
    out: Tensor | None,
    alpha: float,
    beta: float,
    *captures: object,
) -> Tensor:
    out_dtype, schedule, _, has_beta, epilogue = options
    _check_tensors({"a": a, "b": b}, optional={"out": out})
    if out is None:
        a, b = _autocast(a), _autocast(b)
    if not _needs_ops(a, b, out, *captures):
        return dispatch(_plan_matmul, options, a, b, out, alpha, beta, *captures)

    if schedule is not None and not isinstance(schedule, str):
        raise TypeError(f"schedule must be a str, not {type(schedule).__name__}")
    if has_beta and out is None:
        raise ValueError("beta is not 0, so out must be given")
    dtype = _choose_dtype(a, out, out_dtype)
    product_dtype = _widen(a, dtype) if has_beta or epilogue else dtype
    y = torch.ops.tilegemm.matmul(a, b, product_dtype, alpha, schedule)
    if out is not None and out.shape != y.shape:
        shapes = tuple(out.shape), tuple(y.shape)
        raise ValueError(f"out has shape {shapes[0]}, but must have {shapes[1]}")
    if out is not None and has_beta:
        y = y + beta * out.to(product_dtype)
    if epilogue:
        y = _replay(epilogue, y, captures)
    return y.to(dtype) if out is None else out.copy_(y)


def linear(
    options: tuple[Any, ...],
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    *captures: object,
) -> Tensor:
    activation, epilogue, _ = options
    _check_tensors({"x": x, "weight": weight}, {"bias": bias, "residual": residual})
    operands = _autocast(x), _autocast(weight), bias, residual
    if not _needs_ops(*operands, *captures):
        return dispatch(_plan_linear, options, *operands, *captures)

    if activation is not None and not isinstance(activation, str):
        raise ValueError(f"activation cannot be {activation!r}")
    if not epilogue:
        return torch.ops.tilegemm.linear(*operands, None, activation)
    dtype = result_dtype(operands[0].dtype)
    y = torch.ops.tilegemm.linear(*operands, _widen(operands[0], dtype), activation)
    return _replay(epilogue, y, captures).to(dtype)


def _check_tensors(required: dict[str, object], optional: dict[str, object]) -> None:
    given = {name: value for name, value in optional.items() if value is not None}
    for name, value in {**required, **given}.items():
        if not isinstance(value, Tensor):
            kind = type(value).__name__
            raise TypeError(f"{name} must be a tensor like the others, not {kind}")


def _needs_ops(*operands: object) -> bool:
    return bool(
        torch.compiler.is_dynamo_compiling()
        or torch._C._len_torch_dispatch_stack()
        or _torch_hook.is_special(operands)
    )


def _autocast(factor: Tensor) -> Tensor:
    device = factor.device.type
    is_cast = (
        device in ("cpu", "cuda")
        and torch.is_autocast_enabled(device)
        and factor.is_floating_point()
        and factor.dtype != torch.float64
    )
    return factor.to(torch.get_autocast_dtype(device)) if is_cast else factor


def _choose_dtype(a: Tensor, out: Tensor | None, out_dtype: object) -> torch.dtype:
    if out_dtype is None:
        return result_dtype(a.dtype) if out is None else out.dtype
    if not isinstance(out_dtype, torch.dtype):
        out_dtype = getattr(torch, _dtypes.parse("out_dtype", out_dtype).name)
    if out is not None and out.dtype != out_dtype:
        raise TypeError(f"out has type {out.dtype}, but out_dtype is {out_dtype}")
    return out_dtype


def _widen(factor: Tensor, dtype: torch.dtype) -> torch.dtype:
    """The type that a kernel computes in, for a result of `dtype`."""
    if not dtype.is_floating_point:
        return torch.promote_types(dtype, torch.int32)
    return torch.float64 if torch.float64 in (factor.dtype, dtype) else torch.float32


def _replay(nodes: Sequence[Node], y: Tensor, captures: Sequence[Any]) -> Tensor:
    def lift(value: Tensor | float) -> Tensor:
        return value.to(y.dtype) if isinstance(value, Tensor) else y.new_full((), value)

    values: list[Tensor] = []
    for operation, *rest in nodes:
        if operation == "sum":
            value = y
        elif operation == "capture":
            value = captures[rest[0]]
        elif operation == "constant":
            value = rest[0]
        elif operation == "div" and (x := _match_logistic(nodes, rest[1])) is not None:
            # Where exp overflows, the quotient's gradient would be NaN.
            value = values[rest[0]] * torch.sigmoid(-values[x])
        else:
            apply = _OPERATIONS.get(operation) or getattr(torch, operation)
            value = apply(*(values[index] for index in rest))
        values.append(lift(value))
    return values[-1].expand_as(y)


def _match_logistic(nodes: Sequence[Node], index: int) -> int | None:
    """The index of x, if that node is 1 + exp(x), as in sigmoid and silu."""
    operation, *terms = nodes[index]
    if operation != "add" or nodes[terms[0]] != ("constant", 1):
        return None
    operation, *operands = nodes[terms[1]]
    return int(operands[0]) if operation == "exp" else None
