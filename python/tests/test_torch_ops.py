"""matmul and linear under autograd, autocast, fake tensors and torch.compile."""

from collections.abc import Callable, Sequence

import pytest

pytest.importorskip("torch")

import torch
from torch import Tensor
from torch._subclasses import FakeTensorMode
from torch.nn import functional
from torch_checks import DEVICES, counted_ops

import tilegemm
import tilegemm.torch
from tilegemm._ops import Activation

Function = Callable[..., Tensor]
ACTIVATIONS: dict[Activation | None, Function] = {
    None: lambda y: y,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": lambda y: functional.gelu(y, approximate="tanh"),
    "silu": functional.silu,
    "swiglu": lambda y: functional.silu(y.chunk(2, -1)[0]) * y.chunk(2, -1)[1],
}


def leaves(device: str, *shapes: Sequence[int]) -> list[Tensor]:
    torch.manual_seed(0)
    return [torch.randn(shape).to(device).double().requires_grad_() for shape in shapes]


def assert_same_gradients(ours: Function, reference: Function, *inputs: Tensor) -> None:
    actual, expected = ours(*inputs), reference(*inputs)
    torch.testing.assert_close(actual, expected)
    seed = torch.randn_like(expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual, inputs, seed),
        torch.autograd.grad(expected, inputs, seed),
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "shapes",
    [
        [(4, 8), (8, 12)],
        [(2, 4, 8), (8, 12)],
        [(2, 1, 4, 8), (3, 8, 4)],
        [(8,), (2, 8, 4)],
        [(2, 4, 8), (8,)],
        [(8,), (8,)],
    ],
    ids=str,
)
def test_matmul_gradients(shapes: list[Sequence[int]], device: str) -> None:
    assert_same_gradients(
        lambda a, b: tilegemm.matmul(a, b, alpha=0.5),
        lambda a, b: 0.5 * a @ b,
        *leaves(device, *shapes),
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("activation", list(ACTIVATIONS))
def test_linear_gradients(activation: Activation | None, device: str) -> None:
    columns = 4 if activation == "swiglu" else 8
    assert_same_gradients(
        lambda x, w, b, r: tilegemm.linear(x, w, b, activation=activation, residual=r),
        lambda x, w, b, r: ACTIVATIONS[activation](x @ w.T + b) + r,
        *leaves(device, (2, 4, 8), (8, 8), (8,), (4, columns)),
    )


def test_second_derivatives() -> None:
    def slope(layer: Function) -> Function:
        return lambda x, w: torch.autograd.grad(
            layer(x, w).sum(), x, create_graph=True
        )[0]

    assert_same_gradients(
        slope(lambda x, w: tilegemm.linear(x, w, activation="silu")),
        slope(lambda x, w: functional.silu(x @ w.T)),
        *leaves("cpu", (8, 8), (8, 8)),
    )


def test_gradients_pass_through_an_epilogue_to_what_it_captures() -> None:
    def finish(y: Tensor, scale: Tensor) -> Tensor:
        # exp(-y) overflows for some of these.
        return functional.silu(1000 * y) / 1000 + torch.where(y > 0, y * scale, 0.5)

    assert_same_gradients(
        lambda x, w, s: tilegemm.linear(x, w, epilogue=lambda y: finish(y, s)),
        lambda x, w, s: finish(x @ w.T, s),
        *leaves("cpu", (8, 8), (8, 8), (8,)),
    )


def test_gradients_pass_through_out() -> None:
    assert_same_gradients(
        lambda a, b, c: tilegemm.matmul(a, b, out=c.clone(), beta=2),
        lambda a, b, c: a @ b + 2 * c,
        *leaves("cpu", (4, 8), (8, 12), (4, 12)),
    )


@pytest.mark.parametrize("device", DEVICES)
def test_opcheck(device: str) -> None:
    x, w, bias, residual = leaves(device, (2, 4, 8), (8, 8), (8,), (4, 4))
    ops = torch.ops.tilegemm
    for op, arguments in [
        (ops.matmul, (x, w, None, 0.5, None)),
        (ops.linear, (x, w, bias, residual, None, "swiglu")),
    ]:
        assert set(torch.library.opcheck(op, arguments).values()) == {"SUCCESS"}


def test_only_calls_that_need_the_ops_pay_for_them() -> None:
    x, w = leaves("cpu", (8, 8), (8, 8))
    with counted_ops() as plain, torch.no_grad():
        fast = tilegemm.linear(x, w)
    with counted_ops() as recorded:
        slow = tilegemm.linear(x, w)
    assert (plain["tilegemm::linear"], recorded["tilegemm::linear"] > 0) == (0, True)
    assert torch.equal(fast, slow)


@pytest.mark.parametrize("device", DEVICES)
def test_autocast(device: str) -> None:
    a, b = (leaf.float() for leaf in leaves(device, (8, 8), (8, 8)))
    with torch.autocast(device, torch.bfloat16):
        assert_same_gradients(tilegemm.matmul, torch.matmul, a, b)
        a, b = a.detach(), b.detach()
        torch.testing.assert_close(tilegemm.linear(a, b), functional.linear(a, b))
        assert tilegemm.matmul(a.double(), b.double()).dtype == torch.float64


def test_fake_tensors() -> None:
    with FakeTensorMode():
        x, w = torch.empty(3, 5, 1 << 20), torch.empty(64, 1 << 20)
        assert tilegemm.linear(x, w, activation="swiglu").shape == (3, 5, 32)
        y = tilegemm.matmul(x.to(torch.int8), w.T.to(torch.int8))
        assert (y.shape, y.dtype) == ((3, 5, 64), torch.int32)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: tilegemm.matmul(x, x), ValueError, "a and b cannot be multiplied"),
        (lambda x: tilegemm.matmul(x, x.T.half()), TypeError, "b has type"),
        (lambda x: tilegemm.matmul(x, [1.0]), TypeError, "b must be"),
        (lambda x: tilegemm.matmul(x, x.T, out=x), ValueError, "out has shape"),
        (lambda x: tilegemm.linear(x, x[0]), ValueError, "weight has shape"),
        (lambda x: tilegemm.linear(x, x, x[0]), ValueError, "bias has shape"),
        (lambda x: tilegemm.linear(x, x, residual=x), ValueError, "residual"),
    ],
)
@pytest.mark.parametrize("is_fake", [False, True])
def test_errors_name_the_argument(
    call: Function, error: type[Exception], message: str, is_fake: bool
) -> None:
    (x,) = leaves("cpu", (4, 8))
    with pytest.raises(error, match=message):
        call(FakeTensorMode().from_tensor(x) if is_fake else x)


@pytest.mark.parametrize("device", DEVICES)
def test_calls_compile_without_a_graph_break(device: str) -> None:
    def network(x: Tensor, w: Tensor, scale: Tensor) -> Tensor:
        hidden = tilegemm.linear(x, w, activation="relu")
        return tilegemm.matmul(hidden, w, epilogue=lambda y: torch.tanh(y) * scale)

    torch.compiler.reset()
    # Inductor's C++ for the CPU would take most of this file's time.
    backend = "aot_eager" if device == "cpu" else "tilegemm"
    compiled = torch.compile(network, backend=backend, fullgraph=True, dynamic=True)
    assert_same_gradients(compiled, network, *leaves(device, (2, 4, 8), (8, 8), (8,)))
