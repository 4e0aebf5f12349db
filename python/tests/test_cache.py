"""The kernel cache on disk."""

import os
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import MATMUL, assert_same, exact, integers, programs, run_python

import tilegemm

COMPILE = "import support, tilegemm\ntilegemm.compile(support.MATMUL)"


@pytest.fixture
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("TILEGEMM_CACHE_DIR", str(tmp_path / "100% new"))
    return tmp_path / "100% new" / "kernels-v1"


def obtain(text: str = MATMUL, **options: Any) -> str:
    """Whether the function is "compiled" or "loaded"."""
    with programs() as events:
        tilegemm.compile(text, **options)
    (event,) = events
    return event


def test_a_loaded_program_runs(folder: Path) -> None:
    a, b = integers(5, 32), integers(32, 16)
    tilegemm.compile(MATMUL)(a, b)
    with programs() as events:
        assert_same(tilegemm.compile(MATMUL)(a, b), exact(a, b), np.float32)
    assert set(events) == {"loaded"}


def test_key(folder: Path) -> None:
    requests: list[dict[str, Any]] = [
        {},
        {"text": MATMUL.replace("16x", "24x").replace("x16", "x24")},
        {"target": "sm_80"},
        {"target": "sm_86"},
        {"schedule": "stages = 2"},
        {"tf32": True},
    ]
    assert {obtain(**request) for request in requests} == {"compiled"}
    assert {obtain(**request) for request in requests} == {"loaded"}


DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "empty": lambda data: b"",
    "cut": lambda data: data[:-1],
    "flipped": lambda data: data[:999] + bytes([data[999] ^ 1]) + data[1000:],
    "other version": lambda data: data[:4] + b"\2" + data[5:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_rebuilt(folder: Path, damage: str) -> None:
    obtain()
    (entry,) = folder.iterdir()
    entry.write_bytes(DAMAGE[damage](entry.read_bytes()))
    assert [obtain(), obtain()] == ["compiled", "loaded"]


def test_an_entry_under_another_name_is_not_used(folder: Path) -> None:
    obtain()
    (first,) = folder.iterdir()
    obtain(tf32=True)
    (second,) = set(folder.iterdir()) - {first}
    second.replace(first)
    assert obtain() == "compiled"


def test_a_process_that_is_killed_while_writing(folder: Path) -> None:
    # The limit on file sizes ends the process in the middle of its write. It is
    # set on the process alone, once its worker has been started.
    process = run_python(
        "import os, resource, signal, threading, time\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "import support, tilegemm\n"
        "def limit():\n"
        "    while not os.path.exists(os.environ['TILEGEMM_PTXAS'] + '.started'):\n"
        "        time.sleep(0.01)\n"
        "    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "    open(os.environ['TILEGEMM_PTXAS'] + '.limited', 'w').close()\n"
        "threading.Thread(target=limit, daemon=True).start()\n"
        "tilegemm.compile(support.MATMUL, target='sm_80')",
        TILEGEMM_PTXAS=str(ptxas := write_waiting_ptxas(folder.parent.parent)),
    )
    assert process.returncode == -signal.SIGXFSZ, process.stderr
    (partial,) = folder.iterdir()
    assert partial.stat().st_size == 100

    os.utime(partial, (0, 0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEGEMM_PTXAS", str(ptxas))
        assert [obtain(target="sm_80"), obtain(target="sm_80")] == [
            "compiled",
            "loaded",
        ]
    assert not partial.exists()


def write_waiting_ptxas(folder: Path) -> Path:
    ptxas = folder / "ptxas"
    ptxas.write_text(
        '#!/bin/sh\ntouch "$0.started"\n'
        'until [ -e "$0.limited" ]; do sleep 0.05; done\n'
        'for output; do :; done; echo cubin >"$output"\n'
    )
    ptxas.chmod(0o755)
    return ptxas


def test_processes_share_it(folder: Path) -> None:
    with ThreadPoolExecutor(4) as pool:
        processes = list(pool.map(run_python, [COMPILE] * 4))
    assert [process.stderr for process in processes] == [""] * 4
    assert len(list(folder.iterdir())) == 1
    assert obtain() == "loaded"


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write to any folder")
def test_a_read_only_folder(folder: Path) -> None:
    obtain()
    folder.chmod(0o555)
    assert obtain() == "loaded"
    assert [obtain(tf32=True), obtain(tf32=True)] == ["compiled", "compiled"]


def test_a_folder_that_cannot_be_made(folder: Path) -> None:
    folder.parent.write_text("a file")
    assert [obtain(), obtain()] == ["compiled", "compiled"]


def test_a_folder_that_anybody_can_write_is_ignored(folder: Path) -> None:
    obtain()
    folder.chmod(0o777)
    assert obtain() == "compiled"


def test_the_limit_evicts_what_was_used_longest_ago(
    folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("TILEGEMM_CACHE_MIB", "1")
    obtain()
    (used,) = folder.iterdir()
    unused, foreign = folder / "unused.kernel", folder / "notes.txt"
    for path in (unused, foreign):
        path.write_bytes(bytes((1 << 20) - used.stat().st_size))
        os.utime(path, (2, 2))
    os.utime(used, (1, 1))
    assert [obtain(), obtain(tf32=True)] == ["loaded", "compiled"]
    assert [path.exists() for path in (used, unused, foreign)] == [True, False, True]


def test_limits(folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TILEGEMM_CACHE_MIB", "0")
    assert obtain() == "compiled"
    assert not folder.parent.exists()
    monkeypatch.setenv("TILEGEMM_CACHE_MIB", "1G")
    with pytest.raises(ValueError, match="TILEGEMM_CACHE_MIB must be a whole number"):
        obtain()
