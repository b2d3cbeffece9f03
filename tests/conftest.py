import os
import signal

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from enose.store.database import Database

# A shell's `&` and `nohup` ignore these, and every process that a test starts would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)  # pytest still ignores it; its children do not
signal.pthread_sigmask(signal.SIG_SETMASK, ())
os.umask(0o022)
# Or each of the hundreds of processes that the tests start would compile enose anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# What a terminal, sudo or systemd would tell enose.
for name in (
    *("ENOSE_STATE", "COLUMNS", "FORCE_COLOR", "SUDO_USER"),
    *("JOURNAL_STREAM", "NOTIFY_SOCKET", "SERVICE_RESULT"),
):
    os.environ.pop(name, None)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def unsynced_commits(monkeypatch):
    """Only a power cut could tell. Child processes, and tests/store, still wait for the disk."""
    connect = Database._connect

    def unsynced(database):
        (connection := connect(database)).execute("PRAGMA synchronous = OFF")
        return connection

    monkeypatch.setattr(Database, "_connect", unsynced)
