"""How close the default schedules come to the tuned ones."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tilegemm
from tilegemm.bench import workloads
from tilegemm.bench.workloads import Workload


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tilegemm.bench.model", description=__doc__
    )
    add = parser.add_argument
    add("rows", nargs="*", help="names of rows or families; all by default")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--table", type=Path, default=workloads.SUITE, help="a CSV file of your own")
    source("--random", type=int, metavar="COUNT", help="drawn shapes instead")
    add("--seed", type=int, default=0, help="of the drawn shapes (0)")
    add("--seconds", type=float, default=8, help="to tune each row (8)")
    args = parser.parse_args()
    if args.random is not None and args.random < 1:
        parser.error("--random must be positive")
    return args


def _measure(chosen: list[Workload], seconds: float) -> Iterator[float]:
    """Prints each row, and yields the default's speed over the tuned one's."""
    import torch

    from tilegemm.bench import problems

    if not torch.cuda.is_available():
        sys.exit("error: the benchmark needs a GPU, and PyTorch finds none")
    for row in chosen:
        try:
            function = problems.get_functions(row).ours
        except problems.UnsupportedError as reason:
            print(f"{row.name:20}skipped: {reason}")
            continue
        operands = problems.draw_operands(row, "cuda")
        for tuned in tilegemm.tune(function, *operands, seconds=seconds):
            share = tuned.microseconds / tuned.default_microseconds
            print(
                f"{row.name:20}{'x'.join(map(str, tuned.sizes)):22}"
                f"default {tuned.default_microseconds:8.1f} us  "
                f"tuned {tuned.microseconds:8.1f} us  {share:.3f}  {tuned.schedule}",
                flush=True,
            )
            yield share


def main() -> int:
    args = _parse_arguments()
    try:
        table = (
            workloads.draw_table(args.random, args.seed)
            if args.random
            else workloads.read_table(args.table)
        )
        chosen = workloads.select(table, args.rows)
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TILEGEMM_TUNING_DIR"] = folder
            shares = list(_measure(chosen, args.seconds))
    except ModuleNotFoundError as error:
        sys.exit(f"error: this needs the package {error.name}")
    except (ValueError, workloads.TableError, tilegemm.TuningError) as error:
        sys.exit(f"error: {error}")
    if shares:
        mean = statistics.fmean(shares)
        print(f"mean {mean:.3f}, least {min(shares):.3f}, {len(shares)} products")
    return 0


if __name__ == "__main__":
    sys.exit(main())
