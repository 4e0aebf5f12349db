"""Checks `tile.gemm` and `tile.elementwise` against the same work in linalg.

    problem_level.py GROUP run|assemble FLAGS...

`run` passes the flags to `gemm-run --check`. `assemble` passes them to
`gemm-compile`, with large sizes, and fails on a spill or any other warning.
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Matrix:
    """An element type, and the dimensions as they are stored, such as "nk"."""

    type: str
    stored: str


@dataclass(frozen=True)
class Map:
    """Scalar code from %x0, %x1, ... to %y0, %y1, ..., which have `types`."""

    types: tuple[str, ...]
    code: str
    inputs: tuple[Matrix, ...] = ()


@dataclass(frozen=True)
class Case:
    """Without `a`, the epilogue is a `tile.elementwise`."""

    epilogue: Map
    a: Matrix | None = None
    b: tuple[Matrix, ...] = ()
    a_prologue: Map | None = None
    b_prologue: Map | None = None
    output: str = "mn"
    sizes: tuple[int, int, int] = (136, 200, 208)
    dynamic: bool = False
    attributes: str = ""
    data: str = "integers"


class Function:
    """Collects the arguments and the lines of a function."""

    def __init__(self, case: Case) -> None:
        self.sizes = dict(zip("mnk", case.sizes, strict=True), b=3)
        self.dynamic = case.dynamic
        self.arguments: list[str] = []
        self.flags: list[str] = []
        self.lines: list[str] = []

    def view(self, matrix: Matrix, dims: str) -> tuple[str, str]:
        """Adds an argument, and gives the name and type of its view along `dims`."""
        name = f"%arg{len(self.arguments)}"
        stored = f"memref<{self._shape(matrix.stored)}{matrix.type}>"
        self.arguments.append(f"{name}: {stored}")
        self.flags.append("x".join(str(self.sizes[d]) for d in matrix.stored))
        dims = "b" * ("b" in matrix.stored) + dims
        if matrix.stored == dims:
            return name, stored

        strides, stride = dict.fromkeys(dims, 0), 1
        for dim in reversed(matrix.stored):
            strides[dim], stride = stride, stride * self.sizes[dim]
        layout = list(strides.values())
        view = f"memref<{self._shape(dims)}{matrix.type}, strided<{layout}>>"
        self.lines.append(
            f"{name}_view = memref.reinterpret_cast {name} to offset: [0], "
            f"sizes: {[self.sizes[d] for d in dims]}, strides: {layout} "
            f": {stored} to {view}"
        )
        return f"{name}_view", view

    def temporary(self, element: str, dims: str) -> tuple[str, str]:
        name = f"%temporary{len(self.lines)}"
        type_ = f"memref<{''.join(f'{self.sizes[d]}x' for d in dims)}{element}>"
        self.lines.append(f"{name} = memref.alloc() : {type_}")
        return name, type_

    def _shape(self, dims: str) -> str:
        return "".join("?x" if self.dynamic else f"{self.sizes[d]}x" for d in dims)

    def __str__(self) -> str:
        header = f"func.func @f({', '.join(self.arguments)}) {{"
        return "\n".join([header, *self.lines, "return", "}"])


Views = list[tuple[str, str]]
# The value of any field of a Case.
Field: TypeAlias = Any


def listed(keyword: str, views: Views) -> str:
    names, types = (
        (", ".join(part) for part in zip(*views, strict=True)) if views else ("", "")
    )
    return f"{keyword}({names} : {types})" if views else ""


def region(work: Map, leading: list[str], dialect: str) -> str:
    types = leading + [matrix.type for matrix in work.inputs]
    arguments = [f"%x{i}: {type_}" for i, type_ in enumerate(types)]
    code = work.code
    if dialect == "linalg":
        arguments += [f"%old{i}: {type_}" for i, type_ in enumerate(work.types)]
        for dim in range(3):
            code = code.replace(
                f"%i{dim} = tile.index {dim}",
                f"%index{dim} = linalg.index {dim} : index\n"
                f"%i{dim} = arith.index_cast %index{dim} : index to i32",
            )
    results = ", ".join(f"%y{i}" for i in range(len(work.types)))
    label = f"^bb0({', '.join(arguments)}):" if arguments else ""
    return (
        f"{{\n{label}\n{code}\n{dialect}.yield {results} : {', '.join(work.types)}\n}}"
    )


def generic(operands: list[str], ins: Views, outs: Views, body: str) -> str:
    """`operands` has the dimensions of each view, and K is summed if not the last's."""
    loops = operands[-1] + "k" * ("k" in "".join(operands) and "k" not in operands[-1])
    maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(d)})>" for d in operands]
    kinds = ['"parallel"' if d in operands[-1] else '"reduction"' for d in loops]
    return (
        f"linalg.generic {{indexing_maps = [{', '.join(maps)}], "
        f"iterator_types = [{', '.join(kinds)}]}} "
        f"{listed('ins', ins)} {listed('outs', outs)} {body}"
    )


