"""A bar for each row's ratio."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from tilegemm.bench.results import Results

# Longer bars would flatten the rest, so they are cut and keep their number.
_LONGEST = 1.8


def draw(results: Results, path: Path) -> None:
    families = list(dict.fromkeys(row.workload.family for row in results.rows))
    rows = sorted(results.rows, key=lambda row: families.index(row.workload.family))
    colours = {family: f"C{number}" for number, family in enumerate(families)}

    figure = Figure(figsize=(8, 1.3 + 0.21 * len(rows)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [row.workload.name for row in rows],
        [min(row.ratio, _LONGEST) - 1 for row in rows],
        left=1,
        color=[colours[row.workload.family] for row in rows],
    )
    axes.bar_label(bars, [f"{row.ratio:.2f}" for row in rows], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.use_sticky_edges = False
    axes.margins(x=0.1, y=0.01)
    axes.invert_yaxis()
    axes.tick_params(labelsize=8)
    axes.set_xlabel(f"Speed over the fastest peer's, on {results.setting['gpu']}")
    axes.legend(
        handles=[Patch(color=colours[name], label=name) for name in families],
        fontsize=8,
    )
    # Text stays text, and equal results give equal files.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tilegemm"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else {})
