"""The commands of the wheel, which hand over to the programs inside it."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _run(name: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


def gemm_compile() -> NoReturn:
    _run("gemm-compile")


def gemm_opt() -> NoReturn:
    _run("gemm-opt")


def gemm_run() -> NoReturn:
    _run("gemm-run")
