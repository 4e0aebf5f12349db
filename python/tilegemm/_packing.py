"""Integer weights in the layout that `tile.unpack` reads."""

import functools
import numbers
import operator
from dataclasses import dataclass, replace
from typing import Any

from tilegemm import _dtypes, _gemm, _tensors
from tilegemm._matrices import Matrix
from tilegemm._tensors import Tensor

LAYOUT = 1

# Levels are shuffled within so many words.
_CHUNK_WORDS = 4
_WORD_BITS = 32
_GROUP_MULTIPLE = 32
# A power of two above any K, so that all tiles are known to lie in one group.
_WHOLE_ROW = 1 << 29
_LEVELS = {"int4": "si4", "uint4": "ui4", "int8": "si8", "uint8": "ui8"}


@dataclass(frozen=True, eq=False)
class PackedWeight:
    """What `pack_weight` returns.

    To store one, save `vars(packed)`; `PackedWeight(**fields)` restores it.
    """

    __module__ = "tilegemm"

    #: Of int32, with a row for each of N.
    words: Any
    #: Both of shape (groups, N).
    scales: Any
    zero_points: Any | None
    #: "int4", "uint4", "int8" or "uint8".
    levels: str
    #: K.
    in_features: int
    #: The version of the layout.
    layout: int

    def to(self, device: object) -> "PackedWeight":
        """The same weights on another device of PyTorch."""
        if not hasattr(self.words, "to"):
            kind = type(self.words).__name__
            raise TypeError(f"to() moves tensors of PyTorch, but words is a {kind}")
        if type(device).__name__ == "dtype":
            raise TypeError("to() takes a device; for another type, pack again")
        moved = {
            name: array.to(device=device)
            for name in ("words", "scales", "zero_points")
            if (array := getattr(self, name)) is not None
        }
        return replace(self, **moved)


