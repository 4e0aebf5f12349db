"""Tables of problems to time."""

import csv
import random
from dataclasses import dataclass, fields
from pathlib import Path

SUITE = Path(__file__).with_name("workloads.csv")

ELEMENT_BYTES = {
    "f16": 2.0,
    "bf16": 2.0,
    "f32": 4.0,
    "tf32": 4.0,
    "f64": 8.0,
    "i4": 0.5,
    "i8": 1.0,
    "i32": 4.0,
    "e4m3": 1.0,
}
LAYOUTS = ("nn", "nt", "tn", "tt")
EXTRAS = (
    "",
    "bias+gelu_erf",
    "bias+residual",
    "swiglu",
    "tanh_softcap",
    "tensor_scale",
    "row_col_scale",
    "block_scale_128",
    "group_scale_128",
    "ragged_m",
)


class TableError(Exception):
    """Names the place in a table, and what is wrong there."""


@dataclass(frozen=True)
class Workload:
    family: str
    name: str
    batch: int
    m: int
    n: int
    k: int
    a: str
    b: str
    out: str
    layout: str
    extra: str

    @property
    def rows(self) -> int:
        """Of all batches. Those of a grouped product share M."""
        return self.m * (1 if self.extra == "ragged_m" else self.batch)

    @property
    def operations(self) -> int:
        return 2 * self.rows * self.n * self.k

    @property
    def bytes_read(self) -> float:
        a = self.rows * self.k * ELEMENT_BYTES[self.a]
        b = self.batch * self.n * self.k * ELEMENT_BYTES[self.b]
        residual = self.bytes_written if self.extra == "bias+residual" else 0
        return a + b + residual

    @property
    def bytes_written(self) -> float:
        columns = self.n // 2 if self.extra == "swiglu" else self.n
        return self.rows * columns * ELEMENT_BYTES[self.out]


def _parse(row: dict[str, str]) -> Workload:
    def size(column: str) -> int:
        text = row[column].strip()
        if not text.isdecimal() or int(text) == 0:
            raise ValueError(f"{column} is '{text}', not a positive number")
        return int(text)

    def choice(column: str, known: tuple[str, ...]) -> str:
        text = row[column].strip()
        if text not in known:
            names = ", ".join(filter(None, known))
            raise ValueError(f"{column} is '{text}', not one of {names}")
        return text

    if None in row or None in row.values():
        raise ValueError("the row does not have the header's number of columns")
    types = tuple(ELEMENT_BYTES)
    return Workload(
        row["family"],
        row["name"],
        size("batch"),
        size("m"),
        size("n"),
        size("k"),
        choice("a", types),
        choice("b", types),
        choice("out", types),
        choice("layout", LAYOUTS),
        choice("extra", EXTRAS),
    )


def read_table(path: Path) -> list[Workload]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise TableError(f"cannot read {path}: {error}") from error
    reader = csv.DictReader(lines)
    for column in fields(Workload):
        if column.name not in (reader.fieldnames or ()):
            raise TableError(f"{path}:1: the header has no column '{column.name}'")
    workloads: dict[str, Workload] = {}
    for row in reader:
        try:
            workload = _parse(row)
            if workloads.setdefault(workload.name, workload) is not workload:
                raise ValueError(f"an earlier row is named '{workload.name}' too")
        except ValueError as error:
            raise TableError(f"{path}:{reader.line_num}: {error}") from error
    return list(workloads.values())


def draw_table(count: int, seed: int) -> list[Workload]:
    """Plain bf16 products, whose sizes are spread evenly over their logarithms."""
    generator = random.Random(seed)

    def size(least: int, most: int, multiple: int) -> int:
        drawn = least * (most / least) ** generator.random()
        return max(round(drawn / multiple), 1) * multiple

    def draw(name: str) -> Workload:
        m, n, k = size(8, 8192, 8), size(512, 16384, 64), size(256, 16384, 64)
        return Workload("random", name, 1, m, n, k, "bf16", "bf16", "bf16", "nt", "")

    return [draw(f"random-{seed}-{number}") for number in range(count)]


def select(workloads: list[Workload], names: list[str]) -> list[Workload]:
    """The rows that have one of the names, as their own or as their family's."""
    for name in names:
        if not any(name in (each.name, each.family) for each in workloads):
            raise TableError(f"the table has no row or family '{name}'")
    return [w for w in workloads if not names or w.name in names or w.family in names]
