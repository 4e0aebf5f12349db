"""The way to a GPU, as far as the launch, under a driver that runs nothing."""

from pathlib import Path

import pytest
from support import run_python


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
