import importlib.util
import itertools
import os

import pytest

import tandem

DEVICE_LISTS = ["cpu", "cpu,emulated"]
if os.environ.get("TANDEM_REQUIRE_GPU"):
    DEVICE_LISTS = ["gpu0", "cpu,gpu0"]


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TANDEM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(params=DEVICE_LISTS)
def runtime(request):
    """With several devices each gets a share, which the default policy would not give work as small as this."""
    count = len(request.param.split(","))
    with tandem.Runtime(request.param, shares=[1] * count if count > 1 else None) as made:
        yield made


@pytest.fixture
def load(tmp_path):
    """Makes a module of a text."""
    numbers = itertools.count()

    def load_text(text):
        file = tmp_path / f"module{next(numbers)}.py"
        file.write_text(f"import cmath, math, numpy as np, tandem\n{text}", "utf-8")
        spec = importlib.util.spec_from_file_location(file.stem, file)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load_text
