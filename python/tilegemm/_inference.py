"""scaled_matmul, quantized_linear and grouped_matmul.

Each has two halves, as those of `_ops` do. None records a gradient.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tilegemm import _dtypes, _gemm, _native, _packing, _tensors, _torch_hook, _trace
from tilegemm._matrices import Matrix
from tilegemm._native import dispatch
from tilegemm._ops import Array, Epilogue
from tilegemm._packing import PackedWeight
from tilegemm._product import Product
from tilegemm._trace import Value

_Planned = _native.Plan | Callable[..., Any]
_SCALE_BLOCK = 128


def _run(
    op: str, planner: Callable[..., _Planned], options: tuple[Any, ...], *operands: Any
) -> Any:
    """The options start with the result's type, the schedule and the epilogue."""
    if not _torch_hook.is_watched(operands[0]):
        return _native.dispatch(planner, options, *operands)
    from tilegemm.torch import _inference

    _torch_hook.check_supported(operands)
    return _inference.call(op, planner, options, *operands)


def check_rank(name: str, shape: tuple[int, ...], dims: str) -> None:
    """`dims` has a letter for each dimension."""
    if len(shape) != len(dims):
        expected = ", ".join(dims) + "," * (len(dims) == 1)
        raise ValueError(f"{name} has shape {shape}, but must be ({expected})")


def check_depth(a: tuple[int, ...], b: tuple[int, ...]) -> None:
    if a[-1] != b[-2]:
        raise ValueError(f"a and b cannot be multiplied: their shapes are {a} and {b}")


def _read(name: str, source: int, operands: tuple[Any, ...], dims: str) -> Matrix:
    tensor = _tensors.read(name, source, operands[source])
    check_rank(name, tensor.shape, dims)
    return Matrix.of(tensor)


def _read_bias(source: int, operands: tuple[Any, ...], *shape: int) -> Matrix:
    bias = _tensors.read("bias", source, operands[source])
    if bias.shape not in (shape, (1, *shape)):
        raise ValueError(f"bias has shape {bias.shape}, but must have {shape}")
    return Matrix(bias, shape, bias.strides[-len(shape) :])


def _finish(
    product: Product,
    y: Value,
    planner: Callable[..., _Planned],
    options: tuple[Any, ...],
    first_capture: int,
) -> _Planned:
    out_dtype, schedule, epilogue, *_ = options
    if epilogue:
        y = product.apply(epilogue, y, first_capture)
    retry = functools.partial(dispatch, planner, options)
    return product.plan(y, out_dtype=out_dtype, schedule=schedule, retry=retry)


def scaled_matmul(
    a: Array,
    b: Array,
    scale_a: Array,
    scale_b: Array,
    *,
    out_dtype: object = "bfloat16",
    bias: Array | None = None,
    use_fast_accum: bool = False,
    schedule: str | None = None,
    epilogue: Epilogue | None = None,
) -> Array:
    """Computes `epilogue((a * scale_a) @ (b * scale_b) + bias)` for fp8 or int8.

    Shapes are those of `torch._scaled_mm`, but any sizes and strides will do.

    Args:
        a: Of shape (M, K).
        b: Of shape (K, N). It is fastest as the transpose of an (N, K) array.
        scale_a: Of float32: a single one, or one for each row, for each 1x128 block
            or for each 128x128 block.
        scale_b: The same for columns, and for 128x1 or 128x128 blocks.
        bias: Of shape (N,).
        use_fast_accum: Lets fp8 sums stay in the tensor cores, with about 14 bits.
        schedule: Fields of a schedule, such as "block = [128, 192, 128]".
        epilogue: A function of one element, which is traced into the kernel.
    """
    nodes, captures = (None, ()) if epilogue is None else _trace.record(epilogue)
    options = out_dtype, schedule, nodes, bool(use_fast_accum)
    operands = a, b, scale_a, scale_b, bias, *captures
    result: Array = _run("scaled_matmul", _plan_scaled, options, *operands)
    return result


