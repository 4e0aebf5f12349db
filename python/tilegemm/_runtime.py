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


_is_batch_invariant = False


def is_batch_invariant() -> bool:
    return _is_batch_invariant


def set_batch_invariant(enabled: bool) -> bool:
    """Gives each row of every later product the same bits whatever M is.

    It holds for all threads, and returns what held before.
    """
    global _is_batch_invariant
    if not isinstance(enabled, bool):
        raise TypeError(f"enabled must be a bool, not {type(enabled).__name__}")
    before, _is_batch_invariant = _is_batch_invariant, enabled
    if before != enabled:
        _native.forget_plans()
    return before


class Source:
    """A function's text, and its program for each device that has needed one."""

    def __init__(self, text: bytes, options: tuple[str, ...]) -> None:
        self.text = text
        self._options = options
        self._programs: dict[object, _native.Program] = {}
        self._lock = threading.Lock()

    @property
    def options(self) -> tuple[str, ...]:
        return self._options + ("batch-invariant=true",) * _is_batch_invariant

    def get_program(self, device: _native.Device | None) -> _native.Program:
        key = device, self.options
        with self._lock:
            if key not in self._programs:
                self._programs[key] = self._compile(*key)
            return self._programs[key]

    def forget_programs(self) -> None:
        with self._lock:
            self._programs.clear()

    def _compile(
        self, device: _native.Device | None, options: Sequence[str]
    ) -> _native.Program:
        start = time.perf_counter()
        program = _native.Program(self.text, device, options)
        _log.info(
            "%s a function in %.1f ms",
            "loaded" if program.was_cached else "compiled",
            1e3 * (time.perf_counter() - start),
        )
        if warnings := program.text("warnings"):
            _log.warning("%s", warnings.decode(errors="replace").rstrip())
        return program


class Call(NamedTuple):
    """What a plan is being made for."""

    source: Source
    views: Sequence[View]
    tensors: Sequence[Tensor]
    operands: tuple[Any, ...]


# Each is told of every call that is planned.
observers: list[Callable[[Call], None]] = []


def query(
    call: Call,
) -> tuple[_native.Program, list[tuple[tuple[int, int], list[int]]], int]:
    """The program, its results' types and shapes, and the bytes of its workspace."""
    device = get_device(call.tensors[0].gpu)
    program = call.source.get_program(device)
    results, workspace_bytes = program.query(device, call.views, call.operands)
    for observer in observers:
        observer(call)
    return program, results, workspace_bytes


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
