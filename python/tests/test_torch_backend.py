"""torch.compile(backend="tilegemm") on small functions."""

import subprocess
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

pytest.importorskip("torch")

import torch
from torch import Tensor
from torch._inductor.utils import run_and_get_code
from torch.nn import functional
from torch_checks import (
    DEVICES,
    FUSED,
    assert_as_accurate,
    counted_ops,
    torch_products,
)

import tilegemm.torch

Function = Callable[..., Tensor]


@pytest.fixture(autouse=True)
def fresh_state() -> None:
    torch.compiler.reset()
    torch.manual_seed(0)


def random(device: str, dtype: torch.dtype, *shapes: Sequence[int]) -> list[Tensor]:
    return [torch.randn(shape, device=device).to(dtype) for shape in shapes]


def check(function: Function, compiled: Function, *arguments: Tensor) -> Counter[str]:
    """Compares the two, and returns the ops that the compiled one ran."""
    compiled(*arguments)
    with counted_ops() as counts:
        ours = compiled(*arguments)
    precise = [x.double() if x.is_floating_point() else x for x in arguments]
    assert_as_accurate(ours, function(*arguments), function(*precise))
    return counts


def inductor_kernels(compiled: Function, *arguments: Tensor) -> int:
    _, modules = run_and_get_code(compiled, *arguments)
    return sum(module.count(" = async_compile.") for module in modules)


def gelu_layer(x: Tensor, w: Tensor, bias: Tensor, residual: Tensor) -> Tensor:
    return functional.gelu(functional.linear(x, w, bias)) + residual


def gated_pair(x: Tensor, gate: Tensor, up: Tensor) -> Tensor:
    return functional.silu(x @ gate) * (x @ up)


def masked_scores(q: Tensor, k: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask > 0, 30 * torch.tanh(q @ k.mT / 30), -1.5)


def scaled_addmm(c: Tensor, a: Tensor, b: Tensor, by_row: Tensor) -> Tensor:
    return torch.addmm(c, a[:, 1:], b.T, alpha=0.5, beta=-2).clamp(-3, 4) * by_row


