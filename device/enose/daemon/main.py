"""Wiring: one unit, from its folder to its threads, until a signal ends it."""

import ctypes
import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

from enose import __version__
from enose.acquire.rig import Clock
from enose.core.errors import EnoseError
from enose.core.unit.config import Config
from enose.core.unit.folder import StateFolder
from enose.daemon.systemd import Heartbeat, notifier
from enose.daemon.worker import WorkerGrader
from enose.durable import owning
from enose.formats.configfile import read_config
from enose.instrument.instrument import Instrument
from enose.instrument.rigs import clock_for, open_devices
from enose.lab.lab import Lab
from enose.panel.panel import Panel
from enose.store.database import Damaged, StorageError
from enose.store.outbox import Outbox
from enose.store.store import Store
from enose.web.server import serving

STALL_LIMIT_S = 30
M_ARENA_MAX = -8
"""From glibc's malloc.h."""
log = logging.getLogger("enose")


class Running(NamedTuple):
    instrument: Instrument
    port: int
    heartbeat: Heartbeat


@contextmanager
def running(
    folder: StateFolder,
    config: Config,
    clock: Clock | None = None,
    prepare: Callable[[Lab], None] = lambda _: None,
) -> Iterator[Running]:
    """The whole unit, with `prepare` done before anyone can reach it.

    On the way out the outputs go off, whatever else fails."""
    clock = clock or clock_for(config)
    heartbeat = Heartbeat(notifier())
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(owning(folder))
        devices = open_devices(config, folder, clock)
        enter(closing(devices.rig))
        store = enter(Store(folder.database, owner=True))
        _examine(store, config)
        grader = enter(WorkerGrader(folder, config))
        instrument = enter(Instrument(config, devices.rig, clock, store, grader, heartbeat))
        grader.report = instrument.report
        prepare(instrument.lab)
        port = enter(serving(instrument, folder))
        if config.mqtt:
            from enose.mqtt.reporter import reporting

            enter(reporting(instrument, config.mqtt))
        if devices.display or devices.button or devices.buzzer:
            enter(Panel(instrument, config, port, devices.display, devices.button, devices.buzzer))
        stack.callback(instrument.halt)
        yield Running(instrument, port, heartbeat)


def _examine(store: Store, config: Config) -> None:
    """A newer schema stops the daemon. With a failing disk it runs, and shows the cause."""
    with suppress(StorageError, OSError):
        try:
            store.database.verify(thorough=False)
        except Damaged:
            log.error("The database is damaged; kept as %s", store.database.set_aside("damaged"))
        # Simulated hours, clean air and references would spoil a real unit's, and the reverse.
        store.database.note_numbers()
        real, was_real = config.real, store.setting("real", bool)
        if was_real is None:
            store.set("real", real)
        elif was_real != real:
            raise EnoseError(
                f"{store.database.path} belongs to a {'real' if was_real else 'simulated'} unit, "
                f"and unit.rig is {config.unit.rig}.",
                "Use another state folder.",
            )
        if config.mqtt:
            Outbox(store).open()  # before the first run, which the schedule may start at once


def serve(folder: StateFolder, clock: Clock | None = None) -> None:
    # With a heap for each thread, each creeps up to its own peak for weeks: see mallopt(3).
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)
    with running(folder, read_config(folder.config), clock) as unit:
        supervise(unit)


def supervise(unit: Running) -> None:
    """Return at SIGTERM or Ctrl-C; raise when a thread has died or the control loop has stalled."""
    ending, died = threading.Event(), threading.Event()

    def thread_died(failure: threading.ExceptHookArgs) -> None:
        log.critical("A thread failed", exc_info=failure.exc_value)
        died.set()
        ending.set()

    threading.excepthook = thread_died
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: ending.set())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a dropped SSH connection ends nothing
    # A reading waits this long for each busy thread that holds the interpreter; 5 ms by default.
    sys.setswitchinterval(0.0002)
    config, notify = unit.instrument.config, notifier()
    log.info("enose %s runs the %s rig, on port %d", __version__, config.unit.rig, unit.port)
    notify("READY=1")
    while not ending.wait(STALL_LIMIT_S / 10):
        if unit.heartbeat.silent_s() > STALL_LIMIT_S:
            raise EnoseError("The control loop stalled.", "Run `enose doctor`, and start again.")
    if died.is_set():
        raise EnoseError("The daemon failed; the log above says where.", "Start it again.")
    notify("STOPPING=1")