def factor_type(matrix: Matrix, prologue: Map | None) -> str:
    return prologue.types[0] if prologue else matrix.type


def sum_types(case: Case) -> list[str]:
    if not case.a:
        return []
    factor = factor_type(case.a, case.a_prologue)
    return [{"i8": "i32", "f64": "f64"}.get(factor, "f32")] * len(case.b)


def result_views(f: Function, case: Case) -> tuple[Views, Views]:
    inputs = [f.view(matrix, "mn") for matrix in case.epilogue.inputs]
    return inputs, [f.view(Matrix(t, case.output), "mn") for t in case.epilogue.types]


def on_tiles(case: Case) -> Function:
    f = Function(case)
    factors: Views = []

    def add(side: str, matrices: tuple[Matrix, ...], prologue: Map | None) -> str:
        dims = "mk" if side == "a" else "kn"
        factors.extend(f.view(matrix, dims) for matrix in matrices)
        if not prologue:
            return ""
        inputs = listed("", [f.view(matrix, dims) for matrix in prologue.inputs])
        return (
            f" prologue_{side}{inputs} {region(prologue, [matrices[0].type], 'tile')}"
        )

    prologues = add("a", (case.a,) if case.a else (), case.a_prologue)
    prologues += add("b", case.b, case.b_prologue)
    inputs, outputs = result_views(f, case)
    around = f"{listed('inputs', inputs)} {listed('outputs', outputs)}"
    body = region(case.epilogue, sum_types(case), "tile")
    if not case.a:
        f.lines.append(f"tile.elementwise {around} {body}")
        return f
    names, types = (", ".join(part) for part in zip(*factors, strict=True))
    f.lines.append(
        f"tile.gemm {names} {around} {case.attributes} : {types}{prologues} {body}"
    )
    return f


def in_linalg(case: Case) -> Function:
    f = Function(case)

    def factor(matrix: Matrix, prologue: Map | None, dims: str) -> tuple[Views, str]:
        views = [f.view(matrix, dims)]
        views += [f.view(m, dims) for m in prologue.inputs] if prologue else []
        dims = "b" * ("b" in matrix.stored) + dims
        if not prologue:
            return views, dims
        result = [f.temporary(prologue.types[0], dims)]
        body = region(prologue, [matrix.type], "linalg")
        f.lines.append(generic([dims] * (len(views) + 1), views, result, body))
        return result, dims

    dims = "b" * ("b" in case.output) + "mn"
    sums: Views = []
    if case.a:
        lhs, lhs_dims = factor(case.a, case.a_prologue, "mk")
    for matrix, sum_ in zip(case.b, sum_types(case), strict=True):
        rhs, rhs_dims = factor(matrix, case.b_prologue, "kn")
        sums.append(f.temporary(sum_, dims))
        zero = f"%zero{len(sums)}"
        maps = ", ".join(
            f"affine_map<({', '.join(dims + 'k')}) -> ({', '.join(each)})>"
            for each in (lhs_dims, rhs_dims, dims)
        )
        f.lines += [
            f"{zero} = arith.constant {0 if sum_ == 'i32' else 0.0} : {sum_}",
            f"linalg.fill ins({zero} : {sum_}) {listed('outs', sums[-1:])}",
            f"linalg.contract indexing_maps = [{maps}] "
            f"{listed('ins', lhs + rhs)} {listed('outs', sums[-1:])}",
        ]
    inputs, outputs = result_views(f, case)
    body = region(case.epilogue, sum_types(case), "linalg")
    count = len(sums + inputs + outputs)
    f.lines.append(generic([dims] * count, sums + inputs, outputs, body))
    return f


