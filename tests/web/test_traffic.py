import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from unittest.mock import Mock

from enose.lab.changes import done
from enose.web import server
from enose.web.connections import CROWD
from enose.web.traffic import FLOOD, FLOOD_REQUESTS, SLOW_THREADS, FloodGate
from tests.units import unit, until
from tests.web.asking import ask, connect


def test_a_flood_raises_a_warning_that_clears_with_no_further_request():
    reports = []
    gate = FloodGate(lambda _, problem: reports.append(problem), window_s=0.3)
    for _ in range(FLOOD_REQUESTS):
        gate.admit()
    assert reports == []
    until(lambda: gate.admit() or reports)
    until(lambda: len(reports) == 2)
    assert reports == [FLOOD, None]


def test_a_flood_without_the_token_shows_in_the_status_and_stop_gets_through(folder, instrument):
    over = threading.Event()

    def flood():
        while not over.is_set():
            ask(folder, "/api/status", None, {"Authorization": None})

    with ThreadPoolExecutor(8) as pool:
        flooders = [pool.submit(flood) for _ in range(8)]
        try:
            assert ask(folder, "/api/commands", {"do": "measure"}).status == 200
            until(
                lambda: (
                    any(p.code == "flood" for p in instrument.status().problems)
                    and instrument.status().outputs_on
                )
            )
            assert ask(folder, "/api/commands", {"do": "stop"}).status == 200
            assert instrument.status().outputs_on == ()
        finally:
            over.set()
    assert [flooder.exception() for flooder in flooders] == [None] * 8


def test_slow_work_never_takes_the_last_threads(folder, instrument, monkeypatch):
    entered, release = threading.Semaphore(0), threading.Event()

    def slow_add(_):
        entered.release()
        release.wait(60)
        return lambda: done("Done.")

    monkeypatch.setattr(instrument.lab.models, "add", slow_add)
    use = {"do": "use_model", "id": 1}
    with ThreadPoolExecutor(SLOW_THREADS) as pool:
        held = [pool.submit(ask, folder, "/api/models", b"a model") for _ in range(SLOW_THREADS)]
        try:
            assert all(entered.acquire(timeout=60) for _ in held)
            assert ask(folder, "/api/commands", use).status == 503
            assert ask(folder, "/api/models", b"a model").status == 503
            assert ask(folder, "/api/commands", {"do": "stop"}).status == 200
        finally:
            release.set()
    assert [one.result().status for one in held] == [200] * SLOW_THREADS
    assert ask(folder, "/api/models", b"a model").status == 200


def test_a_crowd_may_not_keep_its_connections(folder, instrument):
    assert ask(folder, "/").headers["Connection"] is None
    with ExitStack() as stack:
        for _ in range(CROWD):
            stack.enter_context(closing(connect(folder))).connect()
        assert ask(folder, "/").headers["Connection"] == "close"


def test_a_stalled_download_outlasts_the_limit_for_idle_connections(folder, monkeypatch):
    monkeypatch.setattr(server, "IDLE_CONNECTION_S", 1)
    size = 2**25  # more than the sockets hold
    with unit(folder) as up, closing(connect(folder)) as idle, closing(connect(folder)) as slow:
        monkeypatch.setattr(up.instrument.store.models, "get", lambda _: Mock(trusted=False))
        monkeypatch.setattr(up.instrument.store.models, "file", lambda _: bytes(size))
        token = {"Authorization": f"Bearer {folder.token.read_text()}"}
        slow.request("GET", "/api/models/1/file", headers=token)
        download = slow.getresponse()
        time.sleep(0.2)  # until the sockets are full, so that it is the longer idle of the two
        idle.connect()
        assert idle.sock.recv(1) == b""
        assert len(download.read()) == size
