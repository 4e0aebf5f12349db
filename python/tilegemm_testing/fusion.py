"""Compiles and checks drawn contractions with elementwise work around them.

A case depends only on the seed and its number, and its target on the targets.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tilegemm_testing import machine, networks, schedules

_LINES_OF_OUTPUT = 16
_TARGETS = ["sm_80", "sm_90a"]


@dataclass
class Failure:
    number: int
    target: str
    source: str
    command: list[str]
    output: list[str]


def _run_case(args: argparse.Namespace, folder: Path, number: int) -> Failure | None:
    rng = random.Random(f"{args.seed} {number}")
    source, inputs = networks.draw_network(rng)
    path = folder / f"case-{number}.mlir"
    path.write_text(source)
    command = [str(args.bin / "gemm-run"), str(path), "--check", *inputs]
    command += [f"--device={args.device}", f"--seed={rng.randrange(1000)}"]
    target = rng.choice(args.targets)
    command.append(f"--target={target}")
    try:
        process = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=args.timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        output = [f"timed out after {args.timeout:g} s"]
    else:
        if process.returncode == 0:
            return None
        lines = process.stdout.splitlines()
        shown = [line for line in lines if not line.startswith(("device:", "target:"))]
        output = [*shown[:_LINES_OF_OUTPUT], f"exit status {process.returncode}"]
    return Failure(number, target, source, command, output)


def _report(args: argparse.Namespace, failure: Failure) -> None:
    again = ["python3", "-m", "tilegemm_testing", "fusion", f"--bin={args.bin}"]
    again += [f"--device={args.device}", f"--target={failure.target}"]
    again += [f"--seed={args.seed}", f"--first={failure.number}", "--cases=1"]
    print(f"FAIL: case {failure.number} on {failure.target}")
    for line in [
        *failure.source.splitlines(),
        f"$ {shlex.join(failure.command)}",
        *failure.output,
        f"again: {shlex.join([*again, '--keep=.'])}",
    ]:
        print(f"    {line}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--bin", metavar="DIR", type=Path, help="where the tools are (on PATH)")
    add("--device", choices=["sim", "cuda"], default="sim")
    add("--seed", type=int, default=0)
    add("--cases", type=int, default=100, help="how many to run (100)")
    add("--first", type=int, default=0, help="the number of the first case (0)")
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="cases at a time")
    add("--timeout", type=float, default=120, help="seconds for each case (120)")
    add(
        "--target",
        dest="targets",
        action="append",
        choices=list(schedules.TARGETS),
        help="may be repeated (sm_80 and sm_90a, as far as the device runs them)",
    )
    add("--keep", metavar="DIR", type=Path, help="where to leave each case's IR")


def _list_targets(device: str) -> list[str]:
    if device == "sim":
        return _TARGETS
    capability = machine.compute_capability()
    if capability is None:
        sys.exit("error: --device=cuda needs a GPU")
    return [t for t in _TARGETS if schedules.runs_on(t, capability)] or ["sm_75"]


def _complete_arguments(args: argparse.Namespace) -> None:
    if args.jobs < 1 or args.cases < 1 or args.timeout <= 0:
        sys.exit("error: --jobs, --cases and --timeout must be positive")
    tool = shutil.which("gemm-run", path=args.bin)
    if tool is None:
        sys.exit(f"error: there is no gemm-run in {args.bin or 'PATH'}")
    args.bin = Path(tool).absolute().parent
    if args.keep and not args.keep.is_dir():
        sys.exit(f"error: {args.keep} is not a folder")
    args.targets = args.targets or _list_targets(args.device)


def main(args: argparse.Namespace) -> int:
    _complete_arguments(args)
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(args.jobs) as pool,
    ):
        run = partial(_run_case, args, args.keep or Path(scratch))
        try:
            outcomes = list(pool.map(run, range(args.first, args.first + args.cases)))
        finally:
            pool.shutdown(cancel_futures=True)

    failures = [outcome for outcome in outcomes if outcome]
    for failure in failures:
        _report(args, failure)
    if failures:
        print(f"failed cases: {', '.join(str(f.number) for f in failures)}")
    print(f"{len(outcomes) - len(failures)} passed, {len(failures)} failed")
    return 1 if failures else 0
