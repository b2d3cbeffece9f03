import pytest

from enose.mqtt import link, reporter
from tests.mqtt.brokers import Broker


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(link, "TURN_S", 0.02)
    monkeypatch.setattr(reporter, "FIRST_RETRY_S", 0.05)
    monkeypatch.setattr(reporter, "LONGEST_RETRY_S", 0.1)


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def listener(broker):
    with broker.listener() as listener:
        yield listener