def _place_scales(
    factor: Matrix, side: int, operands: tuple[Any, ...]
) -> Matrix | _gemm.Scales:
    """Block scales, or a matrix that multiplies the complete sums."""
    source = 2 + side
    scales = _tensors.read(f"scale_{'ab'[side]}", source, operands[source])
    if scales.dtype is not _dtypes.F32:
        raise TypeError(f"{scales.name} has type {scales.dtype}, but must be float32")
    if math.prod(scales.shape) == 1:
        return Matrix(scales, (), ())

    def orient(across: int, along_k: int) -> tuple[int, int]:
        return (along_k, across) if side else (across, along_k)

    shapes = {orient(factor.shape[side], 1): "for each " + ("row", "column")[side]}
    if scales.shape in shapes:
        return Matrix.of(scales)
    for across in (1, _SCALE_BLOCK):
        rows, columns = block = orient(across, _SCALE_BLOCK)
        shape = -(-factor.shape[0] // rows), -(-factor.shape[1] // columns)
        if scales.shape == shape:
            return _gemm.Scales(Matrix.of(scales), block)
        shapes.setdefault(shape, f"for blocks of {rows}x{columns}")
    choices = ", or ".join(f"{shape} {meaning}" for shape, meaning in shapes.items())
    raise ValueError(
        f"{scales.name} has shape {scales.shape}, but {factor.tensor.name} of shape "
        f"{factor.shape} needs a single scale, or {choices}"
    )


def _plan_scaled(options: tuple[Any, ...], operands: tuple[Any, ...]) -> _Planned:
    out_dtype, *others, is_fast = options
    a, b = _read("a", 0, operands, "MK"), _read("b", 1, operands, "KN")
    # Or else a B that lacks its transposition would be blamed on its scales.
    check_depth(a.shape, b.shape)
    if a.tensor.dtype.bits != 8:
        raise TypeError(f"a has type {a.tensor.dtype}, but must be fp8, int8 or uint8")
    dtype = _dtypes.parse("out_dtype", "bfloat16" if out_dtype is None else out_dtype)
    if not dtype.is_float:
        raise TypeError(f"out_dtype cannot be {dtype} for a scaled product")

    scales = _place_scales(a, 0, operands), _place_scales(b, 1, operands)
    scale_a, scale_b = (x if isinstance(x, _gemm.Scales) else None for x in scales)
    clauses = _gemm.Clauses(scale_a, scale_b, is_fast and a.tensor.dtype.is_float)
    product = Product(operands, a, b, clauses=clauses)
    (y,) = product.sums
    for each in scales:
        if isinstance(each, Matrix):
            y = y * product.add_input(each)
    if operands[4] is not None:
        y = y + product.add_input(_read_bias(4, operands, b.shape[1]))
    return _finish(product, y, _plan_scaled, (dtype.name, *others, is_fast), 5)


def quantized_linear(
    x: Array,
    packed: PackedWeight,
    bias: Array | None = None,
    *,
    out_dtype: object = None,
    schedule: str | None = None,
    epilogue: Epilogue | None = None,
) -> Array:
    """Computes `epilogue(x @ weight.T + bias)`, with weights from `pack_weight`.

    Each weight is rounded to the type of `x`, and the sums are float32.

    Args:
        x: Of shape (..., K), and of the type of the weights' scales.
        bias: Of shape (N,).
        out_dtype: By default that of `x`.
        schedule: Fields of a schedule, such as "stages = 4".
        epilogue: A function of one element, which is traced into the kernel.
    """
    if not isinstance(packed, PackedWeight):
        kind = type(packed).__name__
        raise TypeError(f"packed must be what pack_weight returns, not {kind}")
    nodes, captures = (None, ()) if epilogue is None else _trace.record(epilogue)
    fields = packed.levels, packed.in_features, packed.layout
    options = out_dtype, schedule, nodes, *fields
    operands = x, packed.words, packed.scales, packed.zero_points, bias, *captures
    result: Array = _run("quantized_linear", _plan_quantized, options, *operands)
    return result


def _plan_quantized(options: tuple[Any, ...], operands: tuple[Any, ...]) -> _Planned:
    levels, depth, layout = options[-3:]
    x = Matrix.of(_tensors.read("x", 0, operands[0]))
    packing = _packing.describe(operands[1:4], 1, levels, depth, layout)
    columns = packing.words.shape[1]
    if x.tensor.dtype is not packing.scales.tensor.dtype:
        raise TypeError(
            f"x has type {x.tensor.dtype}, but must have that of packed.scales, "
            f"which is {packing.scales.tensor.dtype}"
        )
    # What the prologue gives.
    weight = replace(packing.scales.tensor, name="packed", shape=(columns, depth))
    product = Product(
        operands,
        x,
        Matrix(weight, (depth, columns), (1, depth)),
        clauses=_gemm.Clauses(packing=packing),
    )
    (y,) = product.sums
    if operands[4] is not None:
        y = y + product.add_input(_read_bias(4, operands, columns))
    return _finish(product, y, _plan_quantized, options, 5)


def grouped_matmul(
    a: Array,
    b: Array,
    offsets: Array,
    *,
    bias: Array | None = None,
    out_dtype: object = None,
    schedule: str | None = None,
    epilogue: Epilogue | None = None,
) -> Array:
    """Multiplies rows `offsets[g - 1]` up to `offsets[g]` of `a` by `b[g]`.

    As with `torch._grouped_mm`, rows after the last offset are not written.

    Args:
        a: Of shape (M, K).
        b: Of shape (G, K, N).
        offsets: Of shape (G,) and int32. Only the GPU reads them. Each is clamped
            between the one before it and M.
        bias: Of shape (G, N).
        out_dtype: By default what `matmul` would give.
        schedule: Fields of a schedule, such as "block = [128, 192, 64]".
        epilogue: A function of one element, which is traced into the kernel. An
            array that it captures broadcasts to (M, N), or to (G, M, N).
    """
    nodes, captures = (None, ()) if epilogue is None else _trace.record(epilogue)
    options = out_dtype, schedule, nodes
    operands = a, b, offsets, bias, *captures
    result: Array = _run("grouped_matmul", _plan_grouped, options, *operands)
    return result


def _plan_grouped(options: tuple[Any, ...], operands: tuple[Any, ...]) -> _Planned:
    a, b = _read("a", 0, operands, "MK"), _read("b", 1, operands, "GKN")
    offsets = _read("offsets", 2, operands, "G")
    groups, _, columns = b.shape
    if offsets.tensor.dtype is not _dtypes.I32:
        raise TypeError(f"offsets has type {offsets.tensor.dtype}, but must be int32")
    if offsets.shape != (groups,):
        raise ValueError(
            f"offsets has shape {offsets.shape}, but must have {(groups,)}: the end "
            "of the rows for each matrix of b"
        )
    product = Product(operands, a, b, clauses=_gemm.Clauses(offsets=offsets))
    (y,) = product.sums
    if operands[3] is not None:
        bias = _read_bias(3, operands, groups, columns)
        y = y + product.add_input(bias.unsqueeze(-2))
    return _finish(product, y, _plan_grouped, options, 4)
