"""Host arrays of PyTorch and JAX."""

from typing import Any

import numpy as np
import pytest
from support import exact, integers, run_python

import tilegemm

A, B = integers(13, 48, dtype=np.float32), integers(48, 24, dtype=np.float32)
TYPES = [("float16",) * 2, ("bfloat16",) * 2, ("float8_e4m3fn", "bfloat16")]


@pytest.fixture
def torch() -> Any:
    return pytest.importorskip("torch")


@pytest.fixture
def jax() -> Any:
    return pytest.importorskip("jax")


@pytest.mark.parametrize(("factor", "result"), TYPES)
def test_torch(torch: Any, factor: str, result: str) -> None:
    a, b = (torch.from_numpy(x).to(getattr(torch, factor)) for x in (A, B))
    c = tilegemm.matmul(a[1:], b)
    assert (type(c), c.dtype) == (torch.Tensor, getattr(torch, result))
    np.testing.assert_array_equal(c.float().numpy(), exact(A[1:], B))


def test_torch_functions_in_an_epilogue(torch: Any) -> None:
    a, b, functional = torch.from_numpy(A), torch.from_numpy(B), torch.nn.functional
    scale, mask = torch.rand(24), torch.rand(13, 1) > 0.5

    def epilogue(y: Any) -> Any:
        y = scale * functional.gelu(y, approximate="tanh") - functional.relu(-y)
        y = torch.where(mask, torch.sigmoid(y), scale / (1 + y.abs()))
        return scale.where(scale < y, scale - torch.clamp(y, max=0.5))

    torch.testing.assert_close(
        tilegemm.matmul(a, b, epilogue=epilogue), epilogue(a @ b)
    )


def test_torch_notices_that_out_changed(torch: Any) -> None:
    out = torch.zeros(13, 24)
    loss = (torch.ones(24, requires_grad=True) * out).sum()
    tilegemm.matmul(torch.from_numpy(A), torch.from_numpy(B), out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_torch_tensors_that_are_not_their_memory(torch: Any) -> None:
    a, b = torch.from_numpy(A), torch.from_numpy(B)
    with pytest.raises(TypeError, match="b cannot be read"):
        tilegemm.matmul(a, b.to_sparse())
    with pytest.raises(ValueError, match="b is negated lazily"):
        tilegemm.matmul(a, torch.complex(b, b).conj().imag)
    with pytest.raises(TypeError, match="b is from numpy, but a is from torch"):
        tilegemm.matmul(a, B)


@pytest.mark.parametrize(("factor", "result"), TYPES)
def test_jax(jax: Any, factor: str, result: str) -> None:
    a, b = (jax.numpy.asarray(x, factor) for x in (A, B))
    shift = jax.numpy.ones(24)
    c = tilegemm.matmul(a, b, epilogue=lambda y: shift + y)
    other = tilegemm.matmul(a, b, alpha=-1)
    assert isinstance(c, jax.Array)
    assert c.dtype == np.dtype(result)
    np.testing.assert_array_equal(np.asarray(c, np.float32), exact(A, B) + 1)
    np.testing.assert_array_equal(np.asarray(other, np.float32), -exact(A, B))


def test_what_jax_cannot_do(jax: Any) -> None:
    a, b = jax.numpy.asarray(A), jax.numpy.asarray(B)
    with pytest.raises(ValueError, match="out is written, but cannot be changed"):
        tilegemm.matmul(a, b, out=a @ b)
    with pytest.raises(TypeError, match="needs jax_enable_x64"):
        tilegemm.matmul(a, b, out_dtype="float64")
    with pytest.raises(TypeError, match=r"a must be an array|a cannot be read"):
        jax.jit(tilegemm.matmul)(a, b)


@pytest.mark.parametrize("order", ["triton, tilegemm", "tilegemm, triton"])
def test_beside_the_llvm_of_triton(order: str) -> None:
    pytest.importorskip("triton")
    process = run_python(
        f"import {order}, support\n"
        "from triton._C.libtriton import ir, llvm\n"
        "llvm.init_targets()\n"
        "ir.load_dialects(ir.context())\n"
        "a = support.integers(16, 16)\n"
        "assert (tilegemm.matmul(a, a) == a @ a).all()"
    )
    assert process.returncode == 0, process.stderr
