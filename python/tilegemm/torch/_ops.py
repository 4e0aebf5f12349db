"""`matmul` and `linear` as PyTorch ops: their kernels, shapes and gradients."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from tilegemm._native import dispatch
from tilegemm._ops import _ACTIVATIONS, _plan_linear, _plan_matmul
from tilegemm.torch import _gradients

_Function = Callable[..., Tensor]
_FP8 = (torch.float8_e4m3fn, torch.float8_e5m2)
_INT8 = (torch.int8, torch.uint8)


def result_dtype(factor: torch.dtype) -> torch.dtype:
    if factor in _INT8:
        return torch.int32
    return torch.bfloat16 if factor in _FP8 else factor


def _run_matmul(
    a: Tensor,
    b: Tensor,
    out_dtype: torch.dtype | None,
    alpha: float,
    schedule: str | None,
) -> Tensor:
    options = out_dtype, schedule, alpha != 1, False, None
    return dispatch(_plan_matmul, options, a, b, None, alpha, 0)


def _run_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    out_dtype: torch.dtype | None,
    activation: str | None,
) -> Tensor:
    options = activation, None, out_dtype
    return dispatch(_plan_linear, options, x, weight, bias, residual)


def _check_factors(names: Sequence[str], a: Tensor, b: Tensor, k_of_b: int) -> None:
    first, second = names
    dtypes = {a.dtype, b.dtype}
    if len(dtypes) > 1 and dtypes not in (set(_FP8), set(_INT8)):
        raise TypeError(f"{second} has type {b.dtype}, but {first} has {a.dtype}")
    if a.device != b.device:
        raise ValueError(f"{second} is on {b.device}, but {first} is on {a.device}")
    torch._check_value(
        a.dim() > 0 and b.dim() > 0 and a.shape[-1] == b.shape[k_of_b],
        lambda: (
            f"{first} and {second} cannot be multiplied: "
            f"their shapes are {tuple(a.shape)} and {tuple(b.shape)}"
        ),
    )


def _describe_matmul(
    a: Tensor,
    b: Tensor,
    out_dtype: torch.dtype | None,
    alpha: float,
    schedule: str | None,
) -> Tensor:
    _check_factors(("a", "b"), a, b, k_of_b=max(b.dim() - 2, 0))
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    columns = b.shape[-1:] if b.dim() > 1 else ()
    shape = (*batch, *a.shape[-2:-1], *columns)
    return a.new_empty(shape, dtype=out_dtype or result_dtype(a.dtype))


def _describe_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    out_dtype: torch.dtype | None,
    activation: str | None,
) -> Tensor:
    if activation not in _ACTIVATIONS:
        raise ValueError(f"activation cannot be {activation!r}")
    if weight.dim() != 2:
        raise ValueError(f"weight has shape {tuple(weight.shape)}, but must be (N, K)")
    _check_factors(("x", "weight"), x, weight, k_of_b=1)
    n = weight.shape[0]
    if bias is not None:
        torch._check_value(
            bias.dim() == 1 and bias.shape[0] == n,
            lambda: f"bias has shape {tuple(bias.shape)}, but must have {(n,)}",
        )
    if activation == "swiglu":
        torch._check_value(
            n % 2 == 0, lambda: f"weight has {n} rows, but swiglu needs an even number"
        )
        n //= 2
    shape = (*x.shape[:-1], n)
    if residual is not None and not torch._prims_common.is_expandable_to(
        residual.shape, shape
    ):
        raise ValueError(f"residual has shape {tuple(residual.shape)}, not {shape}")
    return x.new_empty(shape, dtype=out_dtype or result_dtype(x.dtype))


_library = torch.library.Library("tilegemm", "FRAGMENT")


def define(
    schema: str,
    run: _Function,
    describe: _Function,
    layout: torch.Tag = torch.Tag.flexible_layout,
) -> _Function:
    name = _library.define(schema, tags=[torch.Tag.pt2_compliant_tag, layout])
    op: _Function = getattr(torch.ops.tilegemm, name).default
    _library.impl(op, run, "CompositeExplicitAutograd")
    torch.library.register_fake(op, describe, lib=_library)
    return op


torch.library.register_autograd(
    define(
        "matmul(Tensor a, Tensor b, ScalarType? out_dtype, Scalar alpha, "
        "str? schedule) -> Tensor",
        _run_matmul,
        _describe_matmul,
    ),
    _gradients.matmul_backward,
    setup_context=_gradients.save_matmul,
    lib=_library,
)

# DTensor's cache tells calls apart only by the arguments from the first integer
# or dtype on, so `out_dtype` must come before `activation`.
torch.library.register_autograd(
    define(
        "linear(Tensor x, Tensor weight, Tensor? bias, Tensor? residual, "
        "ScalarType? out_dtype, str? activation) -> Tensor",
        _run_linear,
        _describe_linear,
    ),
    _gradients.linear_backward,
    setup_context=_gradients.save_linear,
    lib=_library,
)

if torch.distributed.is_available():
    from tilegemm.torch import _sharding

    _sharding.register()
