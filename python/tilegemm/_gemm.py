"""One product with its epilogue, as a function around a `tile.gemm`.

The text is what a variant is compiled from, so it says no more about the call
than the kernels gain from: never M, a batch size or the distance between rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tilegemm import _dtypes, _scalar_ir
from tilegemm._dtypes import DType
from tilegemm._matrices import Matrix
from tilegemm._runtime import View
from tilegemm._trace import Node

_MAX_BATCH_RANK = 3
_MAX_RANK = 8

# A size or a stride; None if only the launch knows it.
Extent = int | None


def get_sum_type(factor: DType) -> DType:
    if not factor.is_float:
        return _dtypes.I32
    return _dtypes.F64 if factor is _dtypes.F64 else _dtypes.F32


@dataclass(frozen=True)
class Scales:
    """An element for each block of a factor."""

    matrix: Matrix
    block: tuple[int, int]


@dataclass(frozen=True)
class Packing:
    """B as words of levels, each of which stands for (level - zero point) * scale."""

    words: Matrix
    # Such as "si4".
    level: str
    scales: Matrix
    zero_points: Matrix | None
    group_size: int


@dataclass(frozen=True)
class Clauses:
    """What a quantised or grouped product has beyond a plain one."""

    scale_a: Scales | None = None
    scale_b: Scales | None = None
    fast_accumulation: bool = False
    packing: Packing | None = None
    offsets: Matrix | None = None

    @property
    def matrices(self) -> list[Matrix]:
        found = [each.matrix for each in (self.scale_a, self.scale_b) if each]
        others = [self.offsets]
        if packing := self.packing:
            others += [packing.words, packing.scales, packing.zero_points]
        return found + [each for each in others if each]


@dataclass(frozen=True)
class Gemm:
    a: Matrix
    b: Sequence[Matrix]
    result: Matrix
    # What the leaves of `nodes` stand for: matrices, and scalars by name.
    inputs: dict[Node, Matrix]
    scalars: dict[Node, str]
    nodes: Sequence[Node]
    clauses: Clauses

    @property
    def sum_type(self) -> DType:
        if self.clauses.scale_a or self.clauses.scale_b:
            return _dtypes.F32
        return get_sum_type(self.a.tensor.dtype)

    @property
    def compute_type(self) -> DType:
        sums, result = self.sum_type, self.result.tensor.dtype
        if not result.is_float:
            types = [result, *(matrix.tensor.dtype for matrix in self.inputs.values())]
            return _dtypes.I64 if _dtypes.I64 in types else sums
        return _dtypes.F64 if _dtypes.F64 in (sums, result) else _dtypes.F32

    def choose_static_sizes(self) -> tuple[Extent, Extent]:
        """N and K, unless they are likely to change from call to call.

        A weight has few shapes. But the sizes of attention follow the sequence,
        and the K of a weight's gradient the batch.
        """
        k, n = self.b[0].shape[-2:]
        is_batched = any(self.b[0].strides[:-2]) and not self.clauses.offsets
        is_gradient = self.a.contiguous_dim == 0 and not self.clauses.matrices

        def keep(size: int, may_change: bool) -> Extent:
            return None if may_change and size.bit_count() != 1 else size

        return keep(n, is_batched), keep(k, is_batched or is_gradient)


def _format_type(
    dtype: DType, sizes: Sequence[Extent], strides: Sequence[Extent]
) -> str:
    def show(extent: Extent) -> str:
        return "?" if extent is None else str(extent)

    shape = "x".join([*map(show, sizes), dtype.mlir])
    return f"memref<{shape}, strided<[{', '.join(map(show, strides))}], offset: ?>>"


def _join(values: Sequence[tuple[str, str]], part: int) -> str:
    """Their names (0) or types (1)."""
    return ", ".join(value[part] for value in values)


class _Writer:
    def __init__(self, gemm: Gemm) -> None:
        self.gemm = gemm
        self.outer_rank = max(len(gemm.result.shape) - 2 - _MAX_BATCH_RANK, 0)
        self.views: list[View] = []
        self.parameters: list[str] = []
        self.lines: list[str] = []

    def add_parameter(self, view: View, mlir_type: str) -> str:
        name = f"%p{len(self.views)}"
        self.views.append(view)
        self.parameters.append(f"{name}: {mlir_type}")
        return name

    def add_matrix(
        self, matrix: Matrix, rows: Extent, columns: Extent, *, is_factor: bool = False
    ) -> tuple[str, str]:
        """The name and type of `matrix` as the product takes it."""
        tensor, shape, strides = matrix.tensor, matrix.shape, matrix.strides
        is_grouped = self.gemm.clauses.offsets is not None
        is_shared = is_factor and not any(strides[:-2]) and not is_grouped
        if is_shared:
            shape, strides = shape[-2:], strides[-2:]
        dim = matrix.contiguous_dim
        sizes = [*(size if is_grouped else None for size in shape[:-2]), rows, columns]
        known: list[Extent] = [None] * len(shape)
        if not is_factor and matrix is not self.gemm.result:
            known[-2:] = [0 if stride == 0 else None for stride in strides[-2:]]
        if dim is not None:
            known[dim - 2] = 1

        dtype = _dtypes.I8 if tensor.dtype is _dtypes.BOOL else tensor.dtype
        offset = matrix.offset * dtype.size
        view = View(tensor.name, tensor.source, dtype.dlpack, shape, strides, offset)
        mlir_type = _format_type(dtype, sizes, known)
        name = self.add_parameter(view, mlir_type)
        if self.outer_rank:
            if not is_shared:
                return self._slice(name, dtype, sizes, known)
        # This spares the kernels for other alignments. Where it depends on M, the
        # launch decides, so that one variant serves every M.
        elif (
            dim is not None
            and matrix.is_aligned(dim)
            and (dim or (is_factor and matrix is not self.gemm.a))
        ):
            aligned = f"{name}_aligned"
            self.lines.append(
                f"{aligned} = tile.require_aligned {name} along {dim} : {mlir_type}"
            )
            return aligned, mlir_type
        return name, mlir_type

    def _add_small(self, matrix: Matrix, across: int | None = None) -> tuple[str, str]:
        """Scales or offsets. A known stride `across` K saves registers."""
        tensor, rank = matrix.tensor, len(matrix.shape)
        view = View(
            tensor.name,
            tensor.source,
            tensor.dtype.dlpack,
            matrix.shape,
            matrix.strides,
        )
        sizes = matrix.shape if matrix is self.gemm.clauses.offsets else [None] * rank
        strides: list[Extent] = [None] * rank
        if across is not None and matrix.strides[across] in (
            1,
            matrix.shape[1 - across],
        ):
            strides[across] = matrix.strides[across]
        mlir_type = _format_type(tensor.dtype, sizes, strides)
        return self.add_parameter(view, mlir_type), mlir_type

    def _write_clauses(self) -> str:
        clauses, words = self.gemm.clauses, []
        if clauses.offsets:
            words.append("groups({} : {})".format(*self._add_small(clauses.offsets)))
        for side, scales in (("a", clauses.scale_a), ("b", clauses.scale_b)):
            if scales:
                name, mlir_type = self._add_small(scales.matrix, "ab".index(side))
                block = list(scales.block)
                words.append(f"scale_{side}({name} block {block} : {mlir_type})")
        if packing := clauses.packing:
            words.append(f"packed_b({packing.level})")
            words.append(f"repeat_b [{packing.group_size}, 1]")
        flags = {
            "unsigned_a": self.gemm.a.tensor.dtype.is_unsigned,
            "unsigned_b": self.gemm.b[0].tensor.dtype.is_unsigned,
            "fast_accumulation": clauses.fast_accumulation,
        }
        if names := [name for name, is_set in flags.items() if is_set]:
            words.append(f"{{{', '.join(names)}}}")
        return "".join(f" {word}" for word in words)

    def _write_prologue(self) -> str:
        packing = self.gemm.clauses.packing
        if not packing:
            return ""
        element = packing.scales.tensor.dtype.mlir
        inputs, arguments = [self._add_small(packing.scales, 1)], ["%level", "%scale"]
        lines, level = [], "%level"
        if packing.zero_points:
            inputs.append(self._add_small(packing.zero_points, 1))
            arguments.append("%zero")
            lines.append(f"%centred = arith.subf %level, %zero : {element}")
            level = "%centred"
        return "\n".join(
            [
                f" prologue_b({_join(inputs, 0)} : {_join(inputs, 1)}) {{",
                f"^bb0({', '.join(f'{name}: {element}' for name in arguments)}):",
                *lines,
                f"%weight = arith.mulf {level}, %scale : {element}",
                f"tile.yield %weight : {element}",
                "}",
            ]
        )

    def _slice(
        self, name: str, dtype: DType, sizes: list[Extent], strides: list[Extent]
    ) -> tuple[str, str]:
        """The part of a matrix for one step of the loops over outer batches."""
        outer, whole = self.outer_rank, _format_type(dtype, sizes, strides)
        starts = [f"%i{d}" if d < outer else "0" for d in range(len(sizes))]
        lengths = ["1"] * outer
        for d, size in enumerate(sizes[outer:], outer):
            lengths.append(f"{name}_size{d}" if size is None else str(size))
            if size is None:
                self.lines.append(f"{lengths[d]} = memref.dim {name}, %c{d} : {whole}")
        part = _format_type(dtype, sizes[outer:], strides[outer:])
        self.lines.append(
            f"{name}_part = memref.subview {name}[{', '.join(starts)}] "
            f"[{', '.join(lengths)}] [{', '.join('1' * len(sizes))}] "
            f": {whole} to {part}"
        )
        return f"{name}_part", part

    def _wrap_in_loops(self, result: int) -> None:
        """Repeats the lines for the batch dimensions that `tile.gemm` cannot take."""
        types = [parameter.partition(": ")[2] for parameter in self.parameters]
        head = [f"%c{d} = arith.constant {d} : index" for d in range(_MAX_RANK)]
        # The product checks this too, but only for its own step of the loops.
        head += [
            f"tile.require_disjoint %p{result}, %p{other} "
            f"{'or_same ' * (other > len(self.gemm.b))}"
            f": {types[result]}, {types[other]}"
            for other in range(result)
        ]
        for d in range(self.outer_rank):
            head.append(f"%n{d} = memref.dim %p{result}, %c{d} : {types[result]}")
            head.append(f"scf.for %i{d} = %c0 to %n{d} step %c1 {{")
        self.lines = [*head, *self.lines, *"}" * self.outer_rank]

    def _write_region(self) -> list[str]:
        gemm = self.gemm
        dtype = gemm.result.tensor.dtype
        body = _scalar_ir.Body(gemm.compute_type, result_bits=dtype.bits)
        leaves: dict[Node, _scalar_ir.Typed] = {
            ("sum", i): (f"%sum{i}", gemm.sum_type) for i in range(len(gemm.b))
        }
        for i, (leaf, matrix) in enumerate(gemm.inputs.items()):
            leaves[leaf] = f"%in{i}", matrix.tensor.dtype
        header = ", ".join(f"{name}: {dtype.mlir}" for name, dtype in leaves.values())
        for leaf, name in gemm.scalars.items():
            view = View(name, leaf[1], body.dtype.dlpack)
            leaves[leaf] = self.add_parameter(view, body.dtype.mlir), body.dtype
        value = body.convert(body.compute(gemm.nodes, leaves), body.dtype, dtype)
        return [f"^bb0({header}):", *body.lines, f"tile.yield {value} : {dtype.mlir}"]

    def write(self) -> str:
        gemm = self.gemm
        n, k = gemm.choose_static_sizes()
        factors = [self.add_matrix(gemm.a, None, k, is_factor=True)]
        if packing := gemm.clauses.packing:
            words = packing.words
            factors.append(self.add_matrix(words, words.shape[0], n, is_factor=True))
        else:
            factors += [self.add_matrix(b, k, n, is_factor=True) for b in gemm.b]
        inputs = [self.add_matrix(each, None, n) for each in gemm.inputs.values()]
        result = len(self.views)
        output = self.add_matrix(gemm.result, None, n)
        self.lines += [
            f"tile.gemm {_join(factors, 0)}"
            + (f" inputs({_join(inputs, 0)} : {_join(inputs, 1)})" if inputs else "")
            + f" outputs({output[0]} : {output[1]}){self._write_clauses()}"
            + f" : {_join(factors, 1)}{self._write_prologue()} {{",
            *self._write_region(),
            "}",
        ]
        if self.outer_rank:
            self._wrap_in_loops(result)
        header = f"func.func @gemm({', '.join(self.parameters)}) {{"
        return "\n".join([header, *self.lines, "return", "}"])


def write(gemm: Gemm) -> tuple[str, list[View]]:
    """The function, and what to pass to it."""
    if len(gemm.result.shape) > _MAX_RANK:
        raise ValueError(
            f"{gemm.a.tensor.name} and {gemm.b[0].tensor.name} have more than "
            f"{_MAX_RANK - 2} batch dimensions that cannot be merged"
        )
    writer = _Writer(gemm)
    return writer.write(), writer.views
