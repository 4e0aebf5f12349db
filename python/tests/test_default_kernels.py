"""The kernels that the package's own epilogues get, for every M."""

import subprocess

import numpy as np
import pytest

import tilegemm
from tilegemm import _runtime
from tilegemm._tuning import _GEMM_RUN


def zeros(*shape, dtype=np.float16):
    return np.zeros(shape, dtype)


def scaled(n, k):
    rows, columns = zeros(2, 1, dtype=np.float32), zeros(1, n, dtype=np.float32)
    a, b = zeros(2, k, dtype=np.int8), zeros(n, k, dtype=np.int8).T
    tilegemm.matmul(a, b, out_dtype=np.float16, epilogue=lambda y: y * rows * columns)


def residual(n, k):
    tilegemm.linear(zeros(2, k), zeros(n, k), zeros(n), residual=zeros(2, n))


def gelu(n, k):
    tilegemm.linear(zeros(2, k), zeros(n, k), zeros(n), activation="gelu")


class InterceptedError(Exception):
    pass


def intercept(call):
    raise InterceptedError(call.source.text)


@pytest.mark.parametrize(
    ("layer", "n", "k"),
    [(scaled, 14336, 4096), (residual, 1024, 4096), (gelu, 3584, 896)],
)
def test_no_variant_spills(layer, n, k, monkeypatch, tmp_path):
    monkeypatch.setattr(_runtime, "query", intercept)
    with pytest.raises(InterceptedError) as call:
        layer(n, k)
    flags = ["--target=sm_90a", "--emit=cubin", "--explain", "-o", tmp_path / "cubin"]
    run = subprocess.run(
        [_GEMM_RUN.with_name("gemm-compile"), *flags],
        input=call.value.args[0],
        capture_output=True,
        check=True,
    )
    assert run.stdout.count(b" 0 bytes spilled") > 3
    assert run.stderr == b""
