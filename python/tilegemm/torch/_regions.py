"""Chooses the part of an FX graph that one kernel computes.

A region is a product and elementwise ops. All its members have as many
elements as the product, in the same order, so reshapes between them vanish.

    mm -> reshape -> add(bias) -> tanh -> mul(sigmoid(gate)) -> pow -> mean
    '----------------------- the region -------------------'

`sigmoid` joins, since otherwise its result would pass through memory. `pow`
does not, since Inductor computes it for free inside `mean`.
"""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch._inductor.pattern_matcher import get_mutation_region_id
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from tilegemm._product import _MAX_SIMULATED_MULTIPLY_ADDS
from tilegemm.torch._formulas import CAST, FLOAT_TYPES, has_formula, is_constant

aten = torch.ops.aten

PRODUCTS = (
    aten.mm.default,
    aten.addmm.default,
    aten.bmm.default,
    aten.baddbmm.default,
)
# Bounds the registers that an epilogue needs, and the time to compile it.
_MAX_FOLLOWERS = 48

Size: TypeAlias = int | torch.SymInt
Axes = tuple[bool, ...]
"""For each dimension of the product, whether a tensor varies along it."""


@dataclass
class Region:
    product: Node
    followers: list[Node]
    """The product and the members that depend on it, in graph order."""
    members: list[Node]
    """The followers and what is computed only to feed them, in graph order."""
    results: list[Node]
    """The members whose values leave the kernel, through reshapes or not."""

    def reads(self) -> Iterator[tuple[Node, Axes]]:
        """The tensors that the epilogue loads. One may come more than once."""
        for member in self.members:
            for operand in _elementwise_operands(member, self.product):
                if operand not in self.members and not is_constant(operand):
                    yield operand, self.axes(member, operand)

    def axes(self, member: Node, operand: Node) -> Axes:
        axes = _find_axes(member, operand, self.product)
        assert axes is not None, "members are admitted only if their operands fit"
        return axes


def value(node: Node) -> torch.Tensor:
    """The fake tensor that stands for `node`."""
    return node.meta["val"]


def is_reshape(node: Node) -> bool:
    return node.target in (aten.reshape.default, aten.view.default)


def are_equal(x: Size, y: Size) -> bool:
    """Adds no guard: sizes that only may be equal are not."""
    return bool(statically_known_true(x == y))


def _suits_simulator(product: Node) -> bool:
    """Goes by the sizes that were seen in tracing, since only speed is at stake."""
    work = value(product).numel() * value(product.args[-1]).shape[-2]
    seen = work if isinstance(work, int) else work.node.hint
    return bool(seen is None or seen <= _MAX_SIMULATED_MULTIPLY_ADDS)


def is_supported(product: Node) -> bool:
    result = value(product)
    # BLAS does not read what it scales by 0, so NaN there must not spread.
    scales = product.kwargs.values()
    return (
        result.dtype in FLOAT_TYPES
        and (result.is_cuda or (result.is_cpu and _suits_simulator(product)))
        and all(isinstance(scale, int | float) and scale != 0 for scale in scales)
        and not any(are_equal(value(x).numel(), 0) for x in product.args)
        and all(
            (value(x).dtype, value(x).device, value(x).layout)
            == (result.dtype, result.device, torch.strided)
            for x in product.args
        )
        and _operands_fit(product, product)
    )


def bare_region(product: Node) -> Region:
    return Region(product, [product], [product], [product])


def find_region(product: Node) -> Region:
    # A dropped follower reads the results, perhaps before a kept one can run.
    members = _gather_followers(product)
    while (kept := _drop_unprofitable(members)) != members:
        members = _gather_followers(product, among=kept)
    results = [
        member
        for member in members
        if not is_reshape(member) and not set(_readers(member)) <= set(members)
    ]
    return Region(product, members, _add_producers(members), results)


# What can be in a region


def _elementwise_operands(node: Node, product: Node) -> list[Node]:
    if node is product:
        return list(node.args[:-2])
    return [operand for operand in node.args if isinstance(operand, Node)]


