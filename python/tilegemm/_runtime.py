"""Devices, programs, and the plans that join them to a framework's arrays."""

import functools
import logging
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tilegemm import _dtypes, _native
from tilegemm._dtypes import DType
from tilegemm._tensors import Tensor

_WORKSPACE_ALIGNMENT = 256
_log = logging.getLogger("tilegemm")


class View(NamedTuple):
    """An argument of a program, as a part of an operand or of a new array."""

    name: str
    source: int
    dtype: tuple[int, int]
    shape: Sequence[int] = ()
    strides: Sequence[int] = ()
    byte_offset: int = 0


_devices: dict[int | None, _native.Device] = {}


def get_device(gpu: int | None) -> _native.Device:
    """That GPU, or for None the simulator."""
    if gpu not in _devices:
        kind = _native.Device
        device = kind.open_simulator() if gpu is None else kind.open_gpu(gpu)
        _devices.setdefault(gpu, device)
    return _devices[gpu]


def format_options(**options: object) -> tuple[str, ...]:
    for name, value in options.items():
        if value is not None and not isinstance(value, str):
            raise TypeError(f"{name} must be a str, not {type(value).__name__}")
        if value and "\0" in value:
            raise ValueError(f"{name} has a null character")
    return tuple(f"{name}={value}" for name, value in options.items() if value)


class Source:
    """A function's text, and its program for each device that has needed one."""

    def __init__(self, text: bytes, options: Sequence[str]) -> None:
        self._text = text
        self._options = options
        self._programs: dict[_native.Device | None, _native.Program] = {}
        self._lock = threading.Lock()

    def get_program(self, device: _native.Device | None) -> _native.Program:
        with self._lock:
            if device not in self._programs:
                self._programs[device] = self._compile(device)
            return self._programs[device]

    def _compile(self, device: _native.Device | None) -> _native.Program:
        start = time.perf_counter()
        program = _native.Program(self._text, device, self._options)
        _log.info(
            "%s a function in %.1f ms",
            "loaded" if program.was_cached else "compiled",
            1e3 * (time.perf_counter() - start),
        )
        if warnings := program.text("warnings"):
            _log.warning("%s", warnings.decode(errors="replace").rstrip())
        return program


def make_plan(
    program: _native.Program,
    views: Sequence[View],
    *,
    like: tuple[Tensor, Any],
    new_arrays: Sequence[tuple[Sequence[int], DType]],
    workspace_bytes: int,
    written: Sequence[int],
    returned: int | Sequence[int] | None,
) -> _native.Plan:
    """`new_arrays` follow the operands as sources, and are made as `like` is.

    The call returns the source `returned`, or a tuple of them. With None, that is
    the only new array, and no Python runs after the launch.
    """
    tensor, array = like
    framework, device = tensor.framework, get_device(tensor.gpu)
    if workspace_bytes:
        room = workspace_bytes + _WORKSPACE_ALIGNMENT - 1
        new_arrays = [*new_arrays, ((room,), _dtypes.U8)]
    waits = framework.needs_wait and tensor.gpu is not None

    def finish(sources: list[Any]) -> Any:
        if waits:
            device.synchronize()
        for source in written:
            framework.note_written(sources[source])
        if returned is None:
            return sources[-len(new_arrays)]
        if isinstance(returned, int):
            return sources[returned]
        return tuple(sources[source] for source in returned) or None

    return _native.Plan(
        program,
        device,
        views,
        [framework.make_allocator(array, *new) for new in new_arrays],
        workspace_bytes,
        functools.partial(framework.get_stream, tensor.gpu or 0),
        finish if waits or written or returned is not None else None,
    )


def copy_backwards(
    tensors: Sequence[Tensor], retry: Callable[..., Any]
) -> Callable[..., Any] | None:
    """Where strides are negative, a function that retries the call on copies."""
    sources = {tensor.source for tensor in tensors if tensor.is_backwards}
    if not sources:
        return None
    return lambda *operands: retry(
        *(each.copy() if i in sources else each for i, each in enumerate(operands))
    )
