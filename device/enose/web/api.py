"""The live side of the JSON API, which page and command line share: status and commands."""

import time
from contextlib import nullcontext, suppress

import msgspec
from flask import Blueprint, Response, request
from msgspec import to_builtins
from werkzeug.exceptions import BadRequest

from enose import __version__
from enose.core.unit import commands
from enose.core.unit.commands import JsonCommand, Simulate, Stop
from enose.core.unit.folder import StateFolder
from enose.instrument.instrument import Instrument
from enose.lab.certificates.certificate import LABORATORY
from enose.store.database import StorageError
from enose.web import queries
from enose.web.deadline import require_on_time
from enose.web.plot import plot_of
from enose.web.queries import as_json
from enose.web.traffic import SlowLane

RESULT_WAIT_S = 0.25
SLOW = (*commands.ONE_AT_A_TIME, commands.LabelSheet, commands.AddVialSheet)


def api(instrument: Instrument, folder: StateFolder, slow: SlowLane) -> Blueprint:
    routes = Blueprint("api", __name__)
    config, simulator, chosen = instrument.config, instrument.simulator, Simulate()

    @routes.get("/status")
    def status() -> Response:
        if request.args.get("listen"):
            instrument.listen_for_presses()
        return as_json(instrument.status())

    @routes.post("/commands")
    def command() -> Response:
        nonlocal chosen
        try:
            decoded: JsonCommand = msgspec.json.decode(request.get_data(), type=JsonCommand)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise BadRequest(f"{error}.") from None
        if not isinstance(decoded, Stop):  # which is safe however late it comes
            require_on_time()
        with slow.place() if isinstance(decoded, SLOW) else nullcontext():
            reply = instrument.submit(decoded)
        if isinstance(decoded, Simulate):
            chosen = decoded
        return as_json(reply)

    @routes.get("/results/<int:ticket>")
    def result(ticket: int) -> Response:
        """The run's result; or after a short wait null, with the status to show meanwhile."""
        now, until = instrument.status(), time.monotonic() + RESULT_WAIT_S
        while not instrument.result(ticket) and (left_s := until - time.monotonic()) > 0:
            now = instrument.wait(now.revision, left_s)
        return as_json({"result": instrument.result(ticket), "status": now})

    @routes.get("/live")
    def live() -> Response:
        run = instrument.live()
        return as_json(run and to_builtins(plot_of(run.recording().run())) | {"ticket": run.ticket})

    @routes.get("/unit")
    def unit() -> Response:
        """Picked from the configuration, which also holds the MQTT password."""
        product, laboratory = instrument.lab.in_use.product, None
        with suppress(StorageError):
            product = queries.product(instrument.store)
            laboratory = instrument.store.setting(LABORATORY, str)
        return as_json(
            {
                "name": config.unit.name,
                "laboratory": laboratory,
                "product": product.name,
                "product_id": product.id,
                "gas_path": config.unit.gas_path,
                "channels": instrument.lab.channels,
                "can_shut_down": config.needs_pi,
                "rig": config.unit.rig,
                "software": __version__,
                "grades": product.grades,
                "method": instrument.lab.products.method(product),
                "quality": config.quality,
                "outputs": config.outputs,
                "button": config.has_button,
                "simulator": simulator
                and {
                    "speed": config.simulator.speed,
                    "vials": simulator.vials,
                    "faults": simulator.faults,
                    "vial": chosen.vial,
                    "fault": chosen.fault,
                },
            }
        )

    @routes.get("/doctor")
    def doctor() -> Response:
        from enose.instrument.doctor.checks import examine

        return as_json(examine(config, folder, instrument.status()))

    return routes
