"""TileGemm in PyTorch. Importing this registers our ops and our backend.

That happens by itself when a call needs the ops, and, if the package is
installed, when `torch.compile` is asked for the backend.
"""

from collections.abc import Mapping, Sequence

import torch
import torch._dynamo

from tilegemm.torch import _inference, _ops  # noqa: F401

__all__ = ["backend"]


def backend(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[object],
    *,
    mode: str = "default",
    options: Mapping[str, object] | None = None,
) -> object:
    """What `torch.compile(backend="tilegemm")` runs.

    `mode` and `options` are Inductor's.
    """
    # Inductor takes seconds to import, and the ops do without it.
    from tilegemm.torch._backend import compile_graph

    return compile_graph(module, example_inputs, mode, options or {})


# Dynamo registers an entry point by itself, and refuses a name twice.
if "tilegemm" not in torch._dynamo.list_backends():
    torch._dynamo.register_backend(backend, name="tilegemm")
