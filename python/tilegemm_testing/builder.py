"""Writes a function on tensors as MLIR text, one op at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Dim:
    """A dimension. Tensors that share one are indexed by the same loop in it."""

    size: int
    dynamic: bool = False


Dims = tuple[Dim, ...]


@dataclass(frozen=True)
class Tensor:
    name: str
    dims: Dims
    element: str

    @property
    def type(self) -> str:
        return tensor_type(self.dims, self.element)


def tensor_type(dims: Dims, element: str) -> str:
    sizes = ["?" if dim.dynamic else str(dim.size) for dim in dims]
    return f"tensor<{'x'.join([*sizes, element])}>"


def is_float(element: str) -> bool:
    return not element.startswith("i")


def width(element: str) -> int:
    return 8 if element.startswith("f8") else int(element.lstrip("bfi"))


def volume(dims: Sequence[Dim]) -> int:
    return math.prod(dim.size for dim in dims)


def _operands(tensors: Sequence[Tensor]) -> str:
    names = ", ".join(tensor.name for tensor in tensors)
    return f"{names} : {', '.join(tensor.type for tensor in tensors)}"


def _maps(loops: Dims, tensors: Sequence[Tensor]) -> str:
    def indices(dims: Dims) -> str:
        return ", ".join(f"d{loops.index(dim)}" for dim in dims)

    maps = (f"affine_map<({indices(loops)}) -> ({indices(t.dims)})>" for t in tensors)
    return f"indexing_maps = [{', '.join(maps)}]"


class Builder:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.arguments: list[str] = []
        #: For each argument, the value of gemm-run's `--input`.
        self.inputs: list[str] = []
        self._count = 0
        self._indent = 1
        self._holders: dict[Dim, Tensor] = {}

    def finish(self, results: Sequence[Tensor]) -> str:
        arguments = ",\n    ".join(self.arguments)
        types = ", ".join(result.type for result in results)
        head = f"func.func @drawn({arguments})\n    -> ({types}) {{"
        return "\n".join([head, *self.lines, f"  return {_operands(results)}", "}\n"])

    def _name(self) -> str:
        self._count += 1
        return f"%v{self._count}"

    def _line(self, text: str) -> None:
        self.lines.append("  " * self._indent + text)

    def emit(self, text: str) -> str:
        name = self._name()
        self._line(f"{name} = {text}")
        return name

    def _tensor(self, name: str, dims: Dims, element: str) -> Tensor:
        tensor = Tensor(name, dims, element)
        for dim in dims:
            self._holders.setdefault(dim, tensor)
        return tensor

    # Scalars

    def constant(self, value: float, element: str) -> str:
        text = f"{value:.9e}" if is_float(element) else str(int(value))
        return self.emit(f"arith.constant {text} : {element}")

    def apply(self, op: str, element: str, *operands: str) -> str:
        return self.emit(f"{op} {', '.join(operands)} : {element}")

    def cast(self, value: str, source: str, target: str, unsigned: bool = False) -> str:
        if source == target:
            return value
        sign = "u" if unsigned else "s"
        if is_float(source) != is_float(target):
            op = f"fpto{sign}i" if is_float(source) else f"{sign}itofp"
        elif width(source) == width(target):
            return self.cast(self.cast(value, source, "f32"), "f32", target)
        elif width(source) < width(target):
            op = "extf" if is_float(source) else f"ext{sign}i"
        else:
            op = "truncf" if is_float(source) else "trunci"
        return self.emit(f"arith.{op} {value} : {source} to {target}")

    def scalar_argument(self, element: str) -> str:
        name = self._name()
        self.arguments.append(f"{name}: {element}")
        self.inputs.append("")
        return name

    def _size(self, dim: Dim) -> str:
        if not dim.dynamic:
            return str(dim.size)
        holder = self._holders[dim]
        axis = self.constant(holder.dims.index(dim), "index")
        return self.emit(f"tensor.dim {holder.name}, {axis} : {holder.type}")

    # Tensors

    def argument(self, dims: Dims, element: str) -> Tensor:
        tensor = self._tensor(self._name(), dims, element)
        self.arguments.append(f"{tensor.name}: {tensor.type}")
        self.inputs.append("x".join(str(dim.size) for dim in dims))
        return tensor

    def knows(self, dims: Dims) -> bool:
        """Whether the function can tell these sizes yet."""
        return all(not dim.dynamic or dim in self._holders for dim in dims)

    def dense(self, dims: Dims, element: str, draw: Callable[[], float]) -> Tensor:
        def nest(rest: Dims) -> str:
            if not rest:
                return str(float(draw()) if is_float(element) else int(draw()))
            return f"[{', '.join(nest(rest[1:]) for _ in range(rest[0].size))}]"

        text = f"arith.constant dense<{nest(dims)}> : {tensor_type(dims, element)}"
        return self._tensor(self.emit(text), dims, element)

    def empty(self, dims: Dims, element: str) -> Tensor:
        sizes = ", ".join(self._size(dim) for dim in dims if dim.dynamic)
        text = f"tensor.empty({sizes}) : {tensor_type(dims, element)}"
        return self._tensor(self.emit(text), dims, element)

    def named(
        self, op: str, inputs: Sequence[Tensor], init: Tensor, suffix: str | None = None
    ) -> Tensor:
        """A named linalg op; `suffix` stands in place of its result type."""
        suffix = f"-> {init.type}" if suffix is None else suffix
        text = f"linalg.{op} ins({_operands(inputs)}) outs({_operands([init])})"
        return Tensor(self.emit(f"{text} {suffix}"), init.dims, init.element)

    def mapped(
        self, op: str, loops: Dims, inputs: Sequence[Tensor], init: Tensor
    ) -> Tensor:
        return self.named(f"{op} {_maps(loops, [*inputs, init])}", inputs, init)

    def fill(self, dims: Dims, element: str, value: float) -> Tensor:
        scalar, init = self.constant(value, element), self.empty(dims, element)
        text = f"linalg.fill ins({scalar} : {element}) outs({_operands([init])})"
        return Tensor(self.emit(f"{text} -> {init.type}"), dims, element)

    def generic(
        self,
        loops: Dims,
        inputs: Sequence[Tensor],
        init: Tensor,
        body: Callable[[list[str]], str],
    ) -> Tensor:
        """`body` takes an element of each input and of `init`."""
        tensors = [*inputs, init]
        kinds = ('"parallel"' if loop in init.dims else '"reduction"' for loop in loops)
        name = self.emit(f"linalg.generic {{{_maps(loops, tensors)},")
        self._line(f"    iterator_types = [{', '.join(kinds)}]}}")
        self._line(f"    ins({_operands(inputs)}) outs({_operands([init])}) {{")
        elements = [self._name() for _ in tensors]
        typed = (f"{e}: {t.element}" for e, t in zip(elements, tensors, strict=True))
        self._line(f"^bb0({', '.join(typed)}):")
        self._indent += 1
        self._line(f"linalg.yield {body(elements)} : {init.element}")
        self._indent -= 1
        self._line(f"}} -> {init.type}")
        return Tensor(name, init.dims, init.element)

    def transpose(self, x: Tensor, dims: Dims) -> Tensor:
        order = [x.dims.index(dim) for dim in dims]
        init = self.empty(dims, x.element)
        return self.named("transpose", [x], init, f"permutation = {order}")

    def broadcast(self, x: Tensor, dims: Dims) -> Tensor:
        added = [axis for axis, dim in enumerate(dims) if dim not in x.dims]
        init = self.empty(dims, x.element)
        return self.named("broadcast", [x], init, f"dimensions = {added}")

    def slice(self, x: Tensor, axis: int, dim: Dim, start: int, step: int) -> Tensor:
        dims = (*x.dims[:axis], dim, *x.dims[axis + 1 :])
        starts = [start if i == axis else 0 for i in range(len(dims))]
        steps = [step if i == axis else 1 for i in range(len(dims))]
        sizes = ", ".join(self._size(each) for each in dims)
        text = f"tensor.extract_slice {x.name}{starts} [{sizes}] {steps}"
        types = f"{x.type} to {tensor_type(dims, x.element)}"
        return self._tensor(self.emit(f"{text} : {types}"), dims, x.element)

    @staticmethod
    def _groups(rank: int, axis: int) -> list[list[int]]:
        """Joins `axis` with the next, of `rank` in all."""
        groups = [[i] for i in range(rank) if i != axis + 1]
        groups[axis].append(axis + 1)
        return groups

    def collapse(self, x: Tensor, axis: int, dim: Dim) -> Tensor:
        dims = (*x.dims[:axis], dim, *x.dims[axis + 2 :])
        text = f"tensor.collapse_shape {x.name} {self._groups(len(x.dims), axis)}"
        types = f"{x.type} into {tensor_type(dims, x.element)}"
        return self._tensor(self.emit(f"{text} : {types}"), dims, x.element)

    def expand(self, x: Tensor, axis: int, parts: tuple[Dim, Dim]) -> Tensor:
        dims = (*x.dims[:axis], *parts, *x.dims[axis + 1 :])
        sizes = ", ".join(self._size(dim) for dim in dims)
        text = f"tensor.expand_shape {x.name} {self._groups(len(dims), axis)}"
        types = f"{x.type} into {tensor_type(dims, x.element)}"
        name = self.emit(f"{text} output_shape [{sizes}] : {types}")
        return self._tensor(name, dims, x.element)
