import pytest

from support.sweeps import write_sweep


@pytest.fixture(scope="session")
def grid(tmp_path_factory):
    return write_sweep(tmp_path_factory.mktemp("grid"))
