"""CUDA tensors of PyTorch. With `pytest -s`, the tests print what they measure."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from support import MATMUL, programs, resident_bytes

import tilegemm

pytestmark = pytest.mark.gpu


@pytest.fixture
def torch() -> Any:
    return importlib.import_module("torch")


def integers(*shape: int, dtype: str = "bfloat16") -> Any:
    torch = importlib.import_module("torch")
    return torch.randint(-2, 3, shape, device="cuda").float().to(getattr(torch, dtype))


def assert_product(c: Any, a: Any, b: Any) -> None:
    expected = (a.double() @ b.double()).to(c.dtype)
    assert c.device == a.device
    assert c.equal(expected)


FACTORS: dict[str, Callable[[], tuple[Any, Any]]] = {
    "aligned": lambda: (integers(1000, 256), integers(256, 512)),
    "odd": lambda: (integers(77, 41), integers(41, 9)),
    "transposed": lambda: (integers(256, 100).T, integers(512, 256).T),
    "vector": lambda: (integers(256), integers(256, 512)),
    "broadcast batches": lambda: (integers(2, 1, 50, 64), integers(3, 64, 32)),
    "repeated row": lambda: (integers(256).expand(50, 256), integers(256, 512)),
    "empty K": lambda: (integers(5, 0), integers(0, 8)),
    "float32": lambda: (integers(64, 64, dtype="float32"),) * 2,
    "int8": lambda: (integers(128, 128, dtype="int8"),) * 2,
    "fp8": lambda: (integers(128, 128, dtype="float8_e4m3fn"),) * 2,
}


@pytest.mark.parametrize("name", FACTORS)
def test_matmul(name: str) -> None:
    a, b = FACTORS[name]()
    assert_product(tilegemm.matmul(a, b), a, b)


def test_tuning_adds_a_product_once(
    torch: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("TILEGEMM_TUNING_DIR", str(tmp_path))
    a, b = FACTORS["aligned"]()
    out = torch.zeros(1000, 512, device="cuda")
    (tuned,) = tilegemm.tune(a, b, out=out, beta=1, seconds=3)
    print(tuned)
    assert tuned.microseconds <= tuned.default_microseconds
    assert_product(out, a, b)
    assert_product(tilegemm.matmul(a, b, out=out.zero_(), beta=1), a, b)


def test_out(torch: Any) -> None:
    a, b = FACTORS["aligned"]()
    out = torch.full((1000, 512), torch.nan, device="cuda")
    assert_product(tilegemm.matmul(a, b, out=out), a, b)
    assert_product(tilegemm.matmul(a, b, out=out, alpha=2, beta=-1), a, b)
    with pytest.raises(ValueError, match="b is on the CPU, but a is on GPU"):
        tilegemm.matmul(a, b.cpu())


def test_linear(torch: Any) -> None:
    x, weight, bias = integers(3, 50, 256) / 8, integers(256, 256), integers(256)
    residual, scale = integers(3, 50, 128), integers(128)
    gate, up = (x.double() @ weight.double().T + bias).chunk(2, -1)
    result = tilegemm.linear(
        x,
        weight,
        bias,
        activation="swiglu",
        residual=residual,
        epilogue=lambda y: scale * y,
    )
    expected = scale * (torch.nn.functional.silu(gate) * up + residual)
    torch.testing.assert_close(result.double(), expected, rtol=2**-8, atol=1e-4)


def test_compile() -> None:
    a, b = integers(70, 32, dtype="float16"), integers(32, 16, dtype="float16")
    assert_product(tilegemm.compile(MATMUL)(a, b), a, b)


def test_threads_on_their_own_streams(torch: Any) -> None:
    def work(_: int) -> None:
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(20):
                a, b = FACTORS["odd"]()
                assert_product(tilegemm.matmul(a, b), a, b)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_graph_replay(torch: Any) -> None:
    a, b = FACTORS["odd"]()
    tilegemm.matmul(a, b)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = tilegemm.matmul(a, b)
    a.copy_(integers(*a.shape))
    graph.replay()
    assert_product(c, a, b)


def test_one_call_warms_up_every_m() -> None:
    a, b = integers(4096, 256), integers(256, 512)
    whole = tilegemm.matmul(a, b)
    assert_product(whole, a, b)
    with programs() as needed:
        for m in range(1, 4097):
            assert tilegemm.matmul(a[:m], b).equal(whole[:m]), m
    assert needed == []


def test_loading_from_the_cache() -> None:
    a, b = integers(70, 32, dtype="float16"), integers(32, 16, dtype="float16")
    tilegemm.compile(MATMUL)(a, b)
    times = []
    # Each has a name of its own, so that the driver has never seen its kernels.
    texts = [MATMUL.replace("@product", f"@load{number}") for number in range(3)]
    for text in texts:
        tilegemm.compile(text)
        start = time.perf_counter()
        with programs() as needed:
            tilegemm.compile(text)(a, b)
        times.append(1e3 * (time.perf_counter() - start))
        assert set(needed) == {"loaded"}
    print(f"\nfrom the cache to the launch, in ms: {[round(t, 1) for t in times]}")
    assert statistics.median(times) <= 20


@pytest.mark.parametrize("name", ["aligned", "odd"])
def test_calls_leak_nothing(torch: Any, name: str) -> None:
    a, b = FACTORS[name]()

    def measure(calls: int) -> tuple[int, ...]:
        for _ in range(calls):
            tilegemm.matmul(a, b)
        torch.cuda.synchronize()
        free, total = torch.cuda.mem_get_info()
        allocated = torch.cuda.memory_allocated()
        return resident_bytes(), total - free, allocated, sys.getrefcount(a)

    before, after = measure(5000), measure(100_000)
    host, device, allocated, references = (
        y - x for x, y in zip(before, after, strict=True)
    )
    print(f"\ngrowth over 100,000 calls, in bytes: {host=} {device=} {allocated=}")
    assert host < 1 << 20
    assert (device, allocated, references) == (0, 0, 0)


def test_host_time(torch: Any) -> None:
    a, b = integers(128, 256), integers(256, 512)
    weight, bias, out = integers(512, 256), integers(512), integers(128, 512)
    calls: dict[str, Callable[[], object]] = {
        "tilegemm.matmul": lambda: tilegemm.matmul(a, b),
        "torch.matmul": lambda: torch.matmul(a, b),
        "tilegemm.matmul(out=)": lambda: tilegemm.matmul(a, b, out=out),
        "torch.matmul(out=)": lambda: torch.matmul(a, b, out=out),
        "tilegemm.linear": lambda: tilegemm.linear(a, weight, bias),
        "torch linear": lambda: torch.nn.functional.linear(a, weight, bias),
        "new_empty alone": lambda: a.new_empty((128, 512)),
    }
    # A round is too short to fill the driver's queue, so no launch waits.
    rounds, length = 41, 200
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(length):
                call()
            times[name].append(1e6 * (time.perf_counter() - start) / length)
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"\nhost time of {name}: {median:.2f} us", end="")
    assert medians["tilegemm.matmul"] <= medians["torch.matmul"]
