"""Tells when a call must go through the ops of `tilegemm.torch`.

A plain call hands memory to a kernel behind PyTorch's back. That is fastest,
but autograd, autocast, tracers and DTensor would never learn of it.
"""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from tilegemm import _native


def is_watched(first: object) -> bool:
    """Whether PyTorch is tracing or autocasting. Every call pays for this."""
    torch = sys.modules.get("torch")
    return (
        torch is not None
        and (
            torch.compiler.is_dynamo_compiling()
            or torch._C._is_any_autocast_enabled()
            or torch._C._len_torch_dispatch_stack() > 0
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


def choose_dispatch() -> Callable[..., Any]:
    """For a call that has no op: `torch.compile` must break its graph there."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.compiler.is_dynamo_compiling():
        return _dispatch_untraced
    return _native.dispatch


def _dispatch_untraced(*arguments: Any) -> Any:
    return sys.modules["torch"].compiler.disable(_native.dispatch)(*arguments)