def cast(op: str, source: str, target: str) -> Map:
    return Map((target,), f"%y0 = arith.{op} %x0 : {source} to {target}")


def combine(op: str, type_: str, other: str) -> Map:
    return Map(
        (type_,), f"%y0 = arith.{op} %x0, %x1 : {type_}", (Matrix(type_, other),)
    )


def gate(sum_: str) -> Map:
    return Map((sum_,), f"%y0 = arith.sub{sum_[0]} %x0, %x1 : {sum_}")


def negate(sum_: str) -> Map:
    if sum_ == "i32":
        return Map((sum_,), "%y0 = arith.addi %x0, %x0 : i32")
    return Map((sum_,), f"%y0 = arith.negf %x0 : {sum_}")


def product(
    a: str, b: str, layout: str = "nt", sum_: str = "f32", **fields: Field
) -> Case:
    lhs = Matrix(a, "mk" if layout[0] == "n" else "km")
    rhs = Matrix(b, "kn" if layout[1] == "n" else "nk")
    return replace(Case(negate(sum_), lhs, (rhs,)), **fields)


def pair(type_: str, layout: str = "nt", sum_: str = "f32", **fields: Field) -> Case:
    case = product(type_, type_, layout, sum_, **{"epilogue": gate(sum_), **fields})
    return replace(case, b=case.b * 2)


POSITION = """%i0 = tile.index 0
%i1 = tile.index 1
%pitch = arith.constant 1000 : i32
%row = arith.muli %i0, %pitch : i32
%y0 = arith.addi %row, %i1 : i32"""
BATCHED_POSITION = """%i0 = tile.index 0
%i2 = tile.index 2
%y0 = arith.muli %i0, %i2 : i32"""
CAUSAL = Map(
    ("f32",),
    """%i0 = tile.index 0
%i1 = tile.index 1
%is_seen = arith.cmpi sle, %i1, %i0 : i32
%y0 = arith.select %is_seen, %x0, %x1 : f32""",
    (Matrix("f32", "n"),),
)
DEQUANTIZE = Map(
    ("f16",),
    """%wide = arith.sitofp %x0 : i8 to f16
%y0 = arith.mulf %wide, %x1 : f16""",
    (Matrix("f16", "n"),),
)
# NaN at 0, which normal data has only in its padding.
SIGN = Map(("f16",), "%size = math.absf %x0 : f16\n%y0 = arith.divf %x0, %size : f16")
SHIFT = Map(
    ("f16",), "%one = arith.constant 1.0 : f16\n%y0 = arith.addf %x0, %one : f16"
)
# With wgmma, so many tiles leave no room for a ring, and the prologue runs alone.
CROWDED = Map(
    ("f16",), "%y0 = arith.truncf %x9 : f64 to f16", (Matrix("f64", "mk"),) * 9
)
THREE_RESULTS = Map(
    ("f32", "f16", "f16"),
    """%y0 = arith.subf %x0, %x1 : f32
%y1 = arith.truncf %x0 : f32 to f16
%y2 = arith.truncf %x1 : f32 to f16""",
)
MIXED = Map(
    ("f32", "i8"),
    """%wide = arith.extf %x0 : f16 to f32
%y0 = arith.addf %wide, %x1 : f32
%y1 = arith.fptosi %y0 : f32 to i8""",
    (Matrix("f16", "mn"), Matrix("f32", "mn")),
)
E4M3 = "f8E4M3FN"

