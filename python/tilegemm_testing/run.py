"""Runs the lit tests that require a GPU, on a machine that has no lit.

There is no FileCheck either, so these tests rely on exit codes and grep.
"""

import argparse
import enum
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from tilegemm_testing import directives, machine

_PYTHON_DIR = Path(__file__).resolve().parents[1]
_SUFFIXES = (".mlir", ".test")

# Like LLVM's `not`, this takes neither a crash nor a missing command for a
# failure; the shell reports both with a status from 126.
_NOT = """#!/usr/bin/env bash
"$@"
status=$?
((status > 0 && status < 126))
"""


class Verdict(enum.Enum):
    PASS = enum.auto()
    FAIL = enum.auto()
    SKIP = enum.auto()


@dataclass(frozen=True)
class Outcome:
    test: Path
    verdict: Verdict
    log: str = ""


@dataclass(frozen=True)
class Runner:
    environment: dict[str, str]
    features: set[str]
    scratch: Path
    timeout: float

    def run(self, test: Path, parsed: directives.Directives) -> Outcome:
        if parsed.errors:
            return Outcome(test, Verdict.FAIL, "\n".join(parsed.errors))
        if missing := parsed.requires - self.features:
            return Outcome(test, Verdict.SKIP, f"needs {', '.join(sorted(missing))}")
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            script = _make_script(test.resolve(), parsed.commands, Path(folder))
            return self._execute(test, script, Path(folder))

    def _execute(self, test: Path, script: str, folder: Path) -> Outcome:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            # In a group of its own, so that a timeout also ends its children.
            shell = subprocess.Popen(
                ["bash", "-o", "pipefail", "-c", script],
                cwd=folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
            try:
                if shell.wait(self.timeout) == 0:
                    return Outcome(test, Verdict.PASS)
                reason = f"exit status {shell.returncode}"
            except subprocess.TimeoutExpired:
                os.killpg(shell.pid, signal.SIGKILL)
                shell.wait()
                reason = f"timed out after {self.timeout:g} s"
            log.seek(0)
            return Outcome(test, Verdict.FAIL, log.read() + reason)


def _make_script(test: Path, commands: list[str], folder: Path) -> str:
    """A script that shows each command, and stops at the first that fails."""
    values = {
        "s": str(test),
        "S": str(test.parent),
        "t": str(folder / f"{test.name}.tmp"),
        "python": sys.executable,
        "examples": str(_PYTHON_DIR.parent / "examples"),
        "docs": str(_PYTHON_DIR.parent / "docs"),
    }
    lines = (directives.substitute(command, values) for command in commands)
    return "".join(
        f"echo {shlex.quote('$ ' + line)}\n{{ {line}\n}} || exit\n" for line in lines
    )


def _list_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix in _SUFFIXES and "Inputs" not in file.relative_to(path).parts
    )


def _find_gpu_tests(paths: list[Path]) -> dict[Path, directives.Directives]:
    parsed = {
        file: directives.parse(file.read_text(errors="replace"))
        for path in paths
        for file in _list_files(path)
    }
    return {file: test for file, test in parsed.items() if "gpu" in test.requires}


def _make_runner(tools: Path, scratch: Path, timeout: float) -> Runner:
    (scratch / "not").write_text(_NOT)
    (scratch / "not").chmod(0o755)
    # `gpu` is taken for granted: a broken driver must fail tests, not skip them.
    features = {"gpu"}
    search_path = [str(tools.resolve()), str(scratch), *os.get_exec_path()]
    if ptxas := machine.find_ptxas():
        features.add("ptxas")
        search_path.append(str(Path(ptxas).parent))
    features |= machine.gpu_features(os.pathsep.join(search_path))
    environment = {
        **os.environ,
        "PATH": os.pathsep.join(search_path),
        "PYTHONPATH": str(_PYTHON_DIR),
        "TILEGEMM_TUNING_DIR": "",
    }
    return Runner(environment, features, scratch, timeout)


def _report(outcome: Outcome) -> None:
    print(f"{outcome.verdict.name}: {outcome.test}")
    for line in outcome.log.splitlines():
        print(f"    {line}")
    sys.stdout.flush()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", metavar="PATH", type=Path, nargs="+", help="a test, or a folder"
    )
    parser.add_argument(
        "--bin", metavar="DIR", type=Path, required=True, help="where the tools are"
    )
    parser.add_argument(
        "-j", "--jobs", type=int, default=os.cpu_count(), help="tests at a time"
    )
    parser.add_argument(
        "--timeout", type=float, default=300, help="seconds for each test (300)"
    )


def main(args: argparse.Namespace) -> int:
    if args.jobs < 1 or args.timeout <= 0:
        sys.exit("error: --jobs and --timeout must be positive")
    for path in (args.bin, *args.paths):
        if not path.exists():
            sys.exit(f"error: {path} does not exist")
    tests = _find_gpu_tests(args.paths)
    if not tests:
        sys.exit("error: no test among these requires a GPU")

    counts: Counter[Verdict] = Counter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(args.jobs) as pool,
    ):
        runner = _make_runner(args.bin, Path(scratch), args.timeout)
        futures = [pool.submit(runner.run, *test) for test in tests.items()]
        try:
            for future in as_completed(futures):
                outcome = future.result()
                counts[outcome.verdict] += 1
                _report(outcome)
        finally:
            pool.shutdown(cancel_futures=True)

    skipped = f", {counts[Verdict.SKIP]} skipped" if counts[Verdict.SKIP] else ""
    print(f"{counts[Verdict.PASS]} passed, {counts[Verdict.FAIL]} failed{skipped}")
    return 1 if counts[Verdict.FAIL] else 0
