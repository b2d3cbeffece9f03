"""The web application: who may ask, and how failures are told."""

import hmac
import ipaddress
import socket
from urllib.parse import urlsplit

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException

from enose.core.errors import EnoseError
from enose.core.folder import StateFolder
from enose.instrument.instrument import Instrument
from enose.web.api import api, as_json

MAX_UPLOAD_BYTES = 64 * 2**20


def create_app(instrument: Instrument, folder: StateFolder, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    own = socket.gethostname().lower()
    names = {"localhost", own, f"{own}.local", *map(str.lower, instrument.config.web.hosts)}

    @app.before_request
    def guard() -> Response | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _is_ours(host, names, instrument.config.web.lan):
            return _refusal(403, "This is not the unit's name.", "Add it to web.hosts.")
        if origin and origin.partition("://")[2] != host:
            return _refusal(403, "The request came from another site.", "Use the unit's own page.")
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not hmac.compare_digest(given.encode(), token.encode()):
            return _refusal(401, "The token is missing or wrong.", "`enose page` prints the link.")
        return None

    @app.errorhandler(EnoseError)
    def refused(error: EnoseError) -> Response:
        return _refusal(409, error.cause, error.remedy)

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> Response:
        return _refusal(error.code or 500, f"{error.name}.", error.description or "")

    app.register_blueprint(api(instrument, folder), url_prefix="/api")
    return app


def _is_ours(host: str, names: set[str], lan: bool) -> bool:
    """A foreign name that resolves to us is DNS rebinding; a bare address cannot be."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name in names:
            return True
        address = ipaddress.ip_address(name)
    except ValueError:
        return False
    return lan or address.is_loopback


def _refusal(code: int, cause: str, remedy: str) -> Response:
    return as_json({"cause": cause, "remedy": remedy}, code)