GROUPS = {
    "elementwise": [
        Case(MIXED),
        Case(MIXED, sizes=(1, 5000, 0)),
        Case(MIXED, sizes=(4500, 1, 0)),
        Case(MIXED, sizes=(33, 261, 0), dynamic=True),
        Case(MIXED, output="nm"),
        Case(replace(MIXED, inputs=(Matrix("f16", "m"), Matrix("f32", "nm")))),
        Case(Map(("f32",), "%y0 = arith.constant 2.5 : f32")),
        Case(Map(("i32",), POSITION)),
        Case(Map(("i32",), BATCHED_POSITION), output="bmn", sizes=(5, 40, 0)),
    ],
    "gated": [
        pair("bf16"),
        pair("f16", "tn", epilogue=THREE_RESULTS),
        pair("f16", "nn", sizes=(70, 45, 100), dynamic=True),
        pair("f16", a_prologue=combine("mulf", "f16", "k")),
        replace(pair("f32"), b=(Matrix("f32", "nk"), Matrix("f32", "kn"))),
        pair("i8", sum_="i32"),
        pair(E4M3),
    ],
    "prologues": [
        product("f16", "f16", a_prologue=combine("mulf", "f16", "m")),
        product("f16", "f16", "tn", a_prologue=combine("mulf", "f16", "mk")),
        product("f16", "f16", a_prologue=SIGN, data="normal"),
        product("f16", "f16", a_prologue=SHIFT, b_prologue=SHIFT),
        product(
            "f16", "f16", "nn", b_prologue=SHIFT, sizes=(70, 45, 100), dynamic=True
        ),
        product("f16", "i8", b_prologue=DEQUANTIZE, epilogue=CAUSAL),
        product("f32", "bf16", "nn", a_prologue=cast("truncf", "f32", "bf16")),
        product("f16", "f32", "tn", a_prologue=cast("extf", "f16", "f32")),
        product("f32", "f64", "nn", "f64", a_prologue=cast("extf", "f32", "f64")),
        product(
            "f16", "f32", a_prologue=cast("extf", "f16", "f32"), attributes="{tf32}"
        ),
        product("f16", "i8", sum_="i32", a_prologue=cast("fptosi", "f16", "i8")),
        product("f16", "f16", a_prologue=CROWDED),
        product("f16", E4M3, a_prologue=cast("truncf", "f16", E4M3)),
        replace(
            product("f16", "i8", b_prologue=DEQUANTIZE, output="bmn"),
            a=Matrix("f16", "bmk"),
            sizes=(20, 72, 64),
        ),
    ],
}


def run(case: Case, folder: Path, flags: list[str]) -> bool:
    function, reference = folder / "function.mlir", folder / "reference.mlir"
    function.write_text(str(tiles := on_tiles(case)))
    reference.write_text(str(in_linalg(case)))
    command = ["gemm-run", str(function), "--check", f"--reference={reference}"]
    command += [f"--data={case.data}", *(f"--input={sizes}" for sizes in tiles.flags)]
    return subprocess.run(command + flags, check=False).returncode == 0


def assemble(case: Case, folder: Path, flags: list[str]) -> bool:
    command = ["gemm-compile", "--emit=cubin", "-o", f"{folder}/kernels.cubin", *flags]
    source = str(on_tiles(replace(case, sizes=(2048, 4096, 1040), dynamic=False)))
    result = subprocess.run(
        command, input=source, stderr=subprocess.PIPE, text=True, check=False
    )
    print(result.stderr[:2000], end="")
    return result.returncode == 0 and "warning" not in result.stderr


def main() -> None:
    group, action, *flags = sys.argv[1:]
    act = {"run": run, "assemble": assemble}[action]
    failed = []
    for number, case in enumerate(GROUPS[group]):
        print(f"{group} {number}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            if not act(case, Path(folder), flags):
                failed.append(f"{number}: {case}")
    if failed:
        sys.exit("\n".join(["These cases failed:", *failed]))


if __name__ == "__main__":
    main()
