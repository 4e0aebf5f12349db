"""Compiles and checks products of drawn types, shapes, strides and schedules.

A case depends only on the seed, its number, and the lists of types and targets,
except that `--device=cuda` also draws sizes too large for the simulator. With
`--device=both`, the two devices must write the same bytes for integer data.
"""

import argparse
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tilegemm_testing import machine, problems, schedules

_DRAWS_PER_SCHEDULE = 400
# Below this share of legal draws, the compiler refuses what it should take.
_LEAST_LEGAL_SHARE = 0.15
_DRAWS_TO_JUDGE_SHARE = 100
_LINES_OF_OUTPUT = 8


class CaseError(Exception):
    """Says why a case failed."""


@dataclass
class Outcome:
    number: int
    type_name: str
    target: str
    legal_schedules: int = 0
    illegal_schedules: int = 0
    failure: str = ""


def _execute(command: Sequence[str], timeout: float) -> None:
    # In a group of its own, so that a timeout also ends what a wrapper started.
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        process_group=0,
    ) as process:
        try:
            output = process.communicate(timeout=timeout)[0]
            reason = f"exit status {process.returncode}"
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output = process.communicate()[0]
            reason = f"timed out after {timeout:g} s"
    if process.returncode != 0:
        lines = [
            line
            for line in output.splitlines()
            if not line.startswith(("device:", "target:"))
        ]
        shown = [f"$ {shlex.join(command)}", *lines[:_LINES_OF_OUTPUT], reason]
        raise CaseError("\n".join(shown))


class Case:
    def __init__(self, args: argparse.Namespace, number: int, folder: Path) -> None:
        self.args = args
        self.rng = random.Random(f"{args.seed} {number}")
        type_name = self.rng.choice(args.types)
        # Hopper has most of the paths through the compiler.
        weights = [4 if target == "sm_90a" else 1 for target in args.targets]
        target = self.rng.choices(args.targets, weights)[0]
        self.outcome = Outcome(number, type_name, target)
        self.problem = problems.draw_problem(self.rng, type_name, args.device == "cuda")
        self.source = folder / f"case-{number}.mlir"
        self.flags = [str(self.source), f"--target={target}"]
        if self.problem.types.tf32:
            self.flags.append("--tf32")

    def run(self) -> Outcome:
        self.source.write_text(self.problem.to_mlir())
        try:
            self._choose_options()
            if self.args.device == "both":
                self._compare_devices()
            else:
                self._check(self.args.device)
        except CaseError as error:
            self.outcome.failure = str(error)
        return self.outcome

    def _choose_options(self) -> None:
        if self.rng.random() < 0.7:
            self.flags.append(self._draw_legal_schedule())
        if skipped := schedules.draw_skipped_passes(self.rng):
            self.flags.append(f"--skip={','.join(skipped)}")
        self.flags += [
            f"--seed={self.rng.randrange(1000)}",
            f"--sim-sms={self.rng.choice([1, 2, 3, 4, 9])}",
            f"--sim-timing={self.rng.choice(['random', 'late', 'early'])}",
        ]

    def _draw_legal_schedule(self) -> str:
        """Asks gemm-compile, which answers without opening a GPU."""
        command = [str(self.args.bin / "gemm-compile"), "--emit=tile", *self.flags]
        for _ in range(_DRAWS_PER_SCHEDULE):
            fields = schedules.draw_schedule(
                self.rng, self.problem, self.outcome.target
            )
            flag = f"--schedule={fields}"
            try:
                _execute([*command, flag], self.args.timeout)
            except CaseError as error:
                if "error: illegal schedule" not in str(error):
                    raise
                self.outcome.illegal_schedules += 1
            else:
                self.outcome.legal_schedules += 1
                return flag
        raise CaseError(f"none of {_DRAWS_PER_SCHEDULE} schedules is legal")

    def _check(self, device: str, *flags: str) -> bytes:
        """Runs the case against the reference, and gives what it wrote."""
        output = self.source.with_suffix(f".{device}.npy")
        wrapper = shlex.split(self.args.wrap) if device == "cuda" else []
        command = [*wrapper, str(self.args.bin / "gemm-run"), *self.flags, *flags]
        command += [f"--device={device}", "--check"]
        _execute(command + self.problem.data_flags(str(output)), self.args.timeout)
        written = output.read_bytes()
        output.unlink()
        return written

    def _compare_devices(self) -> None:
        simulated = self._check("sim", "--data=integers")
        if simulated != self._check("cuda", "--data=integers"):
            raise CaseError("the simulator and the GPU wrote different bytes")


