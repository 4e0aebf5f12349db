"""Evaluates the output of `gemm-compile --emit=launch-info` for one call.

Nothing here touches a GPU: a `Plan` says what to allocate and what to launch.
"""

import json
import math
import operator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]
Formula = int | str | list["Formula"]

VERSION = 1
WORKSPACE_ALIGNMENT = 256
# fmt: off
BYTES = {"f8E4M3FN": 1, "f8E5M2": 1, "f16": 2, "bf16": 2, "f32": 4, "f64": 8,
         "i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "pointer": 8}
# fmt: on


def unsigned(value: int) -> int:
    return value % 2**64


def signed(value: int) -> int:
    return unsigned(value + 2**63) - 2**63


def divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATORS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": divide,
    "rem": lambda a, b: a - b * divide(a, b),
    "udiv": lambda a, b: unsigned(a) // unsigned(b),
    "urem": lambda a, b: unsigned(a) % unsigned(b),
    "min": min,
    "max": max,
    "umin": lambda a, b: min(a, b, key=unsigned),
    "umax": lambda a, b: max(a, b, key=unsigned),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda a, b: a << b % 64,
    "shr": lambda a, b: a >> b % 64,
    "ushr": lambda a, b: unsigned(a) >> b % 64,
    "eq": operator.eq,
    "lt": operator.lt,
    "ult": lambda a, b: unsigned(a) < unsigned(b),
    "select": lambda condition, a, b: a if condition else b,
}


def load(path: str) -> dict[str, Json]:
    """The functions of a document, by name."""
    document = json.loads(Path(path).read_text())
    if document["version"] != VERSION:
        raise ValueError(f"{path} has version {document['version']}, not {VERSION}")
    return {function["name"]: function for function in document["functions"]}


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


@dataclass
class Tensor:
    address: int
    type: str
    sizes: list[int]
    strides: list[int]

    @classmethod
    def compact(cls, address: int, type: str, sizes: list[int]) -> Self:
        strides = [math.prod(sizes[dim + 1 :]) for dim in range(len(sizes))]
        return cls(address, type, sizes, strides)

    def span(self) -> int:
        """The bytes from its first element to the end of its last."""
        if 0 in self.sizes:
            return 0
        steps = zip(self.sizes, self.strides, strict=True)
        return (1 + sum((n - 1) * stride for n, stride in steps)) * BYTES[self.type]

    # These two tests are simple, and so also refuse interleaved tensors.
    def may_overlap(self, other: Self) -> bool:
        end = min(self.address + self.span(), other.address + other.span())
        return max(self.address, other.address) < end

    def may_overlap_itself(self) -> bool:
        reach = 0
        for stride, size in sorted(zip(self.strides, self.sizes, strict=True)):
            if size > 1 and stride <= reach:
                return self.span() > 0
            reach += (size - 1) * stride
        return False