def _find_axes(node: Node, operand: Node, product: Node) -> Axes | None:
    """None if `operand` is broadcast along only a part of an axis."""
    if are_equal(value(operand).numel(), value(product).numel()):
        return (True,) * len(value(product).shape)
    sizes, own_sizes = list(value(node).shape), list(value(operand).shape)
    axes = []
    for length in reversed(value(product).shape):
        covered, own = 1, 1
        while not are_equal(covered, length):
            if not sizes:
                return None
            covered *= sizes.pop()
            own *= own_sizes.pop() if own_sizes else 1
        if not are_equal(own, 1) and not are_equal(own, length):
            return None
        axes.append(not are_equal(own, 1))
    return tuple(reversed(axes))


def _operands_fit(node: Node, product: Node) -> bool:
    return all(
        is_constant(operand)
        or (
            value(operand).device == value(product).device
            and _find_axes(node, operand, product) is not None
        )
        for operand in _elementwise_operands(node, product)
    )


def _can_join(node: Node, product: Node) -> bool:
    graph = product.graph
    return (
        (is_reshape(node) or has_formula(node))
        and are_equal(value(node).numel(), value(product).numel())
        and _operands_fit(node, product)
        and get_mutation_region_id(graph, node)
        == get_mutation_region_id(graph, product)
    )


def shape_source(node: Node, members: Collection[Node]) -> Node | None:
    """The reshape or product among `members` that gave `node` its shape."""
    if is_reshape(node) or node.target in PRODUCTS:
        return node
    for operand in node.all_input_nodes:
        if (
            operand in members
            and value(operand).dim() == value(node).dim()
            and (source := shape_source(operand, members))
        ):
            return source
    return None


# What is worth having in it


def _gather_followers(product: Node, among: Sequence[Node] | None = None) -> list[Node]:
    """The product, and all that can be computed before any of it is needed."""
    members = [product]
    first_outsider = None
    waiting = sorted(product.users)
    while waiting:
        node = heapq.heappop(waiting)
        if node in members:
            continue
        # Whatever precedes the first outsider cannot depend on the region.
        is_ready = first_outsider is None or all(
            operand in members or operand < first_outsider
            for operand in node.all_input_nodes
        )
        if (
            is_ready
            and (len(members) < _MAX_FOLLOWERS if among is None else node in among)
            and _can_join(node, product)
            and value(node).is_contiguous()
            and shape_source(node, members)
        ):
            members.append(node)
            for user in node.users:
                heapq.heappush(waiting, user)
        elif first_outsider is None:
            first_outsider = node
    return members


def _readers(node: Node) -> Iterator[Node]:
    """The users of `node`, looking through reshapes."""
    for user in node.users:
        yield from _readers(user) if is_reshape(user) else [user]


def _needs_memory(user: Node) -> bool:
    """Whether Inductor, too, would have to store what `user` reads."""
    if getattr(user.target, "is_view", False):
        return any(map(_needs_memory, user.users))
    tags = getattr(user.target, "tags", ())
    return torch.Tag.pointwise not in tags and torch.Tag.reduction not in tags


def _drop_unprofitable(members: list[Node]) -> list[Node]:
    """Keeps what leads to a value that is cheap to store.

    That is one which would be stored in any case, or one which takes the
    product's place: it is no wider, and no earlier value outlives it.
    """
    product = members[0]
    kept = {product}
    pending_readers: set[Node] = set()
    for member in members:
        if is_reshape(member):
            continue
        pending_readers.discard(member)
        replaces_product = (
            not pending_readers and value(member).itemsize <= value(product).itemsize
        )
        if replaces_product or any(map(_needs_memory, member.users)):
            kept.add(member)
        pending_readers.update(_readers(member))
    for member in reversed(members):
        if member in kept:
            kept.update(member.all_input_nodes)
    return [member for member in members if member in kept]


def _add_producers(followers: list[Node]) -> list[Node]:
    """Adds what only the region reads, and casts that would double its loads."""
    product, members = followers[0], set(followers)
    waiting = {x for node in followers for x in _elementwise_operands(node, product)}
    while waiting:
        node = max(waiting)
        waiting.remove(node)
        if node in members or not _can_join(node, product):
            continue
        widens = (
            node.target is CAST and value(node).itemsize > value(node.args[0]).itemsize
        )
        if widens or set(node.users) <= members:
            members.add(node)
            waiting.update(_elementwise_operands(node, product))
    return sorted(members)