def _count_words(depth: int, bits: int) -> int:
    return -(-depth * bits // (_WORD_BITS * _CHUNK_WORDS)) * _CHUNK_WORDS


def _check_group_size(given: object, depth: int) -> int:
    if not isinstance(given, numbers.Integral) or isinstance(given, bool):
        raise TypeError(f"group_size must be an int, not {type(given).__name__}")
    size = int(given)
    if size != depth and (size <= 0 or size % _GROUP_MULTIPLE or depth % size):
        raise ValueError(
            f"group_size is {size}, but must be K, which is {depth}, or a multiple "
            f"of {_GROUP_MULTIPLE} that divides it"
        )
    return size


def _derive_group_size(scales: Tensor, groups: int, depth: int) -> int:
    if groups == 0 or depth % groups:
        raise ValueError(
            f"{scales.name} has shape {scales.shape}, but {groups} groups do not "
            f"divide K, which is {depth}"
        )
    return _check_group_size(depth // groups, depth)


def _check_scale_type(scales: Tensor) -> None:
    if scales.dtype not in (_dtypes.F16, _dtypes.BF16):
        raise TypeError(
            f"{scales.name} has type {scales.dtype}, but must have that of the "
            "activations: float16 or bfloat16"
        )


def _check_levels(weight: Any, tensor: Tensor, bits: object) -> str:
    """Returns the name of their type."""
    if type(bits) is not int or bits not in (4, 8):
        raise ValueError(f"bits must be 4 or 8, not {bits!r}")
    if tensor.dtype not in (_dtypes.I8, _dtypes.U8):
        raise TypeError(f"weight has type {tensor.dtype}, but must be int8 or uint8")
    if len(tensor.shape) != 2 or 0 in tensor.shape:
        raise ValueError(f"weight has shape {tensor.shape}, but must be (N, K)")
    name = f"{'u' * tensor.dtype.is_unsigned}int{bits}"
    least = 0 if tensor.dtype.is_unsigned else -(1 << bits - 1)
    most = least + (1 << bits) - 1
    for level in (int(weight.min()), int(weight.max())):
        if not least <= level <= most:
            raise ValueError(
                f"weight has the level {level}, but those of {name} lie between "
                f"{least} and {most}"
            )
    return name


def _pack_words(weight: Any, tensor: Tensor, bits: int) -> Any:
    framework, (rows, depth) = tensor.framework, tensor.shape
    count, pairs = _count_words(depth, bits), _WORD_BITS // bits // 2
    if missing := count * 2 * pairs - depth:
        weight = framework.concatenate([weight, *[weight[:, :1] * 0] * missing], 1)
    chunks = weight.reshape(rows, count // _CHUNK_WORDS, pairs, _CHUNK_WORDS, 2)
    excess = 0 if tensor.dtype.is_unsigned else 1 << bits - 1
    fields = (
        framework.convert(chunks[:, :, pair, :, half], _dtypes.I32) + excess
        << 16 * half + bits * pair
        for pair in range(pairs)
        for half in range(2)
    )
    return _compact(functools.reduce(operator.or_, fields), rows, count)


def _compact(array: Any, rows: int, columns: int) -> Any:
    return array.reshape(-1).reshape(rows, columns)


def pack_weight(
    weight: Any,
    scales: Any,
    zero_points: Any | None = None,
    *,
    bits: int = 4,
    group_size: int | None = None,
) -> PackedWeight:
    """Packs integer levels, which stand for `(weight - zero_points) * scales`.

    Args:
        weight: Of shape (N, K), a level in each int8 or uint8.
        scales: Of shape (N, K / group_size), or (N,) for one group in a row. Their
            type is that of the activations: float16 or bfloat16.
        zero_points: Of the same shape. They are converted to the same type.
        bits: 4 or 8.
        group_size: K, or a multiple of 32 that divides K. By default, what the
            shape of `scales` implies.
    """
    levels = _tensors.read("weight", 0, weight)
    steps = _tensors.read("scales", 1, scales)
    others = [steps]
    if zero_points is not None:
        others.append(_tensors.read("zero_points", 2, zero_points))
    _tensors.check_together([levels, *others])
    name = _check_levels(weight, levels, bits)
    _check_scale_type(steps)

    rows, depth = levels.shape
    if group_size is None:
        groups = steps.shape[1] if len(steps.shape) == 2 else 1
        if steps.shape[:1] == (rows,):
            _derive_group_size(steps, groups, depth)
    else:
        groups = depth // _check_group_size(group_size, depth)
    for tensor in others:
        if tensor.shape != (rows, groups) and (groups, tensor.shape) != (1, (rows,)):
            columns = "K / group_size" if tensor is steps and not group_size else groups
            raise ValueError(
                f"{tensor.name} has shape {tensor.shape}, but must have "
                f"({rows}, {columns})"
            )

    def arrange(array: Any) -> Any:
        converted = levels.framework.convert(array, steps.dtype)
        return _compact(converted.reshape(rows, groups).T, groups, rows)

    return PackedWeight(
        _pack_words(weight, levels, bits),
        arrange(scales),
        None if zero_points is None else arrange(zero_points),
        name,
        depth,
        LAYOUT,
    )


def describe(
    arrays: tuple[Any, ...], first_source: int, levels: str, depth: int, layout: int
) -> _gemm.Packing:
    """Checks the fields of a `PackedWeight`, which may come from a file."""
    if layout != LAYOUT:
        raise ValueError(
            f"the weights were packed for layout {layout!r}, but this release reads "
            f"layout {LAYOUT}; pack them again with pack_weight"
        )
    if levels not in _LEVELS:
        names = ", ".join(map(repr, _LEVELS))
        raise ValueError(f"packed.levels must be one of {names}, not {levels!r}")
    if type(depth) is not int or not 0 < depth <= _WHOLE_ROW:
        raise ValueError(f"packed.in_features cannot be {depth!r}")
    words, scales, *zero_points = (
        _tensors.read(f"packed.{name}", first_source + index, arrays[index])
        for index, name in enumerate(("words", "scales", "zero_points"))
        if index < 2 or arrays[index] is not None
    )
    count = _count_words(depth, int(levels[-1]))
    if words.dtype is not _dtypes.I32 or words.shape[1:] != (count,):
        raise ValueError(
            f"packed.words is {words.dtype} of shape {words.shape}, but {depth} "
            f"levels of {levels} need int32 of shape (N, {count})"
        )
    _check_scale_type(scales)
    if scales.shape[1:] != words.shape[:1]:
        raise ValueError(
            f"packed.scales has shape {scales.shape}, but must have "
            f"(K / group_size, {words.shape[0]})"
        )
    size = _derive_group_size(scales, scales.shape[0], depth)
    for each in zero_points:
        if (each.shape, each.dtype) != (scales.shape, scales.dtype):
            raise ValueError(
                f"packed.zero_points is {each.dtype} of shape {each.shape}, but must "
                f"be {scales.dtype} of shape {scales.shape}"
            )
    return _gemm.Packing(
        Matrix.of(words).transpose(),
        _LEVELS[levels],
        Matrix.of(scales),
        Matrix.of(zero_points[0]) if zero_points else None,
        _WHOLE_ROW if size == depth else size,
    )
