"""Scenarios for a process whose CUDA driver is mock_driver.c.

A small stand-in for CuPy supplies arrays that claim to be on a GPU.
"""

import ctypes
import sys
import types
from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest
from support import MATMUL, programs, resident_bytes

import tilegemm

_CUDA = 2
_current = types.SimpleNamespace(gpu=0, streams=[0, 0])
_get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Device:
    def __init__(self, ordinal: int) -> None:
        self.id = ordinal

    def __enter__(self) -> None:
        self._outer, _current.gpu = _current.gpu, self.id

    def __exit__(self, *_: object) -> None:
        _current.gpu = self._outer


class Array:
    def __init__(self, shape: Sequence[int], dtype: str = "float16") -> None:
        self.host, self.device = np.empty(shape, dtype), Device(_current.gpu)

    def __dlpack__(self, *, stream: int) -> object:
        capsule = self.host.__dlpack__()
        # A DLTensor starts with a pointer and the two numbers of its device.
        words = (ctypes.c_int32 * 4).from_address(_get_pointer(capsule, b"dltensor"))
        words[2], words[3] = _CUDA, self.device.id
        return capsule


_cupy: Any = types.ModuleType("cupy")
_cupy.ndarray = _cupy.empty = Array
_cupy.cuda = types.SimpleNamespace(
    Device=Device,
    get_current_stream=lambda: types.SimpleNamespace(
        ptr=_current.streams[_current.gpu]
    ),
)
sys.modules["cupy"] = _cupy


def read(name: str) -> int:
    return ctypes.c_int.in_dll(ctypes.CDLL("libcuda.so.1"), f"mock{name}").value


def follows_devices_and_streams() -> None:
    for gpu, stream in [(0, 0), (1, 0x100), (0, 0x200), (1, 0x300)]:
        with Device(gpu):
            a, b = Array((8, 64)), Array((64, 64))
        _current.streams[gpu] = stream
        c = tilegemm.matmul(a, b)
        assert (type(c), c.device.id, c.host.shape) == (Array, gpu, (8, 64))
        assert (read("LastGpu"), read("LastStream")) == (gpu, stream)
    assert (read("Launches"), read("Modules"), read("OpenContexts")) == (4, 2, 0)
    with pytest.raises(ValueError, match="b is on GPU 0, but a is on GPU 1"):
        tilegemm.matmul(a, Array((64, 64)))


def one_call_warms_up_every_m() -> None:
    for k, n in [(64, 128), (41, 9)]:
        b, weight, bias = Array((k, n)), Array((n, k)), Array((n,))
        for m in range(1, 4097):
            a, residual = Array((m, k)), Array((m, n))
            with programs() as needed:
                tilegemm.matmul(a, b)
                tilegemm.linear(a, weight, bias, activation="relu", residual=residual)
            assert len(needed) == (2 if m == 1 else 0), (m, k, n)


def tensor_maps_are_encoded_once() -> None:
    a, b, out = Array((8, 64)), Array((64, 64)), Array((8, 64))
    tilegemm.matmul(a, b, out=out, schedule="store = tma")
    # Two of the three may share a place in the runtime's table.
    assert 3 <= read("TensorMaps") <= 6
    a.host = a.host[:4]
    out.host = out.host[:4]
    before = read("TensorMaps")
    tilegemm.matmul(a, b, out=out, schedule="store = tma")
    assert read("TensorMaps") >= before + 2


def calls_leak_nothing() -> None:
    a, b = Array((8, 41)), Array((41, 64))

    def measure(calls: int) -> tuple[int, int]:
        for _ in range(calls):
            tilegemm.matmul(a, b, alpha=0.5)
        return resident_bytes(), sys.getrefcount(a.host) + sys.getrefcount(a)

    before, after = measure(1000), measure(100_000)
    assert after[0] - before[0] < 256 << 10
    assert after[1] == before[1]


def count_threads(m: int) -> int:
    tilegemm.matmul(Array((m, 64)), Array((64, 64)))
    return read("LastThreads")


def runs_the_default_kernel() -> None:
    assert count_threads(64) == 256


def runs_the_tuned_kernel() -> None:
    assert [count_threads(m) for m in (63, 64, 65)] == [256, 384, 256]


def tuning_takes_effect() -> None:
    runs_the_default_kernel()
    launches = read("Launches")
    a, b = Array((64, 64)), Array((64, 64))
    (tuned,) = tilegemm.tune(a, b, progress=True)
    assert read("Launches") == launches + 1
    assert tuned.product == "a=f16:k b=f16:n out=f16:n epilogue=truncf"
    assert tuned.sizes == (1, 64, 64, 64)
    assert (tuned.microseconds, tuned.default_microseconds) == (4, 10)
    runs_the_tuned_kernel()


def tunes_each_call_of_a_function() -> None:
    program = tilegemm.compile(MATMUL)
    weight, bias = Array((32, 41)), Array((32,))

    def model(x: Array, *, scale: float) -> None:
        for _ in range(2):
            y = tilegemm.linear(x, weight, bias, epilogue=lambda y: y * scale)
        program(y, Array((32, 16)))
        tilegemm.matmul(Array((3, 1, 32)), Array((3, 32, 8)))
        tilegemm.matmul(y, Array((32, 8)), schedule="stages = 3")

    found = tilegemm.tune(model, Array((5, 41)), scale=0.5, seconds=0.001)
    sizes = [(1, 5, 32, 41), (1, 5, 16, 32), (3, 1, 8, 32)]
    assert [each.sizes for each in found] == sizes
    assert "in=f16:broadcast" in found[0].product
