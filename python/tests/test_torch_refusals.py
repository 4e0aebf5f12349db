"""The modes of PyTorch that would not see a kernel get an error, and no rubbish."""

import pytest

pytest.importorskip("torch")

import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

import tilegemm

PROGRAM = """
func.func @f(%a: tensor<8x32xf32>, %b: tensor<32x8xf32>) -> tensor<8x8xf32> {
  %zero = arith.constant dense<0.0> : tensor<8x8xf32>
  %c = linalg.matmul ins(%a, %b : tensor<8x32xf32>, tensor<32x8xf32>)
      outs(%zero : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %c : tensor<8x8xf32>
}
"""
A, B = torch.ones(8, 32), torch.ones(32, 8)
ENDS = torch.tensor([8], dtype=torch.int32)
WITH_OP = {
    "matmul": lambda a, b: tilegemm.matmul(a, b),
    "linear": lambda a, b: tilegemm.linear(a, b.T),
    "grouped": lambda a, b: tilegemm.grouped_matmul(a, b[None], ENDS),
}
WITHOUT_OP = {
    "program": lambda a, b: tilegemm.compile(PROGRAM)(a, b),
    "epilogue": lambda a, b: tilegemm.grouped_matmul(a, b[None], ENDS, epilogue=abs),
}


def for_each(functions):
    return pytest.mark.parametrize("function", functions.values(), ids=functions)


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace.* is deprecated")
@for_each(WITH_OP | WITHOUT_OP)
def test_jit_trace_is_refused(function):
    function(A, B)
    with pytest.raises(RuntimeError, match=r"torch\.jit\.trace cannot record"):
        torch.jit.trace(function, (A, B))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script.* is deprecated")
@for_each(WITH_OP | WITHOUT_OP)
def test_a_tangent_is_not_dropped(function):
    with forward_ad.dual_level():
        assert torch.equal(function(A, B), A @ B)
        with pytest.raises(RuntimeError, match="no derivatives in forward mode"):
            function(A, forward_ad.make_dual(B, B))


@for_each(WITH_OP)
def test_make_fx_records_an_op(function):
    assert torch.equal(make_fx(function)(A, B)(2 * A, B), 2 * A @ B)


@for_each(WITHOUT_OP)
def test_make_fx_is_refused_without_one(function):
    with pytest.raises(RuntimeError, match="no op for a graph to record"):
        make_fx(function)(A, B)
