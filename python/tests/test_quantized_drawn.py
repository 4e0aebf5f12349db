"""Drawn scaled, packed and grouped products, on the simulator and on a GPU.

The data is small integers and powers of two, so every result is exact. Set
TILEGEMM_TEST_SEEDS to a range such as 100-200 for other cases.
"""

import os
import random

import pytest

import tilegemm
from tilegemm import _runtime

torch = pytest.importorskip("torch")

FIRST, LAST = map(int, os.environ.get("TILEGEMM_TEST_SEEDS", "0-11").split("-"))
TARGETS = ["sm_90a", "sm_80", "sm_90a", "sm_89", "sm_90a", "sm_75"]

pytestmark = [
    pytest.mark.parametrize("seed", range(FIRST, LAST + 1)),
    pytest.mark.parametrize(
        "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
    ),
]


class Case(random.Random):
    def __init__(self, seed, device, monkeypatch):
        super().__init__(seed)
        torch.manual_seed(seed)
        self.device, self.target = device, TARGETS[seed % len(TARGETS)]
        # The simulator is slow, but a GPU needs several waves to show a race.
        self.most = 300 if device == "cpu" else 3000
        if device == "cuda" and torch.cuda.get_device_capability() != (9, 0):
            self.target = None
        format_options = _runtime.format_options
        monkeypatch.setattr(
            _runtime,
            "format_options",
            lambda **options: format_options(target=self.target, **options),
        )

    def size(self, multiple=1):
        return max(round(self.most ** self.uniform(0.4, 1) / multiple), 1) * multiple

    def integers(self, *shape, dtype=torch.float32, low=-3, high=3):
        return torch.randint(low, high + 1, shape).to(dtype).to(self.device)

    def matrix(self, *shape, dtype, usual):
        """Mostly contiguous along the `usual` dimension."""
        low = 0 if dtype == torch.uint8 else -3
        if (usual == 1) == (self.random() < 0.75):
            return self.integers(*shape, dtype=dtype, low=low)
        turned = *shape[:-2], shape[-1], shape[-2]
        return self.integers(*turned, dtype=dtype, low=low).mT

    def scales(self, *shape, dtype=torch.float32):
        signs = self.integers(*shape, low=0, high=1) * 2 - 1
        return (signs * 2 ** self.integers(*shape, low=-1, high=1)).to(dtype)

    def schedule(self, hopper, anywhere):
        choices = [None, *anywhere, *(hopper if self.target == "sm_90a" else [])]
        return self.choice(choices)


@pytest.fixture
def case(seed, device, monkeypatch):
    return Case(seed, device, monkeypatch)


def expand(scales, block, shape):
    for dim in (0, 1):
        scales = scales.repeat_interleave(min(block[dim], shape[dim]), dim)
    return scales[: shape[0], : shape[1]]


def check(result, expected, dtype):
    assert result.dtype == dtype
    torch.testing.assert_close(result, expected.to(dtype), rtol=0, atol=0)


