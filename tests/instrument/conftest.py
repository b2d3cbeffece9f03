"""Here the real models run in the test's own process. tests/journeys tests the worker's."""

from contextlib import contextmanager

import pytest

from enose.daemon import main, offline
from enose.daemon.models import LocalModels
from enose.store.store import Store


@pytest.fixture(autouse=True)
def models_in_process(monkeypatch, tmp_path_factory):
    """All tests share the folder `fitted`, so that the starter model is fitted once."""

    @contextmanager
    def local(folder, _):
        with Store(folder.database) as store:
            yield LocalModels(store, tmp_path_factory.getbasetemp() / "fitted")

    for module in (main, offline):
        monkeypatch.setattr(module, "WorkerGrader", local)
