"""The torch.compile backend: Inductor, after a pass that takes the products."""

import logging
import operator
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from torch._inductor import config, list_mode_options
from torch._inductor.compile_fx import compile_fx
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files
from torch.fx import Graph, GraphModule, Node

import tilegemm
from tilegemm._runtime import is_batch_invariant
from tilegemm.torch._emit import emit
from tilegemm.torch._fused import fused, load
from tilegemm.torch._regions import (
    PRODUCTS,
    Axes,
    Region,
    bare_region,
    find_region,
    is_reshape,
    is_supported,
    shape_source,
    value,
)

aten = torch.ops.aten
_log = logging.getLogger("tilegemm.torch")
# It sees the forward and the backward graph, each decomposed and functional.
_HOOK = "post_grad_custom_pre_pass"


def compile_graph(
    module: GraphModule,
    example_inputs: Sequence[object],
    mode: str,
    options: Mapping[str, object],
) -> object:
    if is_batch_invariant():
        _log.warning(
            "torch.compile is not batch-invariant: what is fused, and what Inductor "
            "multiplies itself, depends on the sizes"
        )
    # Our kernels take any alignment, so Inductor need not pad their operands.
    settings = {"shape_padding": False, **list_mode_options(mode), **options}
    users_pass = settings.get(_HOOK, getattr(config, _HOOK))
    settings[_HOOK] = _TakeProducts(users_pass)
    return compile_fx(module, example_inputs, config_patches=settings)


class _TakeProducts(CustomGraphPass):  # type: ignore[misc]
    def __init__(self, users_pass: Callable[[Graph], None] | None) -> None:
        self.users_pass = users_pass

    def __call__(self, graph: Graph) -> None:
        if self.users_pass:
            self.users_pass(graph)
        for product in [node for node in graph.nodes if node.target in PRODUCTS]:
            if not _take(product):
                _log.info("left to Inductor: %s", product.format_node())
        graph.lint()

    def uuid(self) -> object:
        """Our part of the key to Inductor's cache; None turns that off."""
        sources = tuple(sorted(map(str, Path(__file__).parent.glob("*.py"))))
        ours = get_hash_for_files(sources, extra=tilegemm.__version__)
        if not self.users_pass:
            return ours
        theirs = isinstance(self.users_pass, CustomGraphPass) and self.users_pass.uuid()
        return (ours, theirs) if theirs else None


def _take(product: Node) -> bool:
    if not product.users or not is_supported(product):
        return False
    return _replace(find_region(product)) or _replace(bare_region(product))


def _replace(region: Region) -> bool:
    """Puts a kernel in the place of `region`, unless the compiler refuses it."""
    product = region.product
    with value(product).fake_mode:
        inputs = {read: _fake_input(product, *read) for read in region.reads()}
        source = emit(region, inputs)
    _log.debug("%s becomes\n%s", ", ".join(map(str, region.members)), source)
    # Inductor copies arguments into one-line comments.
    source = " ".join(source.split())
    try:
        load(source, value(product).device)
    except tilegemm.CompileError as error:
        _log.warning("cannot compile a kernel for %s: %s", product, error)
        return False

    graph = product.graph
    dtypes = [str(value(x).dtype).removeprefix("torch.") for x in region.results]
    exits = _find_exits(region)
    needed = [product, *(node for node, _ in inputs)]
    needed += [size for node in exits for size in _size_nodes(node, region)]
    with graph.inserting_before(max(needed).next):
        tensors = [_reshape_input(product, *read) for read in inputs]
        call = _call(graph, fused, *product.args[-2:], tensors, dtypes, source)
        # Without this, Inductor would be free to choose other strides.
        call.meta["eager_input_vals"] = (_fake_arguments(call.args), {})
        for node, result in exits.items():
            stored = _call(graph, operator.getitem, call, region.results.index(result))
            if (origin := _origin(node, region)) is not product:
                stored = _call(graph, aten.reshape.default, stored, origin.args[1])
            node.replace_all_uses_with(stored, lambda user: user not in region.members)
    for member in reversed(region.members):
        if not member.users:
            graph.erase_node(member)
    return True


def _find_exits(region: Region) -> dict[Node, Node]:
    """Maps each member that is used outside to the result that holds it."""
    holders = {result: result for result in region.results}
    for member in region.members:
        if is_reshape(member) and member.args[0] in holders:
            holders[member] = holders[member.args[0]]
    return {
        member: result
        for member, result in holders.items()
        if not set(member.users) <= set(region.members)
    }


def _origin(node: Node, region: Region) -> Node:
    origin = shape_source(node, region.followers)
    assert origin is not None, "followers are admitted only with a source"
    return origin


def _size_nodes(node: Node, region: Region) -> list[Node]:
    origin = _origin(node, region)
    sizes = () if origin is region.product else origin.args[1]
    return [size for size in sizes if isinstance(size, Node)]


def _fake_input(product: Node, node: Node, axes: Axes) -> torch.Tensor:
    lengths = zip(value(product).shape, axes, strict=True)
    return value(node).reshape([length if varies else 1 for length, varies in lengths])


def _reshape_input(product: Node, node: Node, axes: Axes) -> Node:
    """`node` in the product's shape, with 1 wherever it is broadcast."""
    a, b = product.args[-2:]

    def length(dim: int) -> int | Node:
        factor = b if dim == len(axes) - 1 else a
        size = value(factor).shape[dim]
        if isinstance(size, int):
            return size
        return _call(product.graph, aten.sym_size.int, factor, dim)

    shape = [length(dim) if varies else 1 for dim, varies in enumerate(axes)]
    return _call(product.graph, aten.reshape.default, node, shape)


def _fake_arguments(arguments: tuple[object, ...]) -> tuple[object, ...]:
    return tuple(torch.fx.map_arg(arguments, value))


def _call(graph: Graph, op: Callable[..., object], *arguments: object) -> Node:
    """Inserts a node, with the fake result that Inductor expects on it."""
    node = graph.call_function(op, arguments)
    fakes = _fake_arguments(arguments)
    with torch._guards.detect_fake_mode(fakes):
        node.meta["val"] = op(*fakes)
    return node
