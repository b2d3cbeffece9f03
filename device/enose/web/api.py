"""The JSON API that page and command line share."""

import time

import msgspec
from flask import Blueprint, Response, request
from werkzeug.exceptions import BadRequest

from enose.core.commands import Command
from enose.core.folder import StateFolder
from enose.instrument.instrument import Instrument

RESULT_WAIT_S = 0.25


def as_json(document: object, code: int = 200) -> Response:
    return Response(msgspec.json.encode(document), code, mimetype="application/json")


def api(instrument: Instrument, folder: StateFolder) -> Blueprint:
    routes = Blueprint("api", __name__)

    @routes.get("/status")
    def status() -> Response:
        if request.args.get("listen"):
            instrument.listen_for_presses()
        return as_json(instrument.status())

    @routes.post("/commands")
    def command() -> Response:
        try:
            decoded: Command = msgspec.json.decode(request.get_data(), type=Command)
        except msgspec.DecodeError as error:
            raise BadRequest(f"{error}.") from None
        return as_json(instrument.submit(decoded))

    @routes.get("/results/<int:ticket>")
    def result(ticket: int) -> Response:
        """The run's result; or after a short wait null, with the status to show meanwhile."""
        now, until = instrument.status(), time.monotonic() + RESULT_WAIT_S
        while not instrument.result(ticket) and (left_s := until - time.monotonic()) > 0:
            now = instrument.wait(now.revision, left_s)
        return as_json({"result": instrument.result(ticket), "status": now})

    @routes.get("/runs")
    def runs() -> Response:
        found = instrument.store.runs.newest(
            max(1, min(request.args.get("limit", 50, int), 1000)),
            before=request.args.get("before", type=int),
            search=request.args.get("search", ""),
        )
        return as_json([run.flat() for run in found])

    @routes.get("/doctor")
    def doctor() -> Response:
        from enose.instrument.doctor.checks import examine

        return as_json(examine(instrument.config, folder, instrument.status()))

    return routes
