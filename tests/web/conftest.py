import pytest

from enose.store.store import Store
from tests.units import unit, unit_folder


@pytest.fixture
def folder(tmp_path):
    """A run on it lasts long enough to be stopped."""
    return unit_folder(tmp_path / "unit", speed=200, sample_s=3600)


@pytest.fixture
def instrument(folder):
    with unit(folder) as up:
        yield up.instrument


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "enose.db") as opened:
        yield opened
