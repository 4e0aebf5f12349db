"""What all tests share: a kernel cache of their own, and the marker `gpu`."""

import importlib.util
import os
from collections.abc import Iterator

import pytest


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        if "TILEGEMM_CACHE_DIR" not in os.environ:
            patch.setenv("TILEGEMM_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu") and not (
        importlib.util.find_spec("torch")
        and importlib.import_module("torch").cuda.is_available()
    ):
        pytest.skip("needs a GPU and PyTorch")
