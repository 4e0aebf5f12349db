"""The quantised and grouped products as PyTorch ops, which have no gradients.

A traced op gives only its result's shape and type. The planner checks all else
when the op runs.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tilegemm import _dtypes, _inference, _tensors, _torch_hook
from tilegemm._native import dispatch
from tilegemm.torch._ops import define, result_dtype


def _run_scaled(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    schedule: str | None,
    use_fast_accum: bool,
) -> Tensor:
    options = out_dtype, schedule, None, use_fast_accum
    return dispatch(_inference._plan_scaled, options, a, b, scale_a, scale_b, bias)


def _run_quantized(
    x: Tensor,
    words: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    schedule: str | None,
    levels: str,
    in_features: int,
    layout: int,
) -> Tensor:
    options = out_dtype, schedule, None, levels, in_features, layout
    operands = x, words, scales, zero_points, bias
    return dispatch(_inference._plan_quantized, options, *operands)


def _run_grouped(
    a: Tensor,
    b: Tensor,
    offsets: Tensor,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    schedule: str | None,
) -> Tensor:
    options = out_dtype, schedule, None
    return dispatch(_inference._plan_grouped, options, a, b, offsets, bias)


def _describe_scaled(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    *options: object,
) -> Tensor:
    _inference.check_rank("a", tuple(a.shape), "MK")
    _inference.check_rank("b", tuple(b.shape), "KN")
    _inference.check_depth(tuple(a.shape), tuple(b.shape))
    return a.new_empty((a.shape[0], b.shape[1]), dtype=out_dtype or torch.bfloat16)


def _describe_quantized(
    x: Tensor,
    words: Tensor,
    scales: Tensor,
    zero_points: Tensor | None,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    *options: object,
) -> Tensor:
    _inference.check_rank("packed.words", tuple(words.shape), "NW")
    return x.new_empty((*x.shape[:-1], words.shape[0]), dtype=out_dtype)


def _describe_grouped(
    a: Tensor,
    b: Tensor,
    offsets: Tensor,
    bias: Tensor | None,
    out_dtype: torch.dtype | None,
    schedule: str | None,
) -> Tensor:
    _inference.check_rank("a", tuple(a.shape), "MK")
    _inference.check_rank("b", tuple(b.shape), "GKN")
    _inference.check_depth(tuple(a.shape), tuple(b.shape))
    dtype = out_dtype or result_dtype(a.dtype)
    return a.new_empty((a.shape[0], b.shape[2]), dtype=dtype)


# An 8-bit factor that Inductor laid out otherwise would be repacked at each call.
_LAYOUT = torch.Tag.needs_exact_strides
_OPS = {
    "scaled_matmul": define(
        "scaled_matmul(Tensor a, Tensor b, Tensor scale_a, Tensor scale_b, "
        "Tensor? bias, ScalarType? out_dtype, str? schedule, bool use_fast_accum) "
        "-> Tensor",
        _run_scaled,
        _describe_scaled,
        _LAYOUT,
    ),
    "quantized_linear": define(
        "quantized_linear(Tensor x, Tensor words, Tensor scales, Tensor? zero_points, "
        "Tensor? bias, ScalarType? out_dtype, str? schedule, str levels, "
        "int in_features, int layout) -> Tensor",
        _run_quantized,
        _describe_quantized,
        _LAYOUT,
    ),
    "grouped_matmul": define(
        "grouped_matmul(Tensor a, Tensor b, Tensor offsets, Tensor? bias, "
        "ScalarType? out_dtype, str? schedule) -> Tensor",
        _run_grouped,
        _describe_grouped,
        _LAYOUT,
    ),
}
#: The names of each op's operands, and how many come before those that may be None.
_OPERANDS = {
    "scaled_matmul": (("a", "b", "scale_a", "scale_b", "bias"), 4),
    "quantized_linear": (
        ("x", "packed.words", "packed.scales", "packed.zero_points", "bias"),
        3,
    ),
    "grouped_matmul": (("a", "b", "offsets", "bias"), 3),
}


def call(
    name: str, planner: Callable[..., Any], options: tuple[Any, ...], *operands: Any
) -> Any:
    """As `dispatch`, but through the op `name` if that can take the call.

    For operands that it cannot take, the planner has the better error.
    """
    out_dtype, schedule, epilogue, *others = options
    names, required = _OPERANDS[name]
    for label, operand in zip(names, operands, strict=False):
        if getattr(operand, "requires_grad", False) and torch.is_grad_enabled():
            _leave_graph(f"{label} {_tensors.NO_GRADIENT}")
            return _torch_hook.dispatch_without_op(planner, options, *operands)
    if epilogue:
        _leave_graph(f"a graph cannot hold the epilogue of {name}; apply it afterwards")
    are_tensors = all(
        isinstance(operand, Tensor) or (operand is None and number >= required)
        for number, operand in enumerate(operands)
    )
    if epilogue or not (are_tensors and isinstance(schedule, str | None)):
        return _torch_hook.dispatch_without_op(planner, options, *operands)
    if not isinstance(out_dtype, torch.dtype | None):
        out_dtype = getattr(torch, _dtypes.parse("out_dtype", out_dtype).name)
    return _OPS[name](*operands, out_dtype, schedule, *others)


def _leave_graph(reason: str) -> None:
    """Tells a tracer that needs a whole graph why it gets none."""
    if torch.compiler.is_dynamo_compiling():
        torch._dynamo.graph_break(msg=reason)
    elif torch.compiler.is_exporting():
        raise ValueError(reason)
