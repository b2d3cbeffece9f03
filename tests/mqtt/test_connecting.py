import socket
import subprocess
import threading

import pytest

from enose.core.errors import EnoseError
from enose.mqtt import link, reporter
from enose.store.outbox import DELIVERED
from tests.journeys.field import BRIEF, shows
from tests.mqtt.brokers import Broker
from tests.needs import program
from tests.units import measure, unit, unit_folder

LOGIN = {"username": "barn", "password": "correct horse"}


def certificate(folder, name, address):
    key, pem = folder / f"{name}.key", folder / f"{name}.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    files = ["-addext", f"subjectAltName=IP:{address}", "-keyout", key, "-out", pem]
    subprocess.run([program("openssl"), *options.split(), *files], check=True, capture_output=True)
    return f"certfile {pem}\nkeyfile {key}\n"


def secure_broker(folder, address="127.0.0.1"):
    passwords = folder / "passwords"
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", passwords, *LOGIN.values()], check=True
    )
    return Broker(folder, f"{certificate(folder, 'ca', address)}password_file {passwords}")


def test_verdicts_arrive_over_tls_with_a_password(tmp_path):
    with secure_broker(tmp_path) as broker, broker.listener() as listener:
        table = broker.table(tls=None, ca_file="../ca.pem", **LOGIN)
        with unit(unit_folder(tmp_path / "unit", extra=table, **BRIEF)) as up:
            assert measure(up.instrument).id == listener.await_count("/verdict", 1)[0]["run"]


@pytest.mark.parametrize(
    ("address", "keys", "cause"),
    [
        ("127.0.0.1", {"ca_file": None}, "certificate is not trusted"),
        ("127.0.0.2", {}, "mismatch"),
        ("127.0.0.1", {"ca_file": "missing.pem"}, "missing.pem cannot be used"),
        ("127.0.0.1", {"password": "wrong"}, "refuses the connection"),
        ("127.0.0.1", {"tls": False}, "mqtt.tls"),
    ],
)
def test_a_wrong_certificate_or_password_is_a_warning_and_nothing_is_sent(
    tmp_path, address, keys, cause
):
    with secure_broker(tmp_path, address) as broker, broker.listener() as listener:
        table = broker.table(**{"tls": None, "ca_file": "../ca.pem"} | LOGIN | keys)
        with unit(unit_folder(tmp_path / "unit", extra=table, **BRIEF)) as up:
            assert measure(up.instrument).saved
            shows(up.instrument, cause)
            assert [p.severity for p in up.instrument.status().problems] == ["warning"]
        assert not listener.messages


@pytest.mark.parametrize(("allowed", "delivered"), [("enose/#", True), ("other/#", False)])
def test_what_the_access_rules_refuse_is_shown_and_never_counts_as_delivered(
    tmp_path, allowed, delivered
):
    rules = ["enose/+/availability", "enose/+/health", allowed]
    (tmp_path / "acl").write_text("".join(f"topic readwrite {rule}\n" for rule in rules))
    broker = Broker(tmp_path, f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    folder = unit_folder(tmp_path / "unit", extra=broker.table(), **BRIEF)
    with broker, broker.listener() as listener, unit(folder) as up:
        measure(up.instrument)
        shows(up.instrument, "refuses homeassistant/")
        if delivered:
            listener.await_count("/verdict", 1)
        else:
            shows(up.instrument, "/verdict: Not authorized")
            assert up.instrument.store.setting(DELIVERED, int) == 0


def test_a_name_look_up_that_hangs_or_fails_holds_up_nothing(tmp_path, monkeypatch):
    def look_up(host, *rest, real=socket.getaddrinfo):
        if host != "broker.invalid":
            return real(host, *rest)
        released.wait()
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(reporter, "CLOSE_TIMEOUT_S", 0.05)
    folder = unit_folder(tmp_path, extra='[mqtt]\nhost = "broker.invalid"', **BRIEF)
    with unit(folder) as up:
        assert measure(up.instrument).saved
    released.set()
    with unit(folder) as up:
        shows(up.instrument, "broker.invalid:8883 cannot be reached: Name or service not known")


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n" * 9, b"\x20\x01\xff"])
def test_a_server_that_is_silent_or_no_broker_is_only_a_warning(tmp_path, monkeypatch, answer):
    monkeypatch.setattr(link, "ANSWER_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        table = Broker(tmp_path).table(port=server.getsockname()[1])
        with unit(unit_folder(tmp_path, extra=table, **BRIEF)) as up, server.accept()[0] as peer:
            peer.sendall(answer)
            shows(up.instrument, "MQTT is down")
            assert measure(up.instrument).saved


def test_a_missing_paho_is_a_plain_error(tmp_path, monkeypatch):
    monkeypatch.setattr(reporter, "find_spec", lambda _: None)
    folder = unit_folder(tmp_path, extra=Broker(tmp_path).table())
    with pytest.raises(EnoseError, match="paho-mqtt is not installed"), unit(folder):
        pass