def every_formula(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    y = a @ b
    size = y.abs() + 1
    roots = size.sqrt() + size.rsqrt() - size.log() + size.reciprocal() + size**1.5
    bounded = torch.maximum(y.sigmoid(), torch.minimum(c, y.erf())) + (-size).exp()
    return torch.sub(roots, bounded, alpha=3) + y.relu() ** 3 / size * (y != c)


FUSING = [
    (gelu_layer, [(2, 5, 24), (16, 24), (16,), (2, 5, 16)], torch.bfloat16, 1),
    (gated_pair, [(2, 5, 24), (24, 16), (24, 16)], torch.float16, 2),
    (masked_scores, [(2, 7, 8), (2, 9, 8), (2, 7, 9)], torch.float32, 1),
    (scaled_addmm, [(13,), (7, 10), (13, 9), (7, 1)], torch.float64, 1),
    (every_formula, [(6, 8), (8, 12), ()], torch.float32, 1),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("function", "shapes", "dtype", "products"), FUSING)
def test_elementwise_ops_join_their_product(
    function: Function,
    shapes: list[Sequence[int]],
    dtype: torch.dtype,
    products: int,
    device: str,
) -> None:
    arguments = random(device, dtype, *shapes)
    compiled = torch.compile(function, backend="tilegemm", fullgraph=True)
    assert inductor_kernels(compiled, *arguments) == 0
    counts = check(function, compiled, *arguments)
    assert (counts[FUSED], torch_products(counts)) == (products, 0)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("activation", [functional.relu, functional.gelu])
def test_backward_of_an_activation_joins_its_product(
    activation: Function, device: str
) -> None:
    def network(x: Tensor, first: Tensor, second: Tensor) -> Tensor:
        return activation(x @ first) @ second

    def gradients(run: Function, dtype: torch.dtype) -> Tensor:
        leaves = [x.to(dtype).requires_grad_() for x in arguments]
        parts = torch.autograd.grad(run(*leaves), leaves, seed.to(dtype))
        return torch.cat([part.flatten() for part in parts])

    *arguments, seed = random(device, torch.float32, (8, 12), (12, 16), (16, 4), (8, 4))
    compiled = torch.compile(network, backend="tilegemm", fullgraph=True)
    assert inductor_kernels(gradients, compiled, torch.float32) == 0
    assert_as_accurate(
        gradients(compiled, torch.float32),
        gradients(network, torch.float32),
        gradients(network, torch.float64),
    )


@pytest.mark.parametrize("device", DEVICES)
def test_one_graph_serves_all_sizes(device: str) -> None:
    compiled = torch.compile(gelu_layer, backend="tilegemm", dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for batch, rows, n, k in [(2, 5, 16, 24), (3, 11, 7, 9)]:
            shapes = (batch, rows, k), (n, k), (n,), (batch, rows, n)
            arguments = random(device, torch.float32, *shapes)
            assert check(gelu_layer, compiled, *arguments)[FUSED] == 1


@pytest.mark.parametrize("device", DEVICES)
def test_reductions_and_partial_broadcasts_stay_with_inductor(device: str) -> None:
    def function(x: Tensor, w: Tensor, by_position: Tensor) -> Tensor:
        y = (x @ w).tanh()
        centred = y - y.mean(-1, keepdim=True)
        return (centred * y).add_(y * by_position)

    arguments = random(device, torch.float32, (2, 5, 8), (8, 12), (5, 12))
    compiled = torch.compile(function, backend="tilegemm", fullgraph=True)
    assert inductor_kernels(compiled, *arguments) > 0
    assert check(function, compiled, *arguments)[FUSED] == 1


@pytest.mark.parametrize(("size", "dtype"), [(24, torch.int64), (1300, torch.float32)])
def test_integers_and_too_much_for_the_simulator_stay_with_inductor(
    size: int, dtype: torch.dtype
) -> None:
    a, b = (torch.randint(9, (size, size), dtype=dtype) for _ in range(2))
    compiled = torch.compile(lambda a, b: a @ b, backend="tilegemm")
    with counted_ops() as counts:
        assert torch.equal(compiled(a, b), a @ b)
    assert counts[FUSED] == 0


def test_a_refused_kernel_stays_with_inductor(
    monkeypatch: pytest.MonkeyPatch, caplog: pytest.LogCaptureFixture
) -> None:
    def refuse(*arguments: object, **options: object) -> None:
        raise tilegemm.CompileError("not today")

    monkeypatch.setattr(tilegemm, "compile", refuse)
    options = {"force_disable_caches": True}
    compiled = torch.compile(lambda a, b: a @ b, backend="tilegemm", options=options)
    arguments = random("cpu", torch.float32, (19, 23), (23, 29))
    counts = check(torch.matmul, compiled, *arguments)
    assert (counts[FUSED], torch_products(counts)) == (0, 1)
    assert "not today" in caplog.text


def test_a_pass_of_the_user_still_runs() -> None:
    graphs: list[torch.fx.Graph] = []
    options = {"post_grad_custom_pre_pass": lambda graph: graphs.append(graph)}
    compiled = torch.compile(lambda a, b: a @ b, backend="tilegemm", options=options)
    arguments = random("cpu", torch.float32, (6, 8), (8, 12))
    assert check(torch.matmul, compiled, *arguments)[FUSED] == 1
    assert len(graphs) == 1


@pytest.mark.gpu
def test_tf32_only_when_torch_allows_it() -> None:
    a, b = random("cuda", torch.float32, (256, 256), (256, 256))
    exact = a.double() @ b.double()
    compiled = torch.compile(lambda a, b: a @ b, backend="tilegemm")

    def error(precision: str) -> float:
        torch.set_float32_matmul_precision(precision)
        return float((compiled(a, b) - exact).norm() / exact.norm())

    rounded, true = error("high"), error("highest")
    assert true < 1e-6 < 1e-5 < rounded < 1e-3


def test_importing_tilegemm_leaves_torch_alone() -> None:
    code = "import sys, tilegemm; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_entry_point_registers_the_backend(tmp_path: Path) -> None:
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    target = project["project"]["entry-points"]["torch_dynamo_backends"]["tilegemm"]
    metadata = tmp_path / "tilegemm-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: tilegemm\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(
        f"[torch_dynamo_backends]\ntilegemm = {target}\n"
    )
    code = "import torch; print(torch._dynamo.lookup_backend('tilegemm').__module__)"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert printed.split() == [b"tilegemm.torch"]
