"""Functions that the user writes in MLIR."""

import functools
from collections.abc import Callable
from typing import Any, Literal

from tilegemm import _dtypes, _native, _runtime, _tensors, _torch_hook
from tilegemm._dtypes import DType
from tilegemm._errors import DeviceError
from tilegemm._frameworks import get_compact_strides
from tilegemm._runtime import Source, View

Level = Literal["problem", "tile", "pipeline", "thread", "nvvm", "llvm"]

_CURRENT_GPU = -1


def _encode_scalar(name: str, value: object, dtype: DType) -> bytes:
    number = _tensors.to_number(value)
    if number is None or (isinstance(number, float) and not dtype.is_float):
        expected = "a number" if dtype.is_float else "an integer"
        raise TypeError(f"{name} must be {expected}, not {type(value).__name__}")
    if dtype is _dtypes.BOOL:
        return bytes([number != 0])
    try:
        if dtype.is_float:
            return _dtypes.encode_float(float(number), dtype)
        # MLIR's integers have no sign.
        return int(number).to_bytes(dtype.size, "little", signed=number < 0)
    except OverflowError:
        raise ValueError(f"{name} does not fit {dtype.mlir}: {number}") from None


def _plan(
    options: tuple[Source, tuple[bytes, ...]], operands: tuple[Any, ...]
) -> _native.Plan | Callable[..., Any]:
    source, _ = options
    tensors = {
        index: _tensors.read(f"argument {index}", index, operand)
        for index, operand in enumerate(operands)
        if type(operand) is not bytes
    }
    if not tensors:
        raise TypeError("a function needs a tensor argument to tell its device")
    first, *_ = arrays = list(tensors.values())
    _tensors.check_together(arrays)
    program = source.get_program(_runtime.get_device(first.gpu))

    views, written = [], []
    for index, (code, _is_scalar, is_written) in enumerate(program.arguments):
        name, tensor = f"argument {index}", tensors.get(index)
        if tensor is None:
            views.append(View(name, index, code))
            continue
        expected = _dtypes.BY_DLPACK[code].mlir
        if tensor.dtype.mlir != expected:
            raise TypeError(f"{name} has type {tensor.dtype}, but must be {expected}")
        if is_written:
            tensor.check_writable()
            written.append(index)
        views.append(View(name, index, code, tensor.shape, tensor.strides))
    retry = functools.partial(_native.dispatch, _plan, options)
    if copy := _runtime.copy_backwards(arrays, retry):
        return copy

    program, results, workspace_bytes = _runtime.query(
        _runtime.Call(source, tuple(views), arrays, operands)
    )
    returned = range(len(operands), len(operands) + len(results))
    for index, (code, shape) in zip(returned, results, strict=True):
        views.append(View("", index, code, shape, get_compact_strides(shape)))
    return _runtime.make_plan(
        program,
        views,
        like=(first, operands[first.source]),
        new_arrays=[(shape, _dtypes.BY_DLPACK[code]) for code, shape in results],
        workspace_bytes=workspace_bytes,
        written=written,
        returned=None if len(results) == 1 else returned,
    )


class Program:
    """What `tilegemm.compile` returns."""

    __module__ = "tilegemm"

    def __init__(self, source: Source, device: _native.Device | None) -> None:
        self._source = source
        self._device = device
        self._scalars = [
            _dtypes.BY_DLPACK[code] if is_scalar else None
            for code, is_scalar, _ in self._program.arguments
        ]

    @property
    def _program(self) -> _native.Program:
        return self._source.get_program(self._device)

    def __call__(self, *arguments: Any) -> Any:
        """Takes arrays and numbers. Returns None, an array, or a tuple of arrays."""
        if len(arguments) != len(self._scalars):
            raise TypeError(
                f"the function takes {len(self._scalars)} arguments, "
                f"but got {len(arguments)}"
            )
        operands, scalars = list(arguments), []
        for index, dtype in enumerate(self._scalars):
            if dtype:
                name = f"argument {index}"
                operands[index] = _encode_scalar(name, arguments[index], dtype)
                scalars.append(operands[index])
            elif type(arguments[index]) is bytes:
                raise TypeError(f"argument {index} must be an array, not bytes")
        # Sizes may depend on any scalar, so each value has its own plan.
        options = self._source, tuple(scalars)
        return _torch_hook.dispatch_without_op(_plan, options, *operands)

    @property
    def ptx(self) -> str:
        """The kernels as PTX."""
        return self._program.text("ptx").decode()

    def ir(self, level: Level) -> str:
        """The function at that level; for "llvm", its kernels as LLVM IR."""
        if not isinstance(level, str):
            raise TypeError(f"level must be a str, not {type(level).__name__}")
        return self._program.text(level).decode()


@functools.cache
def _find_default_device() -> _native.Device:
    try:
        return _runtime.get_device(_native.Device.open_gpu(_CURRENT_GPU).ordinal)
    except DeviceError:
        return _runtime.get_device(None)


def compile(
    mlir_text: str | bytes,
    target: str | None = None,
    *,
    function: str | None = None,
    schedule: str | None = None,
    tf32: bool = False,
    fast_accumulation: bool = False,
) -> Program:
    """Compiles a function of a module, which is MLIR text or bytecode.

    Args:
        target: Such as "sm_90a". By default the module's `tile.target`, or else
            what suits the GPU; the simulator counts as sm_90a.
        function: Its name, if the module has several.
        schedule: Fields of a schedule, such as "stages = 3".
        tf32: Lets f32 products round their operands to tf32.
        fast_accumulation: Lets fp8 products keep their sums in the tensor cores.
    """
    if not isinstance(mlir_text, str | bytes):
        kind = type(mlir_text).__name__
        raise TypeError(f"mlir_text must be a str or bytes, not {kind}")
    text = mlir_text.encode() if isinstance(mlir_text, str) else mlir_text
    options = _runtime.format_options(
        target=target,
        function=function,
        schedule=schedule,
        tf32="true" if tf32 else None,
        **{"fast-accumulation": "true" if fast_accumulation else None},
    )
    device = None if target else _find_default_device()
    return Program(Source(text, options), device)
