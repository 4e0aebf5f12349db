"""Our ops on DTensors, across two gloo ranks."""

import itertools
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pytest

pytest.importorskip("torch")

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard
from torch.nn import functional

import tilegemm

EXAMPLE = Path(__file__).parents[2] / "examples/pytorch/tensor_parallel.py"
Function = Callable[..., torch.Tensor]


def check_every_placement(
    mesh: DeviceMesh, ours: Function, reference: Function, *shapes: Sequence[int]
) -> None:
    """Tries all placements of the two factors; other arguments are replicated."""
    tensors = [torch.randn(shape).double().requires_grad_() for shape in shapes]
    a, b, *others = (DTensor.from_local(x, mesh, [Replicate()]) for x in tensors)

    def with_gradients(y: torch.Tensor) -> list[torch.Tensor]:
        return [y, *torch.autograd.grad(y.square().sum(), tensors, retain_graph=True)]

    def placed(tensor: DTensor) -> list[DTensor]:
        shards = [tensor.redistribute(mesh, [Shard(d)]) for d in range(tensor.dim())]
        return [tensor, *shards]

    expected = with_gradients(reference(*tensors))
    halves = DTensor.from_local(a.to_local() / 2, mesh, [Partial()])
    torch.testing.assert_close(ours(halves, b, *others).full_tensor(), expected[0])
    for left, right in itertools.product(placed(a), placed(b)):
        print(shapes, left.placements, right.placements)
        actual = with_gradients(ours(left, right, *others).full_tensor())
        torch.testing.assert_close(actual, expected)


def run_rank(rank: int, store: Path) -> None:
    dist.init_process_group("gloo", store.as_uri(), rank=rank, world_size=2)
    check = partial(check_every_placement, init_device_mesh("cpu", (2,)))
    torch.manual_seed(0)
    check(tilegemm.matmul, torch.matmul, (3, 4, 7), (7, 8))
    check(tilegemm.matmul, torch.matmul, (8,), (2, 8, 4))
    # The shapes are equal, so only the activation tells DTensor's cache apart.
    for activation, apply in [
        (None, lambda y: y),
        ("relu", functional.relu),
        ("swiglu", lambda y: functional.silu(y[:, :4]) * y[:, 4:]),
    ]:
        check(
            lambda x, w, bias, residual, name=activation: tilegemm.linear(
                x, w, bias, activation=name, residual=residual
            ),
            lambda x, w, bias, residual, apply=apply: apply(x @ w.T + bias) + residual,
            *((4, 8), (8, 8), (8,), (4, 4 if activation == "swiglu" else 8)),
        )
    dist.destroy_process_group()
    # gloo's threads can abort a process while Python shuts down.
    os._exit(0)


def test_every_placement_gives_the_same_result(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(run_rank, (tmp_path / "store",), 2)


def test_tensor_parallel_example() -> None:
    run = subprocess.run(
        [sys.executable, EXAMPLE], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("the result and the gradients match") == 2
