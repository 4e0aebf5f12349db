"""Bad input raises an exception that names the argument."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from support import integers

import tilegemm

# Untyped, since these calls are wrong on purpose.
matmul: Any = tilegemm.matmul
linear: Any = tilegemm.linear

A, B, SQUARE = integers(8, 16), integers(16, 24), integers(16, 16)
A8, B8 = A.astype(np.int8), B.astype(np.int8)
OUT = integers(8, 24)
DEEP = integers(2, 1, 2, 1, 8, 8), integers(1, 2, 1, 2, 8, 8)
DEEP_OUT = integers(2, 2, 2, 2, 8, 8)

TYPE_ERRORS: dict[str, Callable[[], object]] = {
    "a must be an array": lambda: matmul([[1.0]], B),
    "b must be an array": lambda: matmul(A, None),
    "out must be an array": lambda: matmul(A, B, out=3),
    "a cannot be read": lambda: matmul(A.astype(object), B),
    "b cannot be read": lambda: matmul(A, B.astype(">f2")),
    "masked array": lambda: matmul(np.ma.masked_less(A, 0), B),
    "a has the unsupported type complex64": lambda: matmul(A.astype("c8"), B),
    "a has type int64, which cannot": lambda: matmul(A.astype("i8"), B.astype("i8")),
    "b has type float32, but a has float16": lambda: matmul(A, B.astype("f4")),
    "out_dtype must be one of": lambda: matmul(A, B, out_dtype=[]),
    "out_dtype cannot be int32": lambda: matmul(A, B, out_dtype=np.int32),
    "out has type float16, but out_dtype": (
        lambda: matmul(A, B, out=OUT, out_dtype="float32")
    ),
    "alpha must be a number": lambda: matmul(A, B, alpha="2"),
    "beta must be a number": lambda: matmul(A, B, beta=OUT),
    "alpha, a float, needs an out_dtype": lambda: matmul(A8, B8, alpha=0.5),
    "tanh needs an out_dtype": lambda: matmul(A8, B8, epilogue=np.tanh),
    "schedule must be a str": lambda: matmul(A, B, schedule={"stages": 2}),
    "epilogue must be a function": lambda: matmul(A, B, epilogue="relu"),
    "epilogue must return": lambda: matmul(A, B, epilogue=lambda y: None),
    "epilogue cannot branch": lambda: matmul(A, B, epilogue=lambda y: max(y, 0)),
    "epilogue cannot use the function sum": lambda: matmul(A, B, epilogue=np.sum),
    "epilogue can compute with": lambda: matmul(A, B, epilogue=lambda y: y + "1"),
    "only on comparisons": lambda: matmul(A8, B8, epilogue=lambda y: y & 15),
    "bias must be an array": lambda: linear(A, B.T, 1.0),
}

VALUE_ERRORS: dict[str, Callable[[], object]] = {
    "a and b cannot be multiplied": lambda: matmul(A, A),
    "b must have a dimension": lambda: matmul(A, integers()),
    "batch dimensions of a and b": (
        lambda: matmul(integers(2, 8, 16), integers(3, 16, 8))
    ),
    "out has shape (8, 16)": lambda: matmul(A, B, out=A.copy()),
    "out is written, but cannot be changed": (
        lambda: matmul(A, B, out=np.broadcast_to(OUT, OUT.shape))
    ),
    "out is written, but has a negative": lambda: matmul(A, B, out=OUT[::-1]),
    "out is written, but overlaps a": lambda: matmul(A, SQUARE, out=A),
    "out is written, but overlaps b": (
        lambda: matmul(DEEP[0], DEEP_OUT[1:, :, 1:], out=DEEP_OUT)
    ),
    "out must be given": lambda: matmul(A, B, beta=1),
    "alpha is out of range": lambda: matmul(A, B, alpha=10**400),
    "schedule has a null": lambda: matmul(A, B, schedule="stages = 2\0"),
    "too many for the simulator": (
        lambda: matmul(*[np.empty((2048, 2048), np.float16)] * 2)
    ),
    "epilogue's operand 0 has shape (8, 16)": (
        lambda: matmul(A, B, epilogue=lambda y: y + A)
    ),
    "x and weight cannot be multiplied": lambda: linear(A, B),
    "weight has shape (16,)": lambda: linear(A, A[0]),
    "bias has shape (16,)": lambda: linear(A, B.T, A[0]),
    "residual has shape (8, 16)": lambda: linear(A, B.T, residual=A),
    "activation must be one of": lambda: linear(A, B.T, activation=["relu"]),
    "swiglu needs an even": lambda: linear(A, A[:3], activation="swiglu"),
}


@pytest.mark.parametrize("message", TYPE_ERRORS)
def test_type_error(message: str) -> None:
    with pytest.raises(TypeError, match=re.escape(message)):
        TYPE_ERRORS[message]()


@pytest.mark.parametrize("message", VALUE_ERRORS)
def test_value_error(message: str) -> None:
    with pytest.raises(ValueError, match=re.escape(message)):
        VALUE_ERRORS[message]()


def test_value_from_another_epilogue() -> None:
    seen = []

    def keep(y: tilegemm.Value) -> tilegemm.Value:
        seen.append(y)
        return y + seen[0]

    matmul(A, B, epilogue=keep)
    with pytest.raises(ValueError, match="from another call"):
        matmul(A, B, epilogue=keep)
