"""A row's bits, whatever rows are beside it."""

import importlib

import ml_dtypes
import numpy as np
import pytest

import tilegemm

ROWS = (1, 7, 33, 130)


@pytest.fixture
def invariant():
    before = tilegemm.set_batch_invariant(True)
    yield
    tilegemm.set_batch_invariant(before)


def normal(*shape, dtype):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def count_results(function, x, rows=ROWS):
    """How many different results the last row has, in batches that end with it."""
    return len({function(x[-m:])[-1].tobytes() for m in rows})


def test_only_the_option_makes_rows_agree():
    x, weight = normal(130, 4096, dtype=np.float16), normal(256, 4096, dtype=np.float16)

    def product(rows):
        return tilegemm.matmul(rows, weight.T, out_dtype=np.float32)

    # With enough rows to fill the GPU, K is no longer shared.
    x = np.concatenate([x] * 12)
    rows = (1, len(x))
    assert count_results(product, x, rows) == 2
    assert tilegemm.set_batch_invariant(True) is False
    try:
        assert count_results(product, x, rows) == 1
    finally:
        assert tilegemm.set_batch_invariant(False) is True
    assert count_results(product, x, rows) == 2


@pytest.mark.usefixtures("invariant")
@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, np.float32, np.float64])
def test_types(dtype):
    x, weight = normal(130, 1040, dtype=dtype), normal(48, 1040, dtype=dtype)
    wide = np.float64 if dtype is np.float64 else np.float32

    def product(rows):
        return tilegemm.matmul(rows, weight.T, out_dtype=wide)

    assert count_results(product, x) == 1


@pytest.mark.usefixtures("invariant")
@pytest.mark.parametrize("target", ["sm_80", "sm_89", "sm_90a"])
def test_compilations_for_different_sizes_agree(target):
    dtype = ml_dtypes.float8_e4m3fn
    x, b = normal(130, 1040, dtype=dtype), normal(1040, 48, dtype=dtype)

    def product(rows):
        a_type, b_type = (
            f"memref<{len(rows)}x1040xf8E4M3FN>",
            "memref<1040x48xf8E4M3FN>",
        )
        c_type = f"memref<{len(rows)}x48xf32>"
        c = np.zeros((len(rows), 48), np.float32)
        tilegemm.compile(
            f"""func.func @f(%a: {a_type}, %b: {b_type}, %c: {c_type}) {{
              linalg.matmul ins(%a, %b : {a_type}, {b_type}) outs(%c : {c_type})
              return
            }}""",
            target,
        )(rows, b, c)
        return c

    assert count_results(product, x) == 1


@pytest.mark.usefixtures("invariant")
def test_sharing_k_is_refused():
    x = normal(8, 512, dtype=np.float16)
    with pytest.raises(tilegemm.CompileError, match="cannot share K, as split does"):
        tilegemm.matmul(x, x.T, schedule="split = 2")
    with pytest.raises(TypeError, match="enabled must be a bool, not str"):
        tilegemm.set_batch_invariant("no")


@pytest.mark.gpu
@pytest.mark.usefixtures("invariant")
@pytest.mark.parametrize("name", ["bfloat16", "float16", "float8_e4m3fn", "float32"])
def test_tensor_cores_agree_across_tiles(name):
    torch = importlib.import_module("torch")
    x, weight = torch.randn(2, 4096, 4096, device="cuda").to(getattr(torch, name))

    def product(rows):
        return tilegemm.matmul(rows, weight.T, out_dtype=torch.float32)

    whole = product(x)
    for m in (1, 5, 8, 16, 33, 64, 100, 128, 300, 1000, 2048):
        assert product(x[-m:]).equal(whole[-m:]), m
