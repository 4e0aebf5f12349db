"""What the tests of the PyTorch integration share."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import pytest
import torch
import torch._inductor.config

# Probing for vector instructions and compiling their headers takes a minute.
torch._inductor.config.cpp.vec_isa_ok = False

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
FUSED = "tilegemm::_fused"
_TORCH_PRODUCTS = ("aten::mm", "aten::addmm", "aten::bmm", "aten::baddbmm")


@contextmanager
def counted_ops() -> Iterator[Counter[str]]:
    """Afterwards, holds how often each op ran in the block."""
    counts: Counter[str] = Counter()
    activities = [torch.profiler.ProfilerActivity.CPU]
    with torch.profiler.profile(activities=activities, acc_events=True) as profile:
        yield counts
    counts.update(event.name for event in profile.events())


def torch_products(counts: Counter[str]) -> int:
    return sum(counts[name] for name in _TORCH_PRODUCTS)


def assert_as_accurate(
    ours: torch.Tensor, eager: torch.Tensor, exact: torch.Tensor, name: str = "result"
) -> None:
    """Ours may differ from the f64 result about as much as eager's rounding does."""
    assert (ours.shape, ours.dtype) == (eager.shape, eager.dtype), name
    error, eager_error = ((x.double() - exact).norm().item() for x in (ours, eager))
    size = exact.norm().item()
    assert error <= 4 * eager_error + torch.finfo(ours.dtype).eps * size, (
        f"{name} {tuple(ours.shape)} has the norm {size:.3g} and the error "
        f"{error:.3g}, where eager's is {eager_error:.3g}"
    )
