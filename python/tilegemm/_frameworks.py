"""What differs among the array frameworks: exporting, allocating and streams.

None of them is imported before the user has passed one of its arrays.
"""

import functools
import importlib
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tilegemm import _dtypes, _native
from tilegemm._dtypes import DType

# A DLPack capsule, and the type code that its elements have if it cannot say so.
Export = tuple[object, int | None]

_DLPACK_VERSION = (1, 1)
_NO_SYNCHRONISATION = -1


def get_compact_strides(shape: Sequence[int]) -> tuple[int, ...]:
    strides, step = [], 1
    for size in reversed(shape):
        strides.append(step)
        step *= max(size, 1)
    return tuple(reversed(strides))


class Framework:
    module_name: str
    array_type: str
    is_mutable = True
    # Whether the framework has no stream that our kernels could join.
    needs_wait = False

    @functools.cached_property
    def module(self) -> Any:
        return importlib.import_module(self.module_name)

    def owns(self, kind: type) -> bool:
        # Not `self.module`, whose lock torch.compile cannot trace.
        module = sys.modules.get(self.module_name)
        return module is not None and issubclass(kind, getattr(module, self.array_type))

    def export(self, array: Any) -> Export:
        raise NotImplementedError

    def make_allocator(
        self, like: Any, shape: Sequence[int], dtype: DType
    ) -> Callable[[], Any]:
        """A function that returns a new, compact array on the device of `like`."""
        raise NotImplementedError

    def convert(self, array: Any, dtype: DType) -> Any:
        return array.astype(_get_numpy_dtype(dtype))

    def concatenate(self, arrays: Sequence[Any], dim: int) -> Any:
        return self.module.concatenate(arrays, dim)

    def get_stream(self, ordinal: int) -> int:
        return 0

    def note_written(self, array: Any) -> None:
        pass


def _get_numpy_dtype(dtype: DType) -> Any:
    if dtype not in (_dtypes.BF16, _dtypes.E4M3, _dtypes.E5M2):
        return dtype.name
    try:
        return getattr(importlib.import_module("ml_dtypes"), dtype.name)
    except ImportError:
        raise TypeError(f"out_dtype {dtype} needs the package ml_dtypes") from None


class _NumPy(Framework):
    module_name, array_type = "numpy", "ndarray"

    def export(self, array: Any) -> Export:
        if hasattr(array, "mask"):
            raise TypeError("it is a masked array")
        # NumPy exports only its own types.
        dtype = None if array.dtype.isbuiltin != 2 else _dtypes.parse("it", array.dtype)
        if dtype:
            array = array.view(f"u{dtype.size}")
        return array.__dlpack__(max_version=_DLPACK_VERSION), dtype and dtype.code

    def make_allocator(
        self, like: Any, shape: Sequence[int], dtype: DType
    ) -> Callable[[], Any]:
        return functools.partial(self.module.empty, shape, _get_numpy_dtype(dtype))


class _Torch(Framework):
    module_name, array_type = "torch", "Tensor"

    def is_plain(self, kind: type) -> bool:
        """Whether such a tensor is just its memory, unlike a DTensor or a fake one."""
        return kind in (self.module.Tensor, self.module.nn.Parameter)

    def export(self, array: Any) -> Export:
        if not self.is_plain(type(array)):
            raise TypeError(f"it is a {type(array).__name__}, not a plain tensor")
        return self.module.utils.dlpack.to_dlpack(array), None

    def make_allocator(
        self, like: Any, shape: Sequence[int], dtype: DType
    ) -> Callable[[], Any]:
        # Unlike what DLPack's allocator returns, this tensor owns its storage, so
        # that record_stream and resize_ work on it.
        prototype = like.new_empty(0, dtype=getattr(self.module, dtype.name))
        sizes = tuple(shape)
        try:
            # Inductor's way past the dispatcher, for the current device only.
            get_device = self.module._C._cuda_getDevice
            empty = self.module._C._dynamo.guards._empty_strided_cuda
        except AttributeError:
            empty = None
        if not (empty and prototype.is_cuda):
            return functools.partial(prototype.new_empty, sizes)
        ordinal = prototype.device.index
        layout = sizes, get_compact_strides(sizes), prototype.dtype
        return lambda: (
            empty(*layout) if get_device() == ordinal else prototype.new_empty(sizes)
        )

    def convert(self, array: Any, dtype: DType) -> Any:
        return array.to(getattr(self.module, dtype.name), copy=True)

    def get_stream(self, ordinal: int) -> int:
        return int(self.module.cuda.current_stream(ordinal).cuda_stream)

    def note_written(self, array: Any) -> None:
        self.module.autograd.graph.increment_version(array)


class _CuPy(Framework):
    module_name, array_type = "cupy", "ndarray"

    def export(self, array: Any) -> Export:
        with array.device:
            return array.__dlpack__(stream=_NO_SYNCHRONISATION), None

    def make_allocator(
        self, like: Any, shape: Sequence[int], dtype: DType
    ) -> Callable[[], Any]:
        ordinal, element = like.device.id, _get_numpy_dtype(dtype)

        def allocate() -> Any:
            with self.module.cuda.Device(ordinal):
                return self.module.empty(tuple(shape), element)

        return allocate

    def get_stream(self, ordinal: int) -> int:
        with self.module.cuda.Device(ordinal):
            return int(self.module.cuda.get_current_stream().ptr)


class _Jax(Framework):
    module_name, array_type = "jax", "Array"
    is_mutable = False
    needs_wait = True

    def export(self, array: Any) -> Export:
        return array.block_until_ready().__dlpack__(), None

    def make_allocator(
        self, like: Any, shape: Sequence[int], dtype: DType
    ) -> Callable[[], Any]:
        element = _get_numpy_dtype(dtype)
        # JAX would make a narrower array instead, with only a warning.
        if self.module.dtypes.canonicalize_dtype(element).itemsize != dtype.size:
            raise TypeError(f"a result of type {dtype} needs jax_enable_x64")
        (device,) = like.devices()
        zeros = self.module.numpy.zeros
        return functools.partial(zeros, tuple(shape), element, device=device)

    def concatenate(self, arrays: Sequence[Any], dim: int) -> Any:
        return self.module.numpy.concatenate(arrays, dim)


TORCH = _Torch()
_ALL = (TORCH, _NumPy(), _CuPy(), _Jax())


def find(kind: type) -> Framework | None:
    return next((framework for framework in _ALL if framework.owns(kind)), None)


def _get_reader(kind: type) -> tuple[Any, Any, Any]:
    framework = find(kind)
    if framework is None:
        raise TypeError(f"{kind.__name__} is no array")
    if framework is not TORCH:
        return None, framework.export, None
    exchange = getattr(kind, "__dlpack_c_exchange_api__", None)
    return (
        exchange if TORCH.is_plain(kind) else None,
        TORCH.export,
        TORCH.module.is_grad_enabled,
    )


_native.set_importer(_get_reader)
