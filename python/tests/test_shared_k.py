"""Split-K and stream-K on a GPU: the same bits every time, and no waiting."""

import importlib
from typing import Any

import pytest

import tilegemm

pytestmark = pytest.mark.gpu

# M, N and K, and a schedule for them.
CASES = [
    ((16, 4096, 4096), "operands = swapped, block = [64, 16, 64], split = 2"),
    ((1000, 4096, 1024), "block = [128, 64, 64], work = persistent, split = 4"),
    ((256, 256, 16384), "block = [128, 128, 64], split = 24"),
    ((256, 256, 16384), "block = [64, 64, 64], split = 13"),
    ((256, 256, 16384), "block = [128, 128, 64], work = stream_k"),
    ((1152, 3840, 2048), "block = [128, 128, 64], work = stream_k"),
]


@pytest.fixture
def torch() -> Any:
    return importlib.import_module("torch")


def compile_product(m: int, n: int, k: int, element: str, schedule: str) -> Any:
    """The result is f32, which keeps every bit of the sums."""
    a, b = f"memref<{m}x{k}x{element}>", f"memref<{k}x{n}x{element}>"
    c = f"memref<{m}x{n}xf32>"
    text = f"""
        func.func @product(%a: {a}, %b: {b}, %c: {c}) {{
          tile.gemm %a, %b outputs(%c : {c}) : {a}, {b} {{
          ^bb0(%sum: f32):
            tile.yield %sum : f32
          }}
          return
        }}"""
    return tilegemm.compile(text, schedule=schedule)


def prepare(torch: Any, sizes: tuple[int, int, int], schedule: str) -> tuple[Any, Any]:
    """A function that runs the product, and its checked result."""
    m, n, k = sizes
    program = compile_product(m, n, k, "f16", schedule)
    a = torch.randn(m, k, device="cuda").half()
    b = torch.randn(k, n, device="cuda").half()
    c = torch.empty(m, n, device="cuda")

    def run() -> Any:
        c.fill_(float("nan"))
        program(a, b, c)
        return c

    first = run().clone()
    torch.testing.assert_close(
        first.double(), a.double() @ b.double(), rtol=0, atol=1e-3 * k**0.5
    )
    return run, first


@pytest.mark.parametrize(("sizes", "schedule"), CASES)
def test_same_bits_in_1000_runs(
    torch: Any, sizes: tuple[int, int, int], schedule: str
) -> None:
    run, first = prepare(torch, sizes, schedule)
    # A graph finds its workspace as the previous replay left it.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = run()
    differences = torch.zeros((), dtype=torch.int64, device="cuda")
    for _ in range(500):
        graph.replay()
        differences += (result != first).sum()
        differences += (run() != first).sum()
    assert differences.item() == 0


@pytest.mark.parametrize(("sizes", "schedule"), CASES)
def test_finishes_beside_another_stream(
    torch: Any, sizes: tuple[int, int, int], schedule: str
) -> None:
    run, first = prepare(torch, sizes, schedule)
    # 32 slow blocks, whose shared memory leaves their SMs no room for another.
    depth = 1 << 18
    occupy = compile_product(
        512, 1024, depth, "f32", "block = [128, 128, 32], cluster = [1, 1]"
    )
    shapes = (512, depth), (depth, 1024), (512, 1024)
    operands = [torch.zeros(shape, device="cuda") for shape in shapes]
    occupy(*operands)

    # Both streams start once all their work is queued, the slow one first.
    slow, quick = torch.cuda.Stream(), torch.cuda.Stream()
    torch.cuda._sleep(200_000_000)
    for stream in slow, quick:
        stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(slow):
        occupy(*operands)
        slow_end = slow.record_event(torch.cuda.Event(enable_timing=True))
    with torch.cuda.stream(quick):
        torch.cuda._sleep(1_000_000)
        result = run()
        quick_end = quick.record_event(torch.cuda.Event(enable_timing=True))
    torch.cuda.synchronize()
    assert quick_end.elapsed_time(slow_end) > 0
    assert result.equal(first)
