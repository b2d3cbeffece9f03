import os
import signal

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from hypothesis import settings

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