def test_scaled(case):
    e4m3, e5m2 = torch.float8_e4m3fn, torch.float8_e5m2
    types = case.choice(
        [
            (e4m3, e4m3),
            (e5m2, e4m3),
            (torch.int8, torch.int8),
            (torch.uint8, torch.int8),
        ]
    )
    m, n, k = case.size(), case.size(case.choice([1, 16])), case.randint(1, 40) * 16
    k += case.choice([0, 0, 0, 5])
    a = case.matrix(m, k, dtype=types[0], usual=1)
    b = case.matrix(k, n, dtype=types[1], usual=0)

    def scale(factor, blocks):
        whole = 1 << 20
        block = [size or whole for size in case.choice([(0, 0), (128, 128), *blocks])]
        counts = [-(-size // x) for size, x in zip(factor.shape, block, strict=True)]
        scales = case.choice([case.scales(*counts), case.scales(*counts[::-1]).T])
        return scales, factor.double() * expand(scales, block, factor.shape)

    scale_a, lhs = scale(a, [(1, 0), (1, 128), (1, 128)])
    scale_b, rhs = scale(b, [(0, 1), (128, 1), (128, 128)])
    bias = case.choice([None, case.integers(n)])
    dtype = case.choice([torch.float32, torch.bfloat16])
    schedule = case.schedule(
        [
            "block = [256, 128, 128], warp = [128, 128], cluster = [1, 2]",
            "block = [128, 192, 128]",
            "block = [64, 64, 64], roles = ping_pong",
            "block = [64, 16, 128], operands = swapped, split = 2",
        ],
        ["block = [64, 64, 64], split = 3", "block = [64, 64, 32], work = stream_k"],
    )
    result = tilegemm.scaled_matmul(
        *(a, b, scale_a, scale_b),
        bias=bias,
        out_dtype=dtype,
        use_fast_accum=case.random() < 0.3,
        schedule=schedule,
    )
    check(result, lhs @ rhs + (0 if bias is None else bias), dtype)


def test_packed(case):
    dtype = case.choice([torch.float16, torch.bfloat16])
    bits, is_signed = case.choice([4, 4, 8]), case.random() < 0.5
    group = case.choice([32, 64, 96, 128, 256, 0])
    k = group * case.randint(1, 5) or case.randint(1, 500)
    m, n = case.choice([1, 16, case.size()]), case.size(case.choice([1, 8]))
    low = -(1 << bits - 1) * is_signed
    levels = {"low": low, "high": low + (1 << bits) - 1}
    weight = case.integers(
        n, k, dtype=torch.int8 if is_signed else torch.uint8, **levels
    )
    groups = k // (group or k)
    scales = case.scales(n, groups, dtype=dtype)
    zeros = case.choice([None, case.integers(n, groups, dtype=torch.int32, **levels)])
    packed = tilegemm.pack_weight(weight, scales, zeros, bits=bits)

    block = 1, group or k
    centred = weight.double() - (0 if zeros is None else expand(zeros, block, (n, k)))
    x = case.matrix(*case.choice([(), (), (2,)]), m, k, dtype=dtype, usual=1)
    bias = case.choice([None, case.integers(n, dtype=dtype)])
    schedule = case.schedule(
        [
            "block = [128, 256, 64], cluster = [2, 1]",
            "block = [128, 16, 256], cluster = [1, 2], split = 2",
            "mma = mma_sync",
            "block = [64, 32, 128], roles = ping_pong",
        ],
        ["block = [64, 64, 64], split = 3", "block = [64, 64, 32], work = stream_k"],
    )
    if case.target == "sm_75" and dtype == torch.bfloat16:
        schedule = None
    result = tilegemm.quantized_linear(
        x, packed, bias, out_dtype=torch.float32, schedule=schedule
    )
    expected = x.double() @ (centred * expand(scales, block, (n, k))).T
    check(result, expected + (0 if bias is None else bias), torch.float32)


def test_grouped(case):
    dtype = case.choice(
        [torch.bfloat16, torch.float16, torch.float32, torch.int8, torch.float8_e4m3fn]
    )
    groups, m = case.choice([1, 3, 8, 40]), case.size()
    n, k = case.size(case.choice([1, 8, 8])), case.randint(1, 12) * case.choice([16, 7])
    ends = sorted(case.choice([0, m, case.randint(0, m)]) for _ in range(groups))
    # Some decrease, or leave the matrix.
    for _ in range(case.choice([0, 0, 3])):
        ends[case.randrange(groups)] = case.choice([-5, 1, m + 9, 2**31 - 1, -(2**31)])
    a = case.matrix(m, k, dtype=dtype, usual=1)
    b = case.matrix(groups, k, n, dtype=dtype, usual=0)
    bias = case.choice([None, case.integers(groups, n)])
    residual, has_residual = case.integers(m, n), case.random() < 0.5
    schedule = case.schedule(
        [
            "cluster = [2, 1]",
            "cluster = [1, 2], operands = swapped",
            "block = [64, 64, 32], split = 2",
        ],
        ["work = persistent", "work = grid, store = direct"],
    )
    result = tilegemm.grouped_matmul(
        *(a, b, torch.tensor(ends, dtype=torch.int32, device=case.device)),
        bias=bias,
        out_dtype=torch.float32,
        schedule=schedule,
        epilogue=(lambda y: y + residual) if has_residual else None,
    )
    assert result.shape == (m, n)
    start = 0
    for group, offset in enumerate(ends):
        rows = slice(start, start := min(max(offset, start), m))
        expected = a[rows].double() @ b[group].double() + residual[rows] * has_residual
        expected += 0 if bias is None else bias[group]
        check(result[rows], expected, torch.float32)
