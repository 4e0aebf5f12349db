"""Reading and checking the arrays of a call."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tilegemm import _dtypes, _frameworks, _native
from tilegemm._dtypes import DType
from tilegemm._frameworks import Framework

_READ_ONLY, _NEEDS_GRADIENT, _NEGATED = 1, 2, 4
NO_GRADIENT = (
    "requires a gradient, which this call would not record; "
    "detach it, or use torch.no_grad()"
)
_HOST_DEVICE_TYPES, _GPU_DEVICE_TYPES = (1, 3), (2, 13)


@dataclass(frozen=True)
class Tensor:
    name: str
    # Its place among the call's operands.
    source: int
    framework: Framework
    # The ordinal of its GPU; None on the host.
    gpu: int | None
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    address: int = 0
    flags: int = 0

    @property
    def is_backwards(self) -> bool:
        pairs = zip(self.shape, self.strides, strict=True)
        return any(size > 1 and stride < 0 for size, stride in pairs)

    def check_writable(self) -> None:
        if self.flags & _READ_ONLY or not self.framework.is_mutable:
            raise ValueError(f"{self.name} is written, but cannot be changed")
        if self.is_backwards:
            raise ValueError(f"{self.name} is written, but has a negative stride")


def to_number(value: object) -> int | float | None:
    """As Python's own, which the native module tells from tensors by exact type."""
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None


def read(name: str, source: int, array: Any) -> Tensor:
    framework = _frameworks.find(type(array))
    if framework is None:
        raise TypeError(
            f"{name} must be an array of PyTorch, CuPy, JAX or NumPy, "
            f"not {type(array).__name__}"
        )
    try:
        code, shape, strides, (kind, ordinal), address, flags = _native.describe(array)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise TypeError(f"{name} cannot be read through DLPack: {reason}") from error
    if code not in _dtypes.BY_DLPACK:
        raise TypeError(f"{name} has the unsupported type {array.dtype}")
    if kind not in _HOST_DEVICE_TYPES + _GPU_DEVICE_TYPES:
        raise ValueError(f"{name} is neither on the CPU nor on an NVIDIA GPU")
    if flags & _NEEDS_GRADIENT:
        raise ValueError(f"{name} {NO_GRADIENT}")
    if flags & _NEGATED:
        raise ValueError(f"{name} is negated lazily; call resolve_neg() on it")
    return Tensor(
        name,
        source,
        framework,
        ordinal if kind in _GPU_DEVICE_TYPES else None,
        _dtypes.BY_DLPACK[code],
        tuple(shape),
        tuple(strides),
        address,
        flags,
    )


def check_together(tensors: Sequence[Tensor]) -> None:
    def locate(tensor: Tensor) -> str:
        return "the CPU" if tensor.gpu is None else f"GPU {tensor.gpu}"

    first = tensors[0]
    for tensor in tensors[1:]:
        if tensor.framework is not first.framework:
            raise TypeError(
                f"{tensor.name} is from {tensor.framework.module_name}, "
                f"but {first.name} is from {first.framework.module_name}"
            )
        if tensor.gpu != first.gpu:
            raise ValueError(
                f"{tensor.name} is on {locate(tensor)}, "
                f"but {first.name} is on {locate(first)}"
            )
