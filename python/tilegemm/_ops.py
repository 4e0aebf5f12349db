"""matmul and linear.

Each has two halves. The public one runs at every call, so does next to nothing.
The planner runs once for each set of options, shapes, strides and types.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from tilegemm import _native, _tensors, _torch_hook, _trace
from tilegemm._matrices import Matrix
from tilegemm._native import dispatch
from tilegemm._product import Product
from tilegemm._trace import Node, Value

Array = TypeVar("Array")
Activation = Literal["relu", "gelu", "gelu_tanh", "silu", "swiglu"]
Epilogue = Callable[[Value], Any]

_Nodes = tuple[Node, ...] | None
_NUMBERS = (int, float)
_ACTIVATIONS: dict[str | None, Callable[..., Value]] = {
    None: lambda y: y,
    "relu": Value.relu,
    "gelu": Value.gelu,
    "gelu_tanh": lambda y: y.gelu("tanh"),
    "silu": Value.silu,
    "swiglu": lambda gate, up: gate.silu() * up,
}


def _to_number(name: str, value: object) -> int | float:
    number = _tensors.to_number(value)
    if number is None:
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    return number


def matmul(
    a: Array,
    b: Array,
    *,
    out: Array | None = None,
    out_dtype: object = None,
    alpha: float = 1,
    beta: float = 0,
    schedule: str | None = None,
    epilogue: Epilogue | None = None,
) -> Array:
    """Computes `epilogue(alpha * a @ b + beta * out)`, and rounds it once.

    Shapes, broadcasting and strides are those of `torch.matmul`.

    Args:
        out: Receives the result, and is returned. It is not read if `beta` is 0.
        out_dtype: By default that of `out`, or else of `a`; but bfloat16 for fp8
            factors, and int32 for integers.
        schedule: Fields of a schedule, such as "block = [128, 192, 64]".
        epilogue: A function of one element, which is traced into the kernel.
    """
    if type(alpha) not in _NUMBERS:
        alpha = _to_number("alpha", alpha)
    if type(beta) not in _NUMBERS:
        beta = _to_number("beta", beta)
    nodes, captures = (None, ()) if epilogue is None else _trace.record(epilogue)
    options = out_dtype, schedule, alpha != 1, beta != 0, nodes
    run = _dispatch_in_torch if _torch_hook.is_watched(a) else dispatch
    result: Array = run(_plan_matmul, options, a, b, out, alpha, beta, *captures)
    return result


def _plan_matmul(
    options: tuple[object, object, bool, bool, _Nodes], operands: tuple[Any, ...]
) -> _native.Plan | Callable[..., Any]:
    if _torch_hook.is_special(operands):
        return functools.partial(_dispatch_in_torch, _plan_matmul, options)
    out_dtype, schedule, has_alpha, has_beta, epilogue = options
    a, b = (Matrix.of(_tensors.read(x, i, operands[i])) for i, x in enumerate("ab"))
    out = None if operands[2] is None else _tensors.read("out", 2, operands[2])
    product = Product(operands, a, b)
    (y,) = product.sums
    if has_alpha:
        y = product.add_operand("alpha", 3) * y
    if has_beta:
        if out is None:
            raise ValueError("beta is not 0, so out must be given")
        y = y + product.add_operand("beta", 4) * product.add_input(Matrix.of(out))
    if epilogue:
        y = product.apply(epilogue, y, first_capture=5)
    retry = functools.partial(dispatch, _plan_matmul, options)
    return product.plan(y, out=out, out_dtype=out_dtype, schedule=schedule, retry=retry)


def linear(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    *,
    activation: Activation | None = None,
    residual: Array | None = None,
    epilogue: Epilogue | None = None,
) -> Array:
    """Computes `epilogue(activation(x @ weight.T + bias) + residual)`.

    The result has the type that `matmul` would give it, and is rounded once.

    Args:
        x: Of shape (..., K).
        weight: Of shape (N, K).
        bias: Of shape (N,).
        activation: "swiglu" is silu of the first N / 2 columns times the others.
        residual: Broadcasts to the result.
        epilogue: A function of one element, which is traced into the kernel.
    """
    nodes, captures = (None, ()) if epilogue is None else _trace.record(epilogue)
    options = activation, nodes, None
    run = _dispatch_in_torch if _torch_hook.is_watched(x) else dispatch
    result: Array = run(_plan_linear, options, x, weight, bias, residual, *captures)
    return result


def _plan_linear(
    options: tuple[str | None, _Nodes, object], operands: tuple[Any, ...]
) -> _native.Plan | Callable[..., Any]:
    if _torch_hook.is_special(operands):
        return functools.partial(_dispatch_in_torch, _plan_linear, options)
    activation, epilogue, out_dtype = options
    if activation not in tuple(_ACTIVATIONS):
        names = ", ".join(map(repr, _ACTIVATIONS))
        raise ValueError(f"activation must be one of {names}, not {activation!r}")
    x = Matrix.of(_tensors.read("x", 0, operands[0]))
    weight = Matrix.of(_tensors.read("weight", 1, operands[1]))
    if len(weight.shape) != 2:
        raise ValueError(f"weight has shape {weight.shape}, but must be (N, K)")
    is_gated, n = activation == "swiglu", weight.shape[0]
    if is_gated and n % 2:
        raise ValueError(f"weight has {n} rows, but swiglu needs an even number")

    product = Product(operands, x, weight.transpose(), is_gated=is_gated)
    sums = product.sums
    if operands[2] is not None:
        bias = Matrix.of(_tensors.read("bias", 2, operands[2]))
        if bias.shape != (n,):
            raise ValueError(f"bias has shape {bias.shape}, but must have {(n,)}")
        parts = bias.halve() if is_gated else (bias,)
        sums = [y + product.add_input(p) for y, p in zip(sums, parts, strict=True)]
    y = _ACTIVATIONS[activation](*sums)
    if operands[3] is not None:
        y = y + product.add_input(Matrix.of(_tensors.read("residual", 3, operands[3])))
    if epilogue:
        y = product.apply(epilogue, y, first_capture=4)
    retry = functools.partial(dispatch, _plan_linear, options)
    return product.plan(y, out_dtype=out_dtype, retry=retry)


def _dispatch_in_torch(planner: object, options: Any, /, *operands: Any) -> Any:
    """As `dispatch`, but where PyTorch can see the call."""
    from tilegemm.torch import _calls

    _torch_hook.check_supported(operands)
    call = _calls.matmul if planner is _plan_matmul else _calls.linear
    return call(options, *operands)
