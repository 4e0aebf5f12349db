"""What the benchmark measured, as JSON and as a table."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tilegemm.bench.workloads import Workload

FORMAT_VERSION = 1


class ResultsError(Exception):
    """Says why a file of results cannot be used."""


@dataclass
class Row:
    workload: Workload
    microseconds: float
    #: Microseconds, by peer.
    peers: dict[str, float]
    #: The fastest peer's time over ours.
    ratio: float
    #: The least time that the GPU's peak rates allow, over ours.
    roofline: float | None
    #: Relative RMS errors against f64, on sampled rows.
    error: float
    peer_error: float
    #: How far from 1 the ratio of cuBLAS to itself was.
    noise: float
    #: Our time over that of cuBLAS's product alone, where more is fused.
    over_bare: float | None = None
    #: Our bytes each second over those of a copy, where weights are packed.
    of_copy: float | None = None

    @property
    def is_right(self) -> bool:
        # A sum in another order differs by about as much again as the peer's.
        return self.error <= 3 * self.peer_error

    def __str__(self) -> str:
        rate = self.workload.operations / self.microseconds / 1e6
        peers = " ".join(f"{name} {time:.1f}" for name, time in self.peers.items())
        parts = [
            f"{self.workload.name:20}{self.microseconds:9.1f} us {rate:6.0f} TFLOP/s",
            f"ratio {self.ratio:.3f} +-{self.noise:.3f}",
            f"roofline {self.roofline:.2f}" if self.roofline else "",
            f"error {self.error:.1e}" + ("" if self.is_right else " WRONG"),
            f"over bare {self.over_bare:.3f}" if self.over_bare else "",
            f"of copy {self.of_copy:.3f}" if self.of_copy else "",
            f"({peers})",
        ]
        return "  ".join(filter(None, parts))


@dataclass
class Results:
    #: The GPU, versions and method. Rows are comparable only if these are equal.
    setting: dict[str, str]
    rows: list[Row] = field(default_factory=list)

    @staticmethod
    def read(path: Path) -> "Results":
        try:
            data = json.loads(path.read_text(encoding="utf-8"))
            if data["version"] != FORMAT_VERSION:
                raise ValueError(f"it has version {data['version']}")
            rows = [
                Row(**{**row, "workload": Workload(**row["workload"])})
                for row in data["rows"]
            ]
            return Results(dict(data["setting"]), rows)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ResultsError(f"cannot use the results {path}: {error}") from error

    def write(self, path: Path) -> None:
        """An interrupted run leaves the file as it was after the last row."""
        partial = path.with_name(path.name + ".partial")
        text = json.dumps({"version": FORMAT_VERSION, **asdict(self)}, indent=1)
        partial.write_text(text + "\n", encoding="utf-8")
        partial.replace(path)

    def summarize(self) -> list[str]:
        families: dict[str, list[float]] = {}
        for row in self.rows:
            families.setdefault(row.workload.family, []).append(row.ratio)
        return [
            f"{family:10} geometric mean {statistics.geometric_mean(ratios):.3f}, "
            f"least {min(ratios):.3f}, {len(ratios)} rows"
            for family, ratios in families.items()
        ]
