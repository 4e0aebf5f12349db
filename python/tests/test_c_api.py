"""The misuses of the C API that the package never commits."""

import ctypes

import pytest
from support import MATMUL

from tilegemm import _native

INVALID_ARGUMENT = 1
SOURCE = MATMUL.encode(), ctypes.c_size_t(len(MATMUL))

# A library's handle also finds the symbols of those that it needs.
api = ctypes.CDLL(_native.__file__)
api.tilegemmGetLastError.restype = ctypes.c_char_p
api.tilegemmGetArgumentInfo.restype = ctypes.c_void_p
api.tilegemmGetEntry.restype = ctypes.c_void_p


@pytest.mark.parametrize("option", [b"speed=max", b"target", b"tf32=yes"])
def test_bad_option(option: bytes) -> None:
    options, program = (ctypes.c_char_p * 2)(option, None), ctypes.c_void_p(1)
    status = api.tilegemmCompile(*SOURCE, None, options, ctypes.byref(program))
    assert (status, program.value) == (INVALID_ARGUMENT, None)
    assert option.split(b"=")[0] in api.tilegemmGetLastError()


def test_null_pointers() -> None:
    place = ctypes.byref(ctypes.c_void_p())
    statuses = [
        api.tilegemmOpenSimulator(None),
        api.tilegemmCompile(*SOURCE, None, None, None),
        api.tilegemmCompile(None, SOURCE[1], None, None, place),
        api.tilegemmGetText(None, b"ptx", place),
    ]
    assert statuses == [INVALID_ARGUMENT] * 4
    assert api.tilegemmGetEntry(None) is None


def test_signature() -> None:
    program = ctypes.c_void_p()
    assert api.tilegemmCompile(*SOURCE, None, None, ctypes.byref(program)) == 0
    assert api.tilegemmGetNumArguments(program) == 2
    assert api.tilegemmGetNumResults(program) == 1
    present = [bool(api.tilegemmGetArgumentInfo(program, i)) for i in range(-1, 3)]
    assert present == [False, True, True, False]
    api.tilegemmDestroyProgram(program)
