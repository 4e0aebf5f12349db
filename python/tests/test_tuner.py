"""gemm-run --tune and tilegemm.tune, on a GPU whose times mock_driver.c makes up."""

import fcntl
import json
import signal
import subprocess
import time

import numpy as np
import pytest
from support import run_python

import tilegemm
from tilegemm._tuning import _GEMM_RUN, _observe

# The default at these sizes has one warpgroup beside the producer, and the next
# best have two.
SHAPE = "--shape=64x64x64"
TWO_WARPGROUPS = "384"


@pytest.fixture
def database(driver_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver_folder))
    monkeypatch.setenv("TILEGEMM_TUNING_DIR", str(tmp_path / "100%"))
    monkeypatch.setenv("MOCK_NAME", "Mock ../H1")
    monkeypatch.setenv("MOCK_FAST_THREADS", TWO_WARPGROUPS)
    return tmp_path / "100%" / "mock----h1.json"


def start(*flags):
    return subprocess.Popen(
        # A shell's background job ignores SIGINT, and its children inherit that.
        ["env", "--default-signal=INT", _GEMM_RUN, "--device=cuda", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def finish(process, status=0):
    out, err = (stream.decode() for stream in process.communicate(timeout=200))
    assert process.returncode == status, out + err
    return out, err


def tune(*flags, seconds=8, status=0):
    return finish(start("--tune", f"--tune-seconds={seconds}", *flags), status)


def read(database):
    return json.loads(database.read_text())["entries"]


def test_the_fastest_is_stored_and_then_compiled(database):
    began = time.monotonic()
    out, err = tune(SHAPE, "--progress")
    assert time.monotonic() - began < 2 * 8
    assert f"database: {database}" in out
    assert "time_us=4.000 default_us=10.000" in out
    assert "] 1x64x64x64: " in err
    assert "best 4.0 us (2.50x)" in err
    (entry,) = read(database)
    assert entry["sizes"] == [1, 64, 64, 64]
    assert (entry["microseconds"], entry["default_microseconds"]) == (4, 10)

    out, _ = finish(start(SHAPE, "--explain"))
    assert f"#tile.schedule<{entry['schedule']}>" in out
    assert f"{TWO_WARPGROUPS} threads" in out

    # With no time to find it again, the stored one still runs, and stays.
    out, err = tune(SHAPE, seconds=0.001)
    assert ("candidates=2 " in out, err, read(database)) == (True, "", [entry])


@pytest.mark.parametrize(
    ("byte", "reason"),
    [(1024, "its result is not the default schedule's"), (0, "it wrote outside")],
)
def test_a_wrong_candidate_never_wins(database, monkeypatch, byte, reason):
    monkeypatch.setenv("MOCK_WRONG_THREADS", TWO_WARPGROUPS)
    monkeypatch.setenv("MOCK_WRONG_BYTE", str(byte))
    out, _ = tune(SHAPE)
    assert reason in out
    assert "time_us=10.000 default_us=10.000" in out
    assert all(entry["microseconds"] == 10 for entry in read(database))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_tuner_keeps_what_it_found(database, number):
    process = start("--tune", "--tune-seconds=1000", SHAPE)
    while not (database.exists() and read(database)[0]["microseconds"] == 4):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(number)
    finish(process, -number)
    (entry,) = read(database)
    out, _ = tune(SHAPE, seconds=0.001)
    assert "time_us=4.000" in out
    assert read(database) == [entry]


def test_tuners_at_once_lose_nothing(database):
    sizes = [16, 32, 48]
    flags = ["--tune", "--tune-seconds=20"]
    for process in [start(*flags, f"--shape={m}x64x64") for m in sizes]:
        finish(process)
    assert [entry["sizes"][1] for entry in read(database)] == sizes
    assert sorted(path.name for path in database.parent.iterdir()) == [
        database.name,
        database.name + ".lock",
    ]


def test_a_poorer_result_does_not_replace_another_tuners(database, monkeypatch):
    monkeypatch.setenv("MOCK_FAST_THREADS", "0")
    unlucky = start("--tune", "--tune-seconds=1000", SHAPE)
    while not database.exists():
        assert unlucky.poll() is None
        time.sleep(0.05)
    with database.with_suffix(".json.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        content = json.loads(database.read_text())
        content["entries"][0] |= {"schedule": "stages = 3", "microseconds": 5}
        database.write_text(json.dumps(content))
    with pytest.raises(subprocess.TimeoutExpired):
        unlucky.wait(5)
    unlucky.kill()
    finish(unlucky, -signal.SIGKILL)
    assert read(database) == content["entries"]


def test_a_stored_schedule_that_is_wrong_is_replaced(database, monkeypatch):
    tune(SHAPE)
    assert read(database)[0]["microseconds"] == 4
    monkeypatch.setenv("MOCK_WRONG_THREADS", TWO_WARPGROUPS)
    out, _ = tune(SHAPE, seconds=0.001)
    assert "rejected: " in out
    assert "no schedule but the default was timed" in out
    assert read(database)[0]["microseconds"] == 10


@pytest.mark.usefixtures("database")
def test_a_candidate_that_cannot_start_is_passed_over(monkeypatch):
    monkeypatch.setenv("MOCK_REFUSED_THREADS", TWO_WARPGROUPS)
    out, _ = tune(SHAPE)
    assert "launching kernel" in out
    assert "time_us=10.000 default_us=10.000" in out


def test_a_tuner_waits_for_the_lock(database):
    database.parent.mkdir()
    with database.with_suffix(".json.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = start("--tune", "--tune-seconds=0.001", SHAPE)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)
    finish(process)


@pytest.mark.parametrize(
    ("text", "reason", "warns"),
    [
        ('{"version": 1, "gpu": "Mock', "Unterminated string", True),
        ('{"version": 2}', "it has version 2", True),
        ('{"version": 1, "gpu": "B", "entries": []}', "is for B, not for Mock", False),
    ],
)
def test_a_bad_database_is_named_and_left(database, text, reason, warns):
    database.parent.mkdir()
    database.write_text(text)
    message = f"cannot use the tuning database '{database}'"
    _, err = tune(SHAPE, status=1)
    assert message in err
    assert reason in err
    _, err = finish(start(SHAPE))
    assert (f"warning: {message}" in err) == warns
    assert database.read_text() == text


@pytest.mark.usefixtures("database")
def test_there_may_be_no_database(monkeypatch):
    monkeypatch.setenv("TILEGEMM_TUNING_DIR", "")
    _, err = tune(SHAPE, status=1)
    assert "there is no place for a tuning database" in err


def run_scenario(name):
    process = run_python(f"import mock_gpu; mock_gpu.{name}()")
    assert process.returncode == 0, process.stderr
    return process.stderr


def test_python_uses_what_it_tunes(database):
    assert "best 4.0 us" in run_scenario("tuning_takes_effect")
    assert len(read(database)) == 1
    # The kernel cache holds programs from before the entry, and from after.
    run_scenario("runs_the_tuned_kernel")
    database.unlink()
    run_scenario("runs_the_default_kernel")


@pytest.mark.usefixtures("database")
def test_python_uses_what_the_tool_tuned():
    tune(SHAPE, "--dtype=f16")
    run_scenario("runs_the_tuned_kernel")


@pytest.mark.usefixtures("database")
def test_python_tunes_any_function():
    run_scenario("tunes_each_call_of_a_function")


def test_python_names_a_damaged_database(database):
    database.parent.mkdir()
    database.write_text("[")
    assert str(database) in run_scenario("runs_the_default_kernel")
    process = run_python("import mock_gpu; mock_gpu.tuning_takes_effect()")
    assert f"TuningError: cannot use the tuning database '{database}'" in process.stderr


def test_calls_are_seen_in_compiled_graphs_and_gradients():
    torch = pytest.importorskip("torch")
    pytest.importorskip("tilegemm.torch")
    x, weight = torch.randn(5, 24), torch.randn(16, 24, requires_grad=True)
    compiled = torch.compile(lambda x: (x @ weight.T).relu(), backend="tilegemm")
    with _observe() as jobs:
        compiled(x).sum().backward()
        tilegemm.linear(x, weight).sum().backward()
    factors = [job.flags[0].partition(",")[0] for job in jobs.values()]
    assert factors == ["--input=5x24", "--input=16x5"] * 2


def test_bad_arguments():
    a = np.ones((8, 8), np.float16)
    with pytest.raises(ValueError, match="tune needs arrays on a GPU"):
        tilegemm.tune(a, a)
    with pytest.raises(ValueError, match="seconds must be above 0"):
        tilegemm.tune(a, a, seconds=float("nan"))
    with pytest.raises(TypeError, match="seconds must be a number, not str"):
        tilegemm.tune(a, a, seconds="8")
    assert tilegemm.tune(lambda: None) == []
