"""The op that runs a region's kernel from Inductor's generated code.

It carries its MLIR text, so that a graph from Inductor's cache needs nothing
from the process that compiled it.
"""

import functools
from collections.abc import Sequence

import torch

import tilegemm

_library = torch.library.Library("tilegemm", "FRAGMENT")
_library.define(
    "_fused(Tensor a, Tensor b, Tensor[] inputs, str[] dtypes, str source) -> Tensor[]",
    tags=[torch.Tag.needs_exact_strides],
)
fused = torch.ops.tilegemm._fused.default


@functools.cache
def load(source: str, device: torch.device) -> tilegemm.Program:
    with torch.cuda.device(device if device.type == "cuda" else -1):
        return tilegemm.compile(source)


def _allocate(
    a: torch.Tensor,
    b: torch.Tensor,
    inputs: Sequence[torch.Tensor],
    dtypes: Sequence[str],
    source: str,
) -> list[torch.Tensor]:
    shape = (*a.shape[:-1], b.shape[-1])
    return [a.new_empty(shape, dtype=getattr(torch, dtype)) for dtype in dtypes]


def _as_numbers(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.view(torch.int8) if tensor.dtype == torch.bool else tensor


def _run(
    a: torch.Tensor,
    b: torch.Tensor,
    inputs: Sequence[torch.Tensor],
    dtypes: Sequence[str],
    source: str,
) -> list[torch.Tensor]:
    results = _allocate(a, b, inputs, dtypes, source)
    expanded = [tensor.expand_as(results[0]) for tensor in inputs]
    load(source, a.device)(a, b, *map(_as_numbers, expanded + results))
    return results


_library.impl("_fused", _run, "CompositeExplicitAutograd")
torch.library.register_fake(fused, _allocate, lib=_library)
