from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

_Options = TypeVar("_Options")
# DLPack's code, and the bits.
_TypeCode: TypeAlias = tuple[int, int]
# Name, source, type, shape, strides and byte offset.
_View: TypeAlias = tuple[str, int, _TypeCode, Sequence[int], Sequence[int], int]

class Device:
    @staticmethod
    def open_simulator() -> Device: ...
    @staticmethod
    def open_gpu(ordinal: int, /) -> Device: ...
    @property
    def ordinal(self) -> int: ...
    def synchronize(self) -> None: ...

class Program:
    def __init__(
        self, source: bytes, device: Device | None, options: Sequence[str]
    ) -> None: ...
    @property
    def was_cached(self) -> bool: ...
    @property
    def arguments(self) -> list[tuple[_TypeCode, bool, bool]]:
        """Each one's type, whether it is a scalar, and whether it is written."""
    def text(self, name: str, /) -> bytes: ...
    def query(
        self, device: Device, arguments: Sequence[_View], operands: tuple[Any, ...], /
    ) -> tuple[list[tuple[_TypeCode, list[int]]], int]:
        """The results' types and shapes, and the bytes of the workspace."""

class Plan:
    def __init__(
        self,
        program: Program,
        device: Device,
        views: Sequence[_View],
        allocators: Sequence[Callable[[], Any]],
        workspace_bytes: int,
        get_stream: Callable[[], int],
        finish: Callable[[list[Any]], Any] | None,
    ) -> None: ...

def forget_plans() -> None: ...
def get_library_path() -> bytes:
    """Of libtilegemm.so, as it was loaded."""

def set_importer(importer: Callable[[type], tuple[Any, Any, Any]], /) -> None: ...
def describe(
    tensor: object, /
) -> tuple[_TypeCode, list[int], list[int], tuple[int, int], int, int]:
    """Type, shape, strides, DLPack's device, address and flags."""

def dispatch(
    planner: Callable[[_Options, tuple[Any, ...]], Plan | Callable[..., Any]],
    options: _Options,
    /,
    *operands: object,
) -> Any:
    """Runs the plan for operands like these, and asks `planner` if there is none.

    If the planner gives a function instead, that is called with the operands.
    """
