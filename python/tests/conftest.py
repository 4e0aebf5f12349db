"""What all tests share: a private cache, no tuning, a mock driver, the marker `gpu`."""

import importlib.util
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        if "TILEGEMM_CACHE_DIR" not in os.environ:
            patch.setenv("TILEGEMM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("TILEGEMM_TUNING_DIR", "")
        yield


@pytest.fixture(scope="session")
def driver_folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Holds mock_driver.c as libcuda.so.1."""
    include = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
    if not (include / "cuda.h").exists():
        pytest.skip("needs cuda.h under CUDA_HOME")
    folder = tmp_path_factory.mktemp("driver")
    source = Path(__file__).with_name("mock_driver.c")
    flags = ["-shared", "-fPIC", f"-I{include}", "-o", str(folder / "libcuda.so.1")]
    subprocess.run([os.environ.get("CC", "cc"), source, *flags], check=True)
    return folder


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu") and not (
        importlib.util.find_spec("torch")
        and importlib.import_module("torch").cuda.is_available()
    ):
        pytest.skip("needs a GPU and PyTorch")
