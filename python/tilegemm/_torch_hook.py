"""Tells when a call must go through the ops of `tilegemm.torch`.

A plain call hands memory to a kernel behind PyTorch's back. That is fastest,
but autograd, autocast, tracers and DTensor would never learn of it.
"""

import sys
from collections.abc import Iterable
from typing import Any

from tilegemm import _native


def is_watched(first: object) -> bool:
    """Whether a mode of PyTorch's is on. Every call pays for this."""
    torch = sys.modules.get("torch")
    return (
        torch is not None
        and (
            torch.compiler.is_dynamo_compiling()
            or torch._C._is_any_autocast_enabled()
            or torch._C._len_torch_dispatch_stack() > 0
            or torch._C._is_tracing()
            or torch.autograd.forward_ad._current_level >= 0
        )
        and isinstance(first, torch.Tensor)
    )


def is_special(operands: Iterable[object]) -> bool:
    """Whether a tensor is more than its memory. Such operands never have a plan."""
    torch = sys.modules.get("torch")
    return torch is not None and any(
        type(operand) not in (torch.Tensor, torch.nn.Parameter)
        or (operand.requires_grad and torch.is_grad_enabled())
        for operand in operands
        if isinstance(operand, torch.Tensor)
    )


def check_supported(operands: Iterable[object]) -> None:
    """Refuses the modes that would miss even an op, and then compute rubbish."""
    torch = sys.modules["torch"]
    if torch.compiler.is_dynamo_compiling():
        return
    if torch._C._is_tracing():
        raise RuntimeError("torch.jit.trace cannot record tilegemm; use torch.export")
    forward = torch.autograd.forward_ad
    if forward._current_level >= 0 and any(
        isinstance(x, torch.Tensor) and forward.unpack_dual(x).tangent is not None
        for x in operands
    ):
        raise RuntimeError("tilegemm has no derivatives in forward mode")


def dispatch_without_op(planner: Any, options: object, /, *operands: object) -> Any:
    """As `dispatch`, for a call that no graph can hold."""
    torch = sys.modules.get("torch")
    if torch is None:
        return _native.dispatch(planner, options, *operands)
    if torch.compiler.is_dynamo_compiling():
        return torch.compiler.disable(_native.dispatch)(planner, options, *operands)
    check_supported(operands)
    if torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY):
        raise RuntimeError("this call of tilegemm has no op for a graph to record")
    return _native.dispatch(planner, options, *operands)
