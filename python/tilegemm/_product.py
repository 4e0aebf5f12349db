"""Planning a product: from the arrays of a call to a program and its views."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tilegemm import _dtypes, _gemm, _matrices, _native, _runtime, _scalar_ir, _tensors
from tilegemm._dtypes import DType
from tilegemm._frameworks import get_compact_strides
from tilegemm._matrices import Matrix
from tilegemm._tensors import Tensor
from tilegemm._trace import Node, Trace, Value

_FACTOR_FAMILIES = (
    (_dtypes.F16,),
    (_dtypes.BF16,),
    (_dtypes.F32,),
    (_dtypes.F64,),
    (_dtypes.E4M3, _dtypes.E5M2),
    (_dtypes.I8, _dtypes.U8),
)
_MAX_SIMULATED_MULTIPLY_ADDS = 1 << 31

_sources: dict[tuple[str, tuple[str, ...]], _runtime.Source] = {}


def _choose_result_type(a: Tensor, b: Tensor) -> DType:
    family = next((f for f in _FACTOR_FAMILIES if a.dtype in f), None)
    if family is None:
        raise TypeError(f"{a.name} has type {a.dtype}, which cannot be multiplied")
    if b.dtype not in family:
        raise TypeError(f"{b.name} has type {b.dtype}, but {a.name} has {a.dtype}")
    if not a.dtype.is_float:
        return _dtypes.I32
    return _dtypes.BF16 if a.dtype.bits == 8 else a.dtype


class Product:
    """`a` times `b`, as torch.matmul has it, and an epilogue that is being built."""

    def __init__(
        self,
        operands: tuple[Any, ...],
        a: Matrix,
        b: Matrix,
        *,
        is_gated: bool = False,
        clauses: _gemm.Clauses | None = None,
    ) -> None:
        """If it `is_gated`, each half of the columns of `b` has sums of its own."""
        self._operands = operands
        self._clauses = clauses or _gemm.Clauses()
        self._tensors = [each.tensor for each in (a, b, *self._clauses.matrices)]
        _tensors.check_together(self._tensors)
        self._default_type = _choose_result_type(a.tensor, b.tensor)
        for factor in (a, b):
            if not factor.shape:
                raise ValueError(f"{factor.tensor.name} must have a dimension")

        # A vector is a matrix whose added dimension the result lacks.
        self._lacks_rows, self._lacks_columns = len(a.shape) == 1, len(b.shape) == 1
        a = a.unsqueeze(-2) if self._lacks_rows else a
        b = b.unsqueeze(-1) if self._lacks_columns else b
        if a.shape[-1] != b.shape[-2]:
            raise ValueError(
                f"{a.tensor.name} and {b.tensor.name} cannot be multiplied: their "
                f"shapes are {a.tensor.shape} and {b.tensor.shape}"
            )
        # The batch of a grouped product is b's alone.
        batch = () if self._clauses.offsets else _matrices.broadcast_batches(a, b)
        self._a = a.broadcast(batch + a.shape[-2:])
        b = b if self._clauses.offsets else b.broadcast(batch + b.shape[-2:])
        self._b = b.halve() if is_gated else (b,)
        self.shape = (
            *batch,
            *(() if self._lacks_rows else a.shape[-2:-1]),
            *(() if self._lacks_columns else self._b[0].shape[-1:]),
        )

        self._trace = Trace()
        self._inputs: dict[Node, Matrix] = {}
        self._scalars: dict[Node, str] = {}
        self.sums = [self._trace.add("sum", i) for i in range(len(self._b))]

    def _fit(self, matrix: Matrix) -> Matrix:
        """From the result's shape as the user sees it, to batch... x M x N."""
        if self._clauses.offsets and len(matrix.shape) > 2:
            return matrix.broadcast(self._clauses.offsets.shape + self.shape)
        matrix = matrix.broadcast(self.shape)
        matrix = matrix.unsqueeze(-1) if self._lacks_columns else matrix
        return matrix.unsqueeze(-2) if self._lacks_rows else matrix

    def add_input(self, matrix: Matrix) -> Value:
        leaf = "input", len(self._inputs)
        self._inputs[leaf] = self._fit(matrix)
        self._tensors.append(matrix.tensor)
        return self._trace.add(*leaf)

    def add_operand(self, name: str, source: int) -> Value:
        """An operand of the call, which is a number or an array."""
        operand = self._operands[source]
        if type(operand) not in (int, float):
            return self.add_input(Matrix.of(_tensors.read(name, source, operand)))
        self._scalars["scalar", source] = name
        return self._trace.add("scalar", source)

    def apply(self, epilogue: Sequence[Node], y: Value, first_capture: int) -> Value:
        """Applies a recorded epilogue, whose captures are the last operands."""
        captures = [
            self.add_operand(f"the epilogue's operand {number}", source)
            for number, source in enumerate(range(first_capture, len(self._operands)))
        ]
        return self._trace.replay(epilogue, y, captures)

    def _describe_result(self, out: Tensor | None, out_dtype: object) -> Tensor:
        name = "out_dtype" if out is None else "out"
        dtype = out.dtype if out else self._default_type
        if out_dtype is not None:
            dtype = _dtypes.parse("out_dtype", out_dtype)
        if dtype is _dtypes.BOOL or (self._default_type.is_float > dtype.is_float):
            factor = self._a.tensor.dtype
            raise TypeError(f"{name} cannot be {dtype} for a product of {factor}")
        if out is None:
            return replace(
                self._a.tensor,
                name="the result",
                source=len(self._operands),
                dtype=dtype,
                shape=self.shape,
                strides=get_compact_strides(self.shape),
                address=0,
            )
        if out.dtype is not dtype:
            raise TypeError(f"out has type {out.dtype}, but out_dtype is {dtype}")
        if out.shape != self.shape:
            raise ValueError(f"out has shape {out.shape}, but must have {self.shape}")
        out.check_writable()
        return out

    def _check_integers(self) -> None:
        for tensor in self._tensors:
            if tensor.dtype.is_float:
                what = f"{tensor.name}, of type {tensor.dtype},"
                raise _scalar_ir.refuse_integers(what)
        for (_, source), name in self._scalars.items():
            if isinstance(self._operands[source], float):
                raise _scalar_ir.refuse_integers(f"{name}, a float,")

    def _check_simulated_size(self) -> None:
        work = math.prod(self._a.shape) * sum(b.shape[-1] for b in self._b)
        if work > _MAX_SIMULATED_MULTIPLY_ADDS:
            raise ValueError(
                f"{self._a.tensor.name} is on the CPU, and {work} multiply-adds are "
                f"too many for the simulator, which takes 2^31"
            )

    def plan(
        self,
        y: Value,
        *,
        out: Tensor | None = None,
        out_dtype: object = None,
        schedule: object = None,
        retry: Callable[..., Any],
    ) -> _native.Plan | Callable[..., Any]:
        """Stores `y`. `retry` repeats the call on other operands."""
        result = self._describe_result(out, out_dtype)
        _tensors.check_together([*self._tensors, result])
        if not result.dtype.is_float:
            self._check_integers()
        if result.gpu is None:
            self._check_simulated_size()
        if copy := _runtime.copy_backwards(self._tensors, retry):
            return copy

        with_rows = [self._a, self._fit(Matrix.of(result)), *self._inputs.values()]
        (a, stored, *inputs), b = (
            (with_rows, list(self._b))
            if self._clauses.offsets
            else _matrices.merge_batches(with_rows, self._b)
        )
        text, views = _gemm.write(
            _gemm.Gemm(
                a,
                b,
                stored,
                dict(zip(self._inputs, inputs, strict=True)),
                self._scalars,
                self._trace.get_nodes(y),
                self._clauses,
            )
        )
        options = _runtime.format_options(schedule=schedule)
        source = _sources.setdefault(
            (text, options), _runtime.Source(text.encode(), options)
        )
        program, _, workspace_bytes = _runtime.query(
            _runtime.Call(source, views, [*self._tensors, result], self._operands)
        )
        return _runtime.make_plan(
            program,
            views,
            like=(a.tensor, self._operands[a.tensor.source]),
            new_arrays=[] if out else [(self.shape, result.dtype)],
            workspace_bytes=workspace_bytes,
            written=[out.source] if out else [],
            returned=out.source if out else None,
        )
