"""Times each row of a table of workloads beside PyTorch's own kernels."""

import argparse
import os
import sys
from pathlib import Path

from tilegemm.bench import workloads
from tilegemm.bench.results import Results, ResultsError


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m tilegemm.bench", description=__doc__
    )
    add = parser.add_argument
    add("rows", nargs="*", help="names of rows or families; all by default")
    add("--table", type=Path, default=workloads.SUITE, help="a CSV file of your own")
    add("--json", type=Path, help="where results go; rows that it has are not rerun")
    add("--chart", type=Path, help="an SVG or PNG file to draw; needs matplotlib")
    add("--draw-only", action="store_true", help="report --json, and time nothing")
    add("--rounds", type=int, default=100, help="turns for each contestant (100)")
    add("--round-ms", type=float, default=2, help="400 or more is sustained (2)")
    add("--no-triton", action="store_true", help="leave out torch.compile")
    add("--tuned", action="store_true", help="consult the tuning database")
    add("--no-dependent-launch", action="store_true", help="no kernel starts early")
    args = parser.parse_args()
    if args.rounds < 1 or not 0 < args.round_ms < float("inf"):
        parser.error("--rounds and --round-ms must be positive")
    if args.draw_only and not args.json:
        parser.error("--draw-only needs --json")
    return args


def _run(args: argparse.Namespace) -> Results:
    chosen = workloads.select(workloads.read_table(args.table), args.rows)
    if not args.tuned:
        os.environ["TILEGEMM_TUNING_DIR"] = ""
    if args.no_dependent_launch:
        os.environ["TILEGEMM_DEPENDENT_LAUNCH"] = "0"
    import torch

    from tilegemm.bench import measure, problems

    if not torch.cuda.is_available():
        sys.exit("error: the benchmark needs a GPU, and PyTorch finds none")
    method = measure.Method(args.rounds, args.round_ms, not args.no_triton)
    setting = measure.describe_setting(method)
    if args.tuned:
        setting["schedules"] = "tuned"
    if os.environ.get("TILEGEMM_DEPENDENT_LAUNCH") == "0":
        setting["dependent launch"] = "off"
    resumes = args.json and args.json.exists()
    results = Results.read(args.json) if resumes else Results(setting)
    if results.setting != setting:
        raise ResultsError(f"{args.json} is from {results.setting}, not {setting}")

    for workload in chosen:
        row = next((row for row in results.rows if row.workload == workload), None)
        if row is None:
            try:
                row = measure.measure(workload, method)
            except problems.UnsupportedError as reason:
                print(f"{workload.name:20}skipped: {reason}")
                continue
            results.rows.append(row)
            if args.json:
                results.write(args.json)
            torch.cuda.empty_cache()
        print(row, flush=True)
    return results


def main() -> int:
    args = _parse_arguments()
    try:
        if args.draw_only:
            results = Results.read(args.json)
            print(*results.rows, sep="\n")
        else:
            results = _run(args)
        print(*results.summarize(), sep="\n")
        if args.chart:
            from tilegemm.bench import chart

            chart.draw(results, args.chart)
    except ModuleNotFoundError as error:
        sys.exit(f"error: this needs the package {error.name}")
    except (OSError, ResultsError, workloads.TableError) as error:
        sys.exit(f"error: {error}")
    return 0 if all(row.is_right for row in results.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
