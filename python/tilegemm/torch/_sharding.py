"""Tells DTensor how our ops may run on shards.

A strategy gives the placements, along one dimension of the mesh, of the result
and of each tensor argument. DTensor picks the one that moves the least data.
"""

from collections.abc import Iterator, Sequence
from typing import Protocol

import torch
from torch.distributed.tensor import Partial, Placement, Replicate, Shard
from torch.distributed.tensor.experimental import register_sharding

Strategy = tuple[list[Placement], list[Placement]]


class _Spec(Protocol):
    shape: Sequence[int]


def _along(dim: int, shape: Sequence[int], result: Sequence[int]) -> Placement:
    """The placement of a `shape` that broadcasts to a `result` split along `dim`."""
    own = dim - len(result) + len(shape)
    return Shard(own) if own >= 0 and shape[own] == result[dim] else Replicate()


def _matmul_strategies(
    a: _Spec, b: _Spec, out_dtype: torch.dtype | None, *options: object
) -> Iterator[Strategy]:
    rank_a, rank_b = len(a.shape), len(b.shape)
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    yield [Replicate()], [Replicate(), Replicate()]
    for dim in range(len(batch)):
        yield [Shard(dim)], [_along(dim, x.shape[:-2], batch) for x in (a, b)]
    if rank_a > 1:
        yield [Shard(len(batch))], [Shard(rank_a - 2), Replicate()]
    if rank_b > 1:
        yield [Shard(len(batch) + (rank_a > 1))], [Replicate(), Shard(rank_b - 1)]
    yield [Partial()], [Shard(rank_a - 1), Shard(max(rank_b - 2, 0))]


def _linear_strategies(
    x: _Spec,
    weight: _Spec,
    bias: _Spec | None,
    residual: _Spec | None,
    out_dtype: torch.dtype | None,
    activation: str | None,
) -> Iterator[Strategy]:
    last = len(x.shape) - 1
    shape = (*x.shape[:-1], weight.shape[0])
    addends = [addend for addend in (bias, residual) if addend is not None]

    def split(dim: int) -> list[Placement]:
        return [_along(dim, addend.shape, shape) for addend in addends]

    yield [Replicate()], [Replicate()] * (2 + len(addends))
    for dim in range(last):
        yield [Shard(dim)], [Shard(dim), Replicate(), *split(dim)]
    # A shard of SwiGLU's weight would hold gates without their values.
    if activation != "swiglu":
        yield [Shard(last)], [Replicate(), Shard(0), *split(last)]
    # An activation needs the complete sum.
    if activation is None:
        yield [Partial()], [Shard(last), Shard(1), *(Partial() for _ in addends)]


def register() -> None:
    register_sharding(torch.ops.tilegemm.matmul.default)(_matmul_strategies)
    register_sharding(torch.ops.tilegemm.linear.default)(_linear_strategies)
