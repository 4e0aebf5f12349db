"""CUDA streams and graphs. All of it needs a GPU."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("torch")

import torch
from torch import Tensor

import tilegemm.torch

pytestmark = pytest.mark.gpu
Layer = Callable[[Tensor, Tensor], Tensor]


def whole_numbers(*shape: int) -> Tensor:
    """Their products are exact in any order, so results compare with ==."""
    return torch.randint(-3, 4, shape, device="cuda").half()


def reference(x: Tensor, w: Tensor) -> Tensor:
    return (x.double() @ w.double().T).relu().half()


def make_layer(path: str) -> Layer:
    if path == "plain":
        return lambda x, w: tilegemm.linear(x, w, activation="relu")
    if path == "op":
        return lambda x, w: torch.ops.tilegemm.linear(x, w, None, None, None, "relu")
    torch.compiler.reset()
    compiled: Layer = torch.compile(lambda x, w: (x @ w.T).relu(), backend="tilegemm")
    return compiled


def assert_equal(actual: Tensor, expected: Tensor) -> None:
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


# Rows of 131 elements are not aligned, and so need a workspace.
@pytest.mark.parametrize("k", [128, 131])
@pytest.mark.parametrize("path", ["plain", "op", "backend"])
def test_graph_replay(path: str, k: int) -> None:
    layer = make_layer(path)
    x, w = whole_numbers(200, k), whole_numbers(264, k)
    layer(x, w)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = layer(x, w)
    for _ in range(3):
        x.copy_(whole_numbers(200, k))
        graph.replay()
        assert_equal(y, reference(x, w))


def test_inductor_captures_a_training_step() -> None:
    torch.compiler.reset()
    compiled = torch.compile(
        lambda x, w: (x @ w.T).relu(), backend="tilegemm", mode="reduce-overhead"
    )
    w = whole_numbers(264, 131).requires_grad_()
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        x, seed = whole_numbers(200, 131), whole_numbers(200, 264)
        y, expected = compiled(x, w), reference(x, w)
        assert_equal(y, expected)
        assert_equal(*(torch.autograd.grad(z, w, seed)[0] for z in (y, expected)))
    assert torch._inductor.cudagraph_trees.get_manager(0, False) is not None
    assert torch._dynamo.utils.counters["inductor"]["cudagraph_skips"] == 0


@pytest.mark.parametrize("k", [128, 131])
@pytest.mark.parametrize("path", ["plain", "op", "backend"])
def test_eight_threads_on_eight_streams(path: str, k: int) -> None:
    layer = make_layer(path)
    w = whole_numbers(264, k)
    inputs = [[whole_numbers(200, k) for _ in range(20)] for _ in range(8)]
    if path == "backend":
        layer(inputs[0][0], w)  # Dynamo compiles on one thread at a time.
    torch.cuda.synchronize()
    start = threading.Barrier(8, timeout=60)

    def work(batches: list[Tensor]) -> list[Tensor]:
        results = []
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.zeros_like(batches[0])
            start.wait()
            for batch in batches:
                # A kernel on any other stream would overtake this copy.
                torch.cuda._sleep(200_000)
                x.copy_(batch)
                results.append(layer(x, w))
            torch.cuda.current_stream().synchronize()
        return results

    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(work, inputs))
    for batches, results in zip(inputs, outputs, strict=True):
        assert_equal(torch.stack(results), reference(torch.stack(batches), w))
