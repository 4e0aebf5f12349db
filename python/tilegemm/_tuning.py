"""Tuning the products that a function launches.

The function runs once, and its calls are noted. gemm-run then tunes each in a
process of its own, so no candidate comes near the caller's arrays or context.
"""

import logging
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tilegemm import _dtypes, _native, _runtime, _tensors
from tilegemm._errors import TuningError
from tilegemm._ops import matmul
from tilegemm._runtime import Call, Source, View

_ALIGNMENT = 256
_MAX_SECONDS = 86400
_log = logging.getLogger("tilegemm")
# Now, since the library's path may be relative to a folder that is left later.
_GEMM_RUN = (
    Path(os.fsdecode(_native.get_library_path())).resolve().parents[1] / "bin/gemm-run"
)


@dataclass(frozen=True)
class Tuned:
    """What `tilegemm.tune` found for one product."""

    __module__ = "tilegemm"

    #: Its types, layouts and fused ops.
    product: str
    #: The batch, M, N and K.
    sizes: tuple[int, ...]
    schedule: str
    microseconds: float
    default_microseconds: float
    #: The schedules that were timed, the default among them.
    candidates: int


@dataclass(frozen=True)
class _Job:
    """A call, without its arrays."""

    source: Source
    gpu: int | None
    flags: tuple[str, ...]


def _format_input(call: Call, view: View) -> str:
    """An argument, as gemm-run's --input takes it."""
    tensor = next((each for each in call.tensors if each.source == view.source), None)
    if tensor is None:
        # Only an integer can decide a size; gemm-run draws the other scalars.
        operand = call.operands[view.source]
        dtype = _dtypes.BY_DLPACK[view.dtype]
        if type(operand) is not bytes or dtype.is_float:
            return ""
        number = int.from_bytes(operand, "little", signed=True)
        return str(bool(number)).lower() if dtype is _dtypes.BOOL else str(number)
    offset = (tensor.address + view.byte_offset) % _ALIGNMENT // tensor.dtype.size
    if not view.shape:
        return f"offset={offset}"
    strides = "x".join(str(max(stride, 0)) for stride in view.strides)
    return f"{'x'.join(map(str, view.shape))},strides={strides},offset={offset}"


@contextmanager
def _observe() -> Iterator[dict[object, _Job]]:
    jobs: dict[object, _Job] = {}

    def note(call: Call) -> None:
        inputs = [f"input={_format_input(call, view)}" for view in call.views]
        flags = tuple(f"--{each}" for each in (*call.source.options, *inputs))
        job = _Job(call.source, call.tensors[0].gpu, flags)
        # Calls that differ only in strides and offsets share their entries.
        sizes = tuple(flag.partition(",strides=")[0] for flag in flags)
        jobs.setdefault((job.source, job.gpu, sizes), job)

    _runtime.observers.append(note)
    # A call that has a plan would pass unseen.
    _native.forget_plans()
    try:
        yield jobs
    finally:
        _runtime.observers.remove(note)


def _select_gpu(ordinal: int) -> dict[str, str]:
    """An environment in which that GPU is the only one."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    name = visible.split(",")[ordinal].strip() if visible else str(ordinal)
    return {**os.environ, "CUDA_VISIBLE_DEVICES": name}


def _run_tuner(job: _Job, gpu: int, seconds: float, progress: bool) -> str:
    """Returns the tuner's lines."""
    command = [str(_GEMM_RUN), "-", "--device=cuda", "--tune", *job.flags]
    command += [f"--tune-seconds={seconds}", f"--progress={int(progress)}"]
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as lines:
        source.write(job.source.text)
        source.seek(0)
        with subprocess.Popen(
            command,
            stdin=source,
            stdout=lines,
            stderr=subprocess.PIPE,
            env=_select_gpu(gpu),
        ) as tuner:
            assert tuner.stderr
            # The bar ends with a carriage return, and any error follows that.
            text = b""
            try:
                while chunk := os.read(tuner.stderr.fileno(), 4096):
                    bar, end, text = (text + chunk).rpartition(b"\r")
                    if progress and end:
                        print(bar.decode(errors="replace"), end="\r", file=sys.stderr)
            except BaseException:
                tuner.terminate()
                raise
        if tuner.returncode:
            message = text.decode(errors="replace").strip()
            raise TuningError(
                message.removeprefix("gemm-run: error: ")
                or f"the tuner ended with status {tuner.returncode}"
            )
        lines.seek(0)
        return lines.read().decode(errors="replace")


def _parse(lines: str) -> Iterator[Tuned]:
    for line in lines.splitlines():
        topic, _, rest = line.partition(": ")
        if topic in ("note", "rejected"):
            _log.warning("%s", line)
        elif topic == "tuned":
            fields = dict(field.split("=", 1) for field in shlex.split(rest))
            yield Tuned(
                fields["product"],
                tuple(map(int, fields["sizes"].split("x"))),
                fields["schedule"],
                float(fields["time_us"]),
                float(fields["default_us"]),
                int(fields["candidates"]),
            )


def tune(
    function: Callable[..., object] | Any,
    /,
    *args: Any,
    seconds: float = 8,
    progress: bool | None = None,
    **kwargs: Any,
) -> list[Tuned]:
    """Calls `function(*args, **kwargs)` once, and tunes each product that it launches.

    The fastest schedules go into the database of the GPU's model, and later calls
    with the same types, layouts and sizes use them. `tune(a, b)` is short for
    `tune(matmul, a, b)`.

    Args:
        seconds: The time for each different product.
        progress: Whether to draw a bar on stderr; by default, if that is a terminal.
    """
    budget = _tensors.to_number(seconds)
    if budget is None:
        raise TypeError(f"seconds must be a number, not {type(seconds).__name__}")
    if not 0 < budget <= _MAX_SECONDS:
        raise ValueError(f"seconds must be above 0, and at most {_MAX_SECONDS}")
    if progress is None:
        progress = bool(sys.stderr and sys.stderr.isatty())
    if not callable(function):
        function, args = matmul, (function, *args)
    with _observe() as jobs:
        function(*args, **kwargs)

    found: list[Tuned] = []
    for job in jobs.values():
        if job.gpu is None:
            raise ValueError("tune needs arrays on a GPU; the simulator has no speed")
        if "--batch-invariant=true" in job.flags:
            raise ValueError("batch-invariant products take no tuned schedules")
        if any(flag.startswith("--schedule=") for flag in job.flags):
            _log.warning("a call has schedule fields of its own, and is not tuned")
            continue
        _runtime.get_device(job.gpu).synchronize()
        try:
            found += _parse(_run_tuner(job, job.gpu, budget, bool(progress)))
        finally:
            job.source.forget_programs()
            _native.forget_plans()
    return found
