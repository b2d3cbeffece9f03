"""The process in which the daemon's models run. Its arguments are a state folder and a socket.

A request is `(number, method, arguments)`, and an answer `(number, kind, value)`, the kind being
"progress", "done" or "failed". It ends when the daemon closes the socket, or dies.
"""

import logging
import os
import signal
import sys
import threading
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from enose.core.errors import EnoseError
from enose.core.unit.folder import StateFolder
from enose.daemon.models import LocalModels
from enose.lab.models.runner import LONG_CALLS, ModelRunner
from enose.store.store import Store


def serve(models: ModelRunner, connection: Connection) -> None:
    sending = threading.Lock()

    def send(*answer: object) -> None:
        with sending:
            connection.send(answer)

    def answer(number: int, method: str, arguments: tuple[Any, ...]) -> None:
        call = getattr(models, method)
        if method == "train":
            call = partial(call, progress=lambda *step: send(number, "progress", step))
        try:
            reply = ("done", call(*arguments))
        except EnoseError as error:
            reply = ("failed", (error.cause, error.remedy))
        except Exception as error:
            logging.exception("The model worker could not %s", method)
            reply = ("failed", (f"The model failed: {error!r}.", "See `journalctl -u enose`."))
        send(number, *reply)

    while True:
        _, method, _ = request = connection.recv()
        if method in LONG_CALLS:  # on the side, so that runs are graded meanwhile
            threading.Thread(target=answer, args=request, daemon=True).start()
        else:
            answer(*request)


def main(folder: str, socket: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the daemon, which then ends us
    os.nice(5)
    state = StateFolder(Path(folder))
    try:
        serve(LocalModels(Store(state.database), state.fitted), Connection(int(socket)))
    except (EOFError, ConnectionError):
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
