"""linear, and epilogues that are traced."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from support import assert_same, exact, integers, programs

import tilegemm

Function = Callable[[Any], Any]
erf = np.vectorize(math.erf)


def silu(y: Any) -> Any:
    return y / (1 + np.exp(-y))


ACTIVATIONS: dict[Any, Function] = {
    None: lambda y: y,
    "relu": lambda y: np.maximum(y, 0),
    "gelu": lambda y: y / 2 * (1 + erf(y / math.sqrt(2))),
    "gelu_tanh": lambda y: (
        y / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y**3)))
    ),
    "silu": silu,
    "swiglu": lambda y: silu(y[..., :24]) * y[..., 24:],
}


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_linear_rounds_once(activation: Any) -> None:
    x, weight, bias = integers(2, 7, 40) / 8, integers(48, 40), integers(48) / 4
    expected = ACTIVATIONS[activation](exact(x, weight.T) + bias)
    residual = integers(*expected.shape)
    result = tilegemm.linear(x, weight, bias, activation=activation, residual=residual)
    assert result.dtype == np.float16
    np.testing.assert_allclose(result, expected + residual, rtol=2**-11, atol=1e-5)


@pytest.mark.parametrize("activation", ["gelu", "gelu_tanh"])
def test_gelu_of_every_half(activation: Any) -> None:
    x = np.arange(1 << 16, dtype=np.uint16).view(np.float16).reshape(-1, 64)
    zeros = np.zeros((len(x), 8), np.float16)
    form = "none" if activation == "gelu" else "tanh"
    result = tilegemm.matmul(zeros, zeros[:64].T, epilogue=lambda y: (y + x).gelu(form))
    with np.errstate(invalid="ignore"):
        expected = ACTIVATIONS[activation](x.astype(np.float64))
    # Half a unit in the last place, and f32's own error in 1 + erf.
    np.testing.assert_allclose(result, expected, rtol=2**-11, atol=2**-21)
    assert (result == expected.astype(np.float16))[x > -3].mean() > 0.995


def test_swiglu_with_odd_halves() -> None:
    x, weight, bias = integers(41) / 8, integers(10, 41), integers(10)
    y = exact(x, weight.T) + bias
    result = tilegemm.linear(x, weight, bias, activation="swiglu")
    np.testing.assert_allclose(result, silu(y[:5]) * y[5:], rtol=2**-11, atol=1e-5)


def test_epilogue_follows_the_residual() -> None:
    x, weight, residual = integers(7, 40), integers(24, 40), integers(24)
    result = tilegemm.linear(
        x, weight, activation="relu", residual=residual, epilogue=lambda y: -y
    )
    assert_same(result, -(np.maximum(exact(x, weight.T), 0) + residual), np.float16)


ROWS = integers(13, 1, dtype=np.float32)
COLUMNS = integers(24, dtype=np.int32)
BATCHES = integers(2, 1, 1)
MASK = integers(13, 24) > 0

# Each runs on an array too.
EPILOGUES: dict[str, Function] = {
    "arithmetic": lambda y: (2 - y) * y / 4 + 1 / (abs(y) + 1) - y**2,
    "captures": lambda y: ROWS * y + COLUMNS - BATCHES + np.array(2.0),
    "softcap": lambda y: 30 * np.tanh(y / 30),
    "functions": lambda y: np.log(np.sqrt(np.exp(y / 16) + 1)) + np.sin(y) * np.cos(y),
    "powers": lambda y: (abs(y) + 1) ** 0.3 + 2 ** (y / 16),
    "mask": lambda y: np.where(MASK, y, -math.inf),
    "conditions": lambda y: np.where((y > 0) & ~(y >= 3) & MASK | (y == -1), y, 7),
    "reflected comparison": lambda y: y * np.less(ROWS, y),
    "clip": lambda y: np.clip(y, -2, 3),
    "identity": lambda y: y,
}


@pytest.mark.parametrize("name", EPILOGUES)
def test_epilogue(name: str) -> None:
    a, b, epilogue = integers(2, 13, 40), integers(40, 24), EPILOGUES[name]
    result = tilegemm.matmul(a, b, out_dtype=np.float32, epilogue=epilogue)
    np.testing.assert_allclose(result, epilogue(exact(a, b)), rtol=1e-5, atol=1e-5)


def test_intermediate_values_are_not_rounded() -> None:
    a, b = integers(13, 40), integers(40, 24)
    result = tilegemm.matmul(a, b, epilogue=lambda y: (y + 100_000) - 100_000)
    assert_same(result, exact(a, b), np.float16)


def test_captures_change_without_compiling() -> None:
    a, b = integers(13, 40), integers(40, 24)

    def check(scale: float, shift: Any) -> None:
        result = tilegemm.matmul(a, b, epilogue=lambda y: y * scale + shift)
        assert_same(result, exact(a, b) * scale + shift, np.float16)

    check(2, integers(24))
    with programs() as needed:
        check(0.5, integers(24))
    assert needed == []


def test_dequantising_integers() -> None:
    a, b = integers(13, 48, dtype=np.int8), integers(48, 24, dtype=np.int8)
    result = tilegemm.matmul(a, b, out_dtype="float16", epilogue=lambda y: y * ROWS / 2)
    assert_same(result, exact(a, b) * ROWS / 2, np.float16)


def test_integer_epilogue() -> None:
    a, b = integers(13, 48, dtype=np.int8), integers(48, 24, dtype=np.int8)
    result = tilegemm.matmul(
        a, b, out_dtype="int8", epilogue=lambda y: (-y + COLUMNS).relu().clamp(max=9)
    )
    assert_same(result, np.clip(COLUMNS - exact(a, b), 0, 9), np.int8)