class Plan:
    """The `results`, `workspace_bytes` and `launches` of one call.

    An argument is a Tensor, or the bits of a scalar. `addresses` has those of
    the constants and results by name, and that of the "workspace". Leave it out
    to learn the sizes, which hold for results that are aligned to 16 bytes.
    """

    def __init__(
        self,
        function: Json,
        arguments: list[Tensor | int],
        addresses: dict[str, int] | None = None,
    ) -> None:
        self.results = {}
        self.workspace_bytes = 0
        self.launches = []
        self._is_query = addresses is None
        self._addresses = addresses or {}
        self._variables = {}
        self._in_use = {}  # The (start, end) of each step's allocations.
        self._kept = 0  # The end of what is never released.
        for constant in function["constants"]:
            self._place(constant["name"])
        for expected, actual in zip(function["arguments"], arguments, strict=True):
            self._bind(expected, actual)
        self._run(function["steps"])

    def _evaluate(self, formula: Formula) -> int:
        if isinstance(formula, list):
            return signed(OPERATORS[formula[0]](*self._evaluate_all(formula[1:])))
        return self._variables[formula] if isinstance(formula, str) else formula

    def _evaluate_all(self, formulas: list[Formula]) -> list[int]:
        return [self._evaluate(formula) for formula in formulas]

    def _place(self, name: str) -> int:
        self._variables[name] = 0 if self._is_query else self._addresses[name]
        return self._variables[name]

    def _bind(self, expected: Json, actual: Tensor | int) -> None:
        name = expected["name"]
        if "sizes" not in expected:
            self._variables[name] = signed(actual)
            return
        require(actual.type == expected["type"], f"{name} has the wrong type")
        require(actual.address % BYTES[actual.type] == 0, f"{name} is misaligned")
        self._variables[name] = actual.address
        for dim, size in enumerate(actual.sizes):
            self._variables[f"{name}.size{dim}"] = size
            self._variables[f"{name}.stride{dim}"] = actual.strides[dim]
        require(
            len(actual.sizes) == len(expected["sizes"])
            and actual.sizes == self._evaluate_all(expected["sizes"]),
            f"{name} has the wrong sizes",
        )
        for dim, stride in enumerate(self._evaluate_all(expected["strides"])):
            is_unused = actual.sizes[dim] == 1 or 0 in actual.sizes
            is_right = stride == actual.strides[dim] >= 0
            require(is_unused or is_right, f"{name} has the wrong strides")

    def _run(self, steps: list[Json]) -> None:
        for step in steps:
            getattr(self, "_do_" + step["op"])(step)

    def _do_let(self, step: Json) -> None:
        self._variables[step["name"]] = self._evaluate(step["value"])

    def _do_if(self, step: Json) -> None:
        self._run(step["then" if self._evaluate(step["condition"]) else "else"])

    def _do_for(self, step: Json) -> None:
        for value in range(*self._evaluate_all([step["from"], step["to"], step["by"]])):
            self._variables[step["name"]] = value
            self._run(step["steps"])

    def _do_require(self, step: Json) -> None:
        require(self._evaluate(step["condition"]), step["message"])

    def _view(self, view: Json) -> Tensor:
        sizes, strides = map(self._evaluate_all, (view["sizes"], view["strides"]))
        return Tensor(self._evaluate(view["address"]), view["type"], sizes, strides)

    def _do_require_disjoint(self, step: Json) -> None:
        if self._is_query:
            return
        written = self._view(step["written"])
        require(not written.may_overlap_itself(), "a written tensor overlaps itself")
        if "other" in step:
            other = self._view(step["other"])
            require(
                (step["or_same"] and written == other)
                or not written.may_overlap(other),
                "a written tensor overlaps another",
            )

    def _compact(self, address: int, step: Json) -> Tensor:
        sizes = self._evaluate_all(step["sizes"])
        require(min(sizes, default=0) >= 0, f"{step['name']} has a negative size")
        return Tensor.compact(address, step["type"], sizes)

    def _do_result(self, step: Json) -> None:
        self.results[step["index"]] = self._compact(self._place(step["name"]), step)

    def _do_allocate(self, step: Json) -> None:
        """Takes the first free bytes that fit."""
        size = self._compact(0, step).span()
        mine = self._in_use.setdefault(step["name"], [])
        if len(mine) == step.get("live"):
            del mine[0]
        start = align(self._kept if "live" in step else self.workspace_bytes)
        for first, end in sorted(r for rs in self._in_use.values() for r in rs):
            if first < start + size and start < end:
                start = align(end)
        mine.append((start, start + size) if size else (0, 0))
        if size:
            self.workspace_bytes = max(self.workspace_bytes, start + size)
            if "live" not in step:
                self._kept = start + size
        address = self._addresses.get("workspace", 0) + start
        self._variables[step["name"]] = address if size else 0

    def _do_release(self, step: Json) -> None:
        self._in_use.pop(step["name"], None)

    def _do_tensor_map(self, step: Json) -> None:
        self._variables[step["name"]] = step | {
            "address": self._evaluate(step["address"]),
            "sizes": self._evaluate_all(step["sizes"]),
            "stride_bytes": self._evaluate_all(step["stride_bytes"]),
        }

    def _do_launch(self, step: Json) -> None:
        clusters = self._evaluate(step["clusters"])
        require(0 <= clusters * step["cluster"] < 2**31, "the grid is too large")
        parameters = [
            (p["type"], self._evaluate(p["value"])) for p in step["parameters"]
        ]
        if clusters:
            self.launches.append(
                step | {"clusters": clusters, "parameters": parameters}
            )


def align(offset: int) -> int:
    return -(-offset // WORKSPACE_ALIGNMENT) * WORKSPACE_ALIGNMENT
