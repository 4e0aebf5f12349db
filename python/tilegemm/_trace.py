"""Epilogues: Python functions, recorded as they compute on a stand-in."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from tilegemm import _frameworks, _tensors

# An operation, and the indices of the earlier nodes that it takes. A "constant"
# holds its value instead, and a leaf, such as a "sum" or a "capture", its number.
Node = tuple[Any, ...]

# Higher powers by repeated multiplication would lose more than pow does.
_MAX_UNROLLED_POWER = 4


class Trace:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        # The tensors and numbers that a function brought along.
        self.captures: list[Any] = []

    def add(self, *node: Any) -> Value:
        self.nodes.append(node)
        return Value(self, len(self.nodes) - 1)

    def lift(self, value: object) -> int:
        if isinstance(value, Value):
            if value._trace is not self:
                raise ValueError("epilogue uses a value from another call")
            return value._index
        if _frameworks.find(type(value)) is None:
            number = _tensors.to_number(value)
            if number is None:
                raise TypeError(
                    "epilogue can compute with arrays and numbers, "
                    f"but not with {type(value).__name__}"
                )
            value = number
        self.captures.append(value)
        return self.add("capture", len(self.captures) - 1)._index

    def apply(self, operation: str, *values: object) -> Value:
        return self.add(operation, *map(self.lift, values))

    def get_nodes(self, result: Value) -> tuple[Node, ...]:
        """Nodes that end in `result`."""
        return tuple(self.nodes[: self.lift(result) + 1])

    def replay(
        self, nodes: Iterable[Node], y: Value, captures: Sequence[Value]
    ) -> Value:
        """Applies a recorded epilogue to `y`."""
        values: list[Value] = []
        for operation, *rest in nodes:
            if operation == "sum":
                values.append(y)
            elif operation == "capture":
                values.append(captures[rest[0]])
            elif operation == "constant":
                values.append(self.add(operation, *rest))
            else:
                values.append(self.apply(operation, *(values[i] for i in rest)))
        return values[-1]


def record(epilogue: Callable[[Value], Value]) -> tuple[tuple[Node, ...], list[Any]]:
    """The nodes of `epilogue`, which end in its result, and its captures."""
    if not callable(epilogue):
        raise TypeError(f"epilogue must be a function, not {type(epilogue).__name__}")
    trace = Trace()
    result = epilogue(trace.add("sum", 0))
    if not isinstance(result, Value):
        raise TypeError(
            "epilogue must return what it computed from its argument, "
            f"not {type(result).__name__}"
        )
    return trace.get_nodes(result), trace.captures


def _unary(operation: str) -> Callable[[Value], Value]:
    return lambda self: self._trace.apply(operation, self)


def _binary(operation: str) -> Callable[[Value, Any], Value]:
    return lambda self, other: self._trace.apply(operation, self, other)


def _reflected(operation: str) -> Callable[[Value, Any], Value]:
    return lambda self, other: self._trace.apply(operation, other, self)


class Value:
    """An element of the product, while an epilogue is traced.

    It takes arithmetic, comparisons, its methods, and the functions of NumPy and
    PyTorch that have their names. The other side may be a number, or an array
    that broadcasts to the result.
    """

    __module__ = "tilegemm"
    __slots__ = ("_index", "_trace")

    def __init__(self, trace: Trace, index: int) -> None:
        self._trace = trace
        self._index = index

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("sub"), _reflected("sub")
    __mul__, __rmul__ = _binary("mul"), _reflected("mul")
    __truediv__, __rtruediv__ = _binary("div"), _reflected("div")
    __and__, __rand__ = _binary("and"), _reflected("and")
    __or__, __ror__ = _binary("or"), _reflected("or")
    __lt__, __gt__ = _binary("lt"), _reflected("lt")
    __le__, __ge__ = _binary("le"), _reflected("le")
    __eq__, __ne__ = _binary("eq"), _binary("ne")  # type: ignore[assignment]
    __rpow__ = _reflected("pow")
    __neg__ = _unary("neg")
    __invert__ = _unary("not")
    __abs__ = abs = _unary("abs")
    exp = _unary("exp")
    log = _unary("log")
    sqrt = _unary("sqrt")
    rsqrt = _unary("rsqrt")
    tanh = _unary("tanh")
    erf = _unary("erf")
    sin = _unary("sin")
    cos = _unary("cos")
    maximum = _binary("maximum")
    minimum = _binary("minimum")

    def _constant(self, value: float) -> Value:
        return self._trace.add("constant", value)

    def __pow__(self, exponent: Any) -> Value:
        if type(exponent) in (int, float) and exponent in range(
            1, _MAX_UNROLLED_POWER + 1
        ):
            return self if exponent == 1 else self ** (exponent - 1) * self
        return self._trace.apply("pow", self, exponent)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "epilogue cannot branch on an element; use where, maximum or minimum"
        )

    def where(self, condition: Any, other: Any) -> Value:
        """This value where `condition` holds, and `other` elsewhere."""
        return self._trace.apply("where", condition, self, other)

    def clamp(self, min: Any = None, max: Any = None) -> Value:
        value = self if min is None else self.maximum(min)
        return value if max is None else value.minimum(max)

    def relu(self) -> Value:
        return self.maximum(self._constant(0))

    def sigmoid(self) -> Value:
        return self._constant(1) / (self._constant(1) + (-self).exp())

    def silu(self) -> Value:
        return self / (self._constant(1) + (-self).exp())

    def gelu(self, approximate: str = "none") -> Value:
        """With "tanh", the approximation of that name."""
        if approximate == "none":
            return self * self._trace.apply("normal_cdf", self)
        if approximate != "tanh":
            raise ValueError(
                f'approximate must be "none" or "tanh", not {approximate!r}'
            )
        # (1 + tanh(u)) / 2 is the sigmoid of 2 u, which is shorter and cannot cancel.
        constant, scale = self._constant, -2 * math.sqrt(2 / math.pi)
        slope = constant(scale) + constant(0.044715 * scale) * (self * self)
        return self / (constant(1) + (self * slope).exp())

    def _call(self, function: Any, arguments: Any, keywords: dict[str, Any]) -> Value:
        """Applies the method that has the name of a framework's function."""
        name = function.__name__
        keywords = dict(keywords)
        if keywords.pop("inplace", False):
            raise TypeError(f"epilogue cannot use {name} in place")
        if name == "where" and len(arguments) == 3 and not keywords:
            if function.__qualname__.startswith("Tensor"):
                arguments = arguments[1], arguments[0], arguments[2]
            return self._trace.apply("where", *arguments)
        method = _METHODS.get(name, name)
        if method not in _METHODS.values() or not arguments:
            raise TypeError(f"epilogue cannot use the function {name}")
        first = Value(self._trace, self._trace.lift(arguments[0]))
        result: Value = getattr(first, method)(*arguments[1:], **keywords)
        return result

    def __array_ufunc__(
        self, ufunc: Any, method: str, *arguments: Any, **keywords: Any
    ) -> Value:
        if method != "__call__" or keywords:
            raise TypeError(f"epilogue can use {ufunc.__name__} only elementwise")
        return self._call(ufunc, arguments, {})

    def __array_function__(
        self, function: Any, types: Any, arguments: Any, keywords: dict[str, Any]
    ) -> Value:
        return self._call(function, arguments, keywords)

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Value:
        for value in (*arguments, *(keywords or {}).values()):
            if isinstance(value, Value):
                return value._call(function, arguments, keywords or {})
        raise TypeError(f"epilogue cannot use the function {function.__name__}")


# The names that the frameworks have for each method.
_METHODS = {
    name: method
    for method, names in {
        "__add__": "add",
        "__sub__": "sub subtract",
        "__mul__": "mul multiply",
        "__truediv__": "div divide true_divide",
        "__pow__": "pow power",
        "__neg__": "neg negative",
        "__and__": "logical_and bitwise_and",
        "__or__": "logical_or bitwise_or",
        "__invert__": "logical_not invert",
        "__lt__": "lt less",
        "__le__": "le less_equal",
        "__gt__": "gt greater",
        "__ge__": "ge greater_equal",
        "__eq__": "eq equal",
        "__ne__": "ne not_equal",
        "abs": "absolute",
        "clamp": "clip",
    }.items()
    for name in names.split()
} | {name: name for name in vars(Value) if name[0] != "_" and name != "where"}
