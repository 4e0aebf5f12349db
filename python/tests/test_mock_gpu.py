"""The way to a GPU, as far as the launch, under a driver that runs nothing."""

import os
import subprocess
from pathlib import Path

import pytest
from support import run_python


@pytest.fixture(scope="module")
def driver_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    include = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
    if not (include / "cuda.h").exists():
        pytest.skip("needs cuda.h under CUDA_HOME")
    folder = tmp_path_factory.mktemp("driver")
    source = Path(__file__).with_name("mock_driver.c")
    flags = ["-shared", "-fPIC", f"-I{include}", "-o", str(folder / "libcuda.so.1")]
    subprocess.run([os.environ.get("CC", "cc"), source, *flags], check=True)
    return folder


@pytest.mark.parametrize(
    "scenario",
    [
        "follows_devices_and_streams",
        "one_call_warms_up_every_m",
        "tensor_maps_are_encoded_once",
        "calls_leak_nothing",
    ],
)
def test_scenario(driver_folder: Path, scenario: str) -> None:
    process = run_python(
        f"import mock_gpu; mock_gpu.{scenario}()", LD_LIBRARY_PATH=str(driver_folder)
    )
    assert process.returncode == 0, process.stderr
