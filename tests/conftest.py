"""Fixtures for every test."""

import os
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import trainreport
from support.checkpoints import write_files

CHECKOUT = Path(__file__).resolve().parents[1]

# A cloud client that lacks credentials would otherwise ask a metadata address for them.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

os.environ["TZ"] = "UTC"  # Logged times with no zone are read as local.
time.tzset()

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """Real logs with answer keys. They keep their own licences, so they live beside the checkout."""
    folder = CHECKOUT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("no sample corpus at ../shared/corpus")
    return folder


@pytest.fixture(scope="session")
def examples():
    return CHECKOUT / "examples"


@pytest.fixture(scope="session")
def data():
    return CHECKOUT / "tests" / "data"


@pytest.fixture
def tables_of(tmp_path):
    """Writes the files, given by path, and reads the folder."""
    return lambda files=(), **settings: trainreport.read(write_files(tmp_path, files), **settings)
