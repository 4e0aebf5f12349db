"""matmul on the simulator, against NumPy."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pytest
from support import assert_same, exact, integers, programs

import tilegemm


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((13, 40), (40, 24)),
        ((13, 41), (41, 9)),
        ((40,), (40,)),
        ((40,), (40, 24)),
        ((13, 40), (40,)),
        ((2, 13, 40), (40,)),
        ((40,), (3, 40, 24)),
        ((2, 3, 5, 40), (40, 24)),
        ((13, 40), (3, 40, 24)),
        ((3, 1, 40), (3, 40, 24)),
        ((2, 3, 13, 40), (2, 3, 40, 24)),
        ((2, 1, 13, 40), (3, 40, 24)),
        ((2, 1, 2, 1, 2, 5, 8), (1, 2, 1, 2, 2, 8, 8)),
        ((5, 1), (1, 7)),
        ((0, 40), (40, 24)),
        ((13, 0), (0, 24)),
        ((13, 40), (40, 0)),
        ((0, 13, 40), (0, 40, 24)),
    ],
    ids=str,
)
def test_shapes(a: tuple[int, ...], b: tuple[int, ...]) -> None:
    x, y = integers(*a), integers(*b)
    result = tilegemm.matmul(x, y)
    assert_same(result, np.asarray(exact(x, y)), np.float16)
    assert result.flags.c_contiguous


LAYOUTS: dict[str, Callable[[int, int], Any]] = {
    "transposed": lambda m, n: integers(n, m).T,
    "window": lambda m, n: integers(m + 2, n + 16)[1:-1, 8:-8],
    "misaligned": lambda m, n: integers(m * n + 1)[1:].reshape(m, n),
    "stepped": lambda m, n: integers(2 * m, 3 * n)[::2, ::3],
    "reversed": lambda m, n: integers(m, n)[::-1],
    "repeated row": lambda m, n: np.broadcast_to(integers(n), (m, n)),
    "repeated element": lambda m, n: np.broadcast_to(np.float16(2), (m, n)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_strides_of_factors(layout: str) -> None:
    a, b = LAYOUTS[layout](16, 40), LAYOUTS[layout](40, 24)
    assert_same(tilegemm.matmul(a, b), exact(a, b), np.float16)


@pytest.mark.parametrize("layout", ["transposed", "window", "misaligned", "stepped"])
def test_strides_of_out(layout: str) -> None:
    a, b, out = integers(16, 40), integers(40, 24), LAYOUTS[layout](16, 24)
    whole, old = out.base.copy(), out.copy()
    assert tilegemm.matmul(a, b, out=out, alpha=2, beta=-1) is out
    assert_same(out, 2 * exact(a, b) - old, np.float16)
    out[...] = old
    np.testing.assert_array_equal(out.base, whole)


def test_a_plan_is_not_reused_at_another_alignment() -> None:
    memory, b = integers(16 * 40 + 8), integers(40, 24)
    for start in (0, 1, 8):
        a = memory[start : start + 16 * 40].reshape(16, 40)
        assert_same(tilegemm.matmul(a, b), exact(a, b), np.float16)


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [
        ("bfloat16", "bfloat16", "bfloat16"),
        ("float32", "float32", "float32"),
        ("float64", "float64", "float64"),
        ("float8_e4m3fn", "float8_e5m2", "bfloat16"),
        ("int8", "int8", "int32"),
        ("uint8", "int8", "int32"),
    ],
)
def test_types(a: str, b: str, result: str) -> None:
    pytest.importorskip("ml_dtypes")
    x, y = integers(13, 48, dtype=a), integers(48, 24, dtype=b)
    assert_same(tilegemm.matmul(x, y), exact(x, y), np.dtype(result))


@pytest.mark.parametrize("dtype", [np.float32, np.dtype("float64"), "float32"])
def test_out_dtype(dtype: Any) -> None:
    a, b = integers(13, 40) * 100, integers(40, 24) * 100
    assert_same(tilegemm.matmul(a, b, out_dtype=dtype), exact(a, b), dtype)


def test_integers_stay_exact() -> None:
    a, b = integers(13, 48, dtype=np.int8), integers(48, 24, dtype=np.int8)
    out = np.full((13, 24), 2**28 + 1, np.int32)
    tilegemm.matmul(a, b, out=out, alpha=-3, beta=2)
    assert_same(out, -3 * exact(a, b) + 2 * (2**28 + 1), np.int32)


def test_zero_beta_never_reads_out() -> None:
    a, b = integers(13, 40), integers(40, 24)
    out = np.full((13, 24), np.nan, np.float16)
    assert_same(tilegemm.matmul(a, b, out=out, beta=0.0), exact(a, b), np.float16)


def test_scalars_change_without_compiling() -> None:
    a, b = integers(13, 40), integers(40, 24)
    tilegemm.matmul(a, b, alpha=2)
    alphas: list[Any] = [0.5, 0.25, -3, np.float32(4)]
    with programs() as needed:
        for alpha in alphas:
            result = tilegemm.matmul(a, b, alpha=alpha)
            assert_same(result, alpha * exact(a, b), np.float16)
    assert needed == []


def test_schedule() -> None:
    a, b = integers(13, 40), integers(40, 24)
    result = tilegemm.matmul(a, b, schedule="mma = mma_sync, stages = 2")
    assert_same(result, exact(a, b), np.float16)
    with pytest.raises(tilegemm.CompileError, match="illegal schedule"):
        tilegemm.matmul(a, b, schedule="block = [256, 256, 64], stages = 8")


def test_threads_share_one_compilation() -> None:
    inputs, b = [integers(m, 56) for m in range(1, 9)], integers(56, 8)
    with programs() as needed, ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda a: tilegemm.matmul(a, b), inputs))
    assert len(needed) == 1
    for a, result in zip(inputs, results, strict=True):
        assert_same(result, exact(a, b), np.float16)
