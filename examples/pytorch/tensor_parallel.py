"""A column-parallel and a row-parallel linear layer on two ranks.

    python examples/pytorch/tensor_parallel.py

The ranks talk through gloo and multiply on the simulator, so this needs no
GPU. With one GPU for each rank, use "nccl" and a "cuda" mesh instead.
"""

import os
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Partial, Replicate, Shard, distribute_tensor
from torch.nn import functional

import tilegemm

RANKS = 2


def run_rank(rank: int, store: Path) -> None:
    dist.init_process_group("gloo", store.as_uri(), rank=rank, world_size=RANKS)
    mesh = init_device_mesh("cpu", (RANKS,))

    torch.manual_seed(0)
    shapes = (8, 16), (32, 16), (32,), (16, 32)
    whole = [torch.randn(shape).div(4).requires_grad_() for shape in shapes]
    placements = Replicate(), Shard(0), Shard(0), Shard(1)
    sharded = [
        distribute_tensor(tensor, mesh, [placement])
        for tensor, placement in zip(whole, placements, strict=True)
    ]

    x, up, bias, down = sharded
    # Each rank computes half of the hidden features, activation included.
    hidden = tilegemm.linear(x, up, bias, activation="gelu")
    assert hidden.placements == (Shard(1),)
    # Each rank sums over its half; one all-reduce completes the sum.
    partial = tilegemm.linear(hidden, down)
    assert partial.placements == (Partial(),)
    y = partial.full_tensor()
    y.square().sum().backward()

    x, up, bias, down = whole
    expected = functional.gelu(x @ up.T + bias) @ down.T
    expected.square().sum().backward()
    torch.testing.assert_close(y, expected)
    for shards, tensor in zip(sharded, whole, strict=True):
        torch.testing.assert_close(shards.grad.full_tensor(), tensor.grad)
    print(f"rank {rank}: the result and the gradients match", flush=True)
    dist.destroy_process_group()
    # gloo's threads can abort a process while Python shuts down.
    os._exit(0)


if __name__ == "__main__":
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(run_rank, (Path(folder, "store"),), RANKS)