def _report_failure(args: argparse.Namespace, outcome: Outcome) -> None:
    again = ["python3", "-m", "tilegemm_testing", "differential", f"--bin={args.bin}"]
    again += [f"--device={args.device}", f"--seed={args.seed}"]
    again += [f"--first={outcome.number}", "--cases=1", "--keep=."]
    if args.types != list(problems.TYPES):
        again.append(f"--types={','.join(args.types)}")
    if args.targets != _list_targets(args.device):
        again.append(f"--targets={','.join(args.targets)}")
    if args.wrap:
        again.append(f"--wrap={args.wrap}")
    print(f"FAIL: case {outcome.number} ({outcome.type_name} on {outcome.target})")
    for line in [*outcome.failure.splitlines(), f"again: {shlex.join(again)}"]:
        print(f"    {line}")
    sys.stdout.flush()


def _report_tally(args: argparse.Namespace, outcomes: list[Outcome]) -> None:
    """A table of passed/drawn cases, by type and target."""
    drawn = Counter((o.type_name, o.target) for o in outcomes)
    passed = Counter((o.type_name, o.target) for o in outcomes if not o.failure)
    print(" " * 10 + "".join(f"{target:>9}" for target in args.targets))
    for name in args.types:
        cells = (f"{passed[name, t]}/{drawn[name, t]}" for t in args.targets)
        print(f"{name:10}" + "".join(f"{cell:>9}" for cell in cells))


def _enough_schedules_are_legal(outcomes: list[Outcome]) -> bool:
    legal = sum(outcome.legal_schedules for outcome in outcomes)
    drawn = legal + sum(outcome.illegal_schedules for outcome in outcomes)
    enough = drawn < _DRAWS_TO_JUDGE_SHARE or legal >= _LEAST_LEGAL_SHARE * drawn
    print(f"{'' if enough else 'FAIL: only '}{legal} of {drawn} schedules were legal")
    return enough


def _list_targets(device: str) -> list[str]:
    if device == "sim":
        return list(schedules.TARGETS)
    capability = machine.compute_capability()
    if capability is None:
        sys.exit(f"error: --device={device} needs a GPU")
    return [name for name in schedules.TARGETS if schedules.runs_on(name, capability)]


def _list_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        for name in names:
            if name not in known:
                raise argparse.ArgumentTypeError(
                    f"unknown '{name}'; choose from {', '.join(known)}"
                )
        return names

    return parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--bin", metavar="DIR", type=Path, help="where the tools are (on PATH)")
    add("--device", choices=["sim", "cuda", "both"], default="sim")
    add("--seed", type=int, default=0)
    add("--cases", type=int, default=100, help="how many to run (100)")
    add("--first", type=int, default=0, help="the number of the first case (0)")
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="cases at a time")
    add("--timeout", type=float, default=120, help="seconds for each command (120)")
    add("--types", type=_list_of(problems.TYPES), default=list(problems.TYPES))
    add(
        "--targets",
        type=_list_of(schedules.TARGETS),
        help="all that the device runs, by default",
    )
    add("--wrap", metavar="COMMAND", default="", help="runs gemm-run on the GPU")
    add("--keep", metavar="DIR", type=Path, help="where to leave each case's IR")


def _complete_arguments(args: argparse.Namespace) -> None:
    if args.jobs < 1 or args.cases < 1 or args.timeout <= 0:
        sys.exit("error: --jobs, --cases and --timeout must be positive")
    tool = shutil.which("gemm-run", path=args.bin)
    if tool is None:
        sys.exit(f"error: there is no gemm-run in {args.bin or 'PATH'}")
    args.bin = Path(tool).absolute().parent
    if args.wrap and args.device == "sim":
        sys.exit("error: --wrap needs --device=cuda or both")
    if args.wrap and not shutil.which(wrapper := args.wrap.partition(" ")[0]):
        sys.exit(f"error: cannot find '{wrapper}'")
    if args.keep and not args.keep.is_dir():
        sys.exit(f"error: {args.keep} is not a folder")
    runnable = _list_targets(args.device)
    args.targets = args.targets or runnable
    if others := [target for target in args.targets if target not in runnable]:
        sys.exit(f"error: this GPU cannot run {', '.join(others)}")


def main(args: argparse.Namespace) -> int:
    _complete_arguments(args)
    outcomes = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(args.jobs) as pool,
    ):
        numbers = range(args.first, args.first + args.cases)
        cases = [Case(args, number, args.keep or Path(scratch)) for number in numbers]
        try:
            for outcome in pool.map(Case.run, cases):
                outcomes.append(outcome)
                if outcome.failure:
                    _report_failure(args, outcome)
        finally:
            pool.shutdown(cancel_futures=True)

    _report_tally(args, outcomes)
    enough = _enough_schedules_are_legal(outcomes)
    failed = [str(outcome.number) for outcome in outcomes if outcome.failure]
    if failed:
        print(f"failed cases: {', '.join(failed)}")
    print(f"{len(outcomes) - len(failed)} passed, {len(failed)} failed")
    return 0 if enough and not failed else 1
