"""Data and measurements for the tests."""

import logging
import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

MATMUL = """
func.func @product(%a: tensor<?x32xf16>, %b: tensor<32x16xf16>) -> tensor<?x16xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : tensor<?x32xf16>
  %empty = tensor.empty(%m) : tensor<?x16xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x16xf32>)
      -> tensor<?x16xf32>
  %c = linalg.matmul ins(%a, %b : tensor<?x32xf16>, tensor<32x16xf16>)
      outs(%init : tensor<?x16xf32>) -> tensor<?x16xf32>
  return %c : tensor<?x16xf32>
}
"""

_random = np.random.default_rng(0)


def integers(*shape: int, dtype: Any = np.float16) -> Any:
    """Small enough that every type holds them, and their sums are exact."""
    return _random.integers(-3, 4, shape).astype(dtype)


def exact(a: Any, b: Any) -> Any:
    return a.astype(np.float64) @ b.astype(np.float64)


def assert_same(actual: Any, expected: Any, dtype: Any) -> None:
    assert (actual.shape, actual.dtype) == (expected.shape, dtype)
    np.testing.assert_array_equal(
        actual.astype(np.float64), expected.astype(dtype).astype(np.float64)
    )


@contextmanager
def programs() -> Iterator[list[str]]:
    """Gathers "compiled" or "loaded" for each program that the block needs."""
    events: list[str] = []
    with mock.patch.object(
        logging.getLogger("tilegemm"), "info", lambda _, how, *__: events.append(how)
    ):
        yield events


def resident_bytes() -> int:
    pages = Path("/proc/self/statm").read_text().split()[1]
    return int(pages) * resource.getpagesize()


def run_python(code: str, **environment: str) -> subprocess.CompletedProcess[str]:
    """Runs `code` in a new process, which can import this folder's modules."""
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    return subprocess.run(
        [sys.executable, "-c", code],
        env={**os.environ, "PYTHONPATH": path, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
