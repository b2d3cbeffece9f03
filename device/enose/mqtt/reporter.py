"""The thread that reports to the broker. Nothing else in the daemon ever waits for it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from msgspec.json import encode

from enose.core.errors import EnoseError
from enose.core.unit.config import MqttTable
from enose.core.unit.status import Problem
from enose.instrument.instrument import Instrument
from enose.mqtt.discovery import discovery_messages, discovery_topic
from enose.mqtt.identity import claim_id
from enose.mqtt.messages import alarm_keys, health_figures, health_message, verdict_message
from enose.mqtt.remote import Remote
from enose.store.database import StorageError
from enose.store.outbox import Outbox, OutboxMessage

if TYPE_CHECKING:
    from enose.mqtt.link import Link

HEALTH_EVERY_S = 60
FIRST_RETRY_S = 1
LONGEST_RETRY_S = 60
MESSAGES_A_SAVE = 50
CLOSE_TIMEOUT_S = 1.5
log = logging.getLogger("enose")


def require_paho() -> None:
    if not find_spec("paho"):
        raise EnoseError(
            "The configuration has an [mqtt] table, but paho-mqtt is not installed.",
            "Install it (`pip install paho-mqtt`, or enose's `mqtt` extra), or remove the table.",
        )


@contextmanager
def reporting(instrument: Instrument, settings: MqttTable) -> Iterator[None]:
    require_paho()
    reporter = _Reporter(instrument, settings)
    thread = threading.Thread(target=reporter.run, name="mqtt", daemon=True)
    thread.start()
    try:
        yield
    finally:
        reporter.closing.set()
        thread.join(CLOSE_TIMEOUT_S)  # it may be stuck in a name look-up, which nothing ends


class _Reporter:
    def __init__(self, instrument: Instrument, settings: MqttTable) -> None:
        self.closing = threading.Event()
        self._instrument, self._settings = instrument, settings
        self._folder = instrument.store.database.path.parent
        self._outbox, self._remote = Outbox(instrument.store), Remote(instrument)
        self._id = self._base = ""
        self._refused: set[str] = set()
        self._health: object = None
        self._health_due = 0.0
        self._latest: object = None
        self._records: int | None = None
        self._retry_s: float = FIRST_RETRY_S

    def run(self) -> None:
        while not self.closing.is_set():
            try:
                self._session()
            except Exception as error:  # whatever a broker sends, the unit must go on measuring
                self._warn("mqtt", "MQTT is down", error)
                self.closing.wait(self._retry_s)
                self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)

    def _session(self) -> None:
        from enose.mqtt.link import Link

        if not self._id:
            self._id = claim_id(self._folder)
            self._base = f"{self._settings.topic}/{self._id}"
            log.info("This unit's MQTT topics are under %s/", self._base)
        with closing(Link(self._settings, self._folder, f"enose-{self._id}")) as link:
            link.connect(f"{self._base}/availability", "offline")
            self._greet(link)
            connected = time.monotonic()
            while not self.closing.is_set():
                busy = self._deliver(link)
                self._instrument.report("mqtt", None)
                self._tell_health(link)
                if not busy:
                    self._follow_latest(link)
                    link.turn()
                if time.monotonic() > connected + self._retry_s:
                    self._retry_s = FIRST_RETRY_S

    def _greet(self, link: "Link") -> None:
        base, settings = self._base, self._settings

        def received(payload: bytes, retained: bool) -> None:
            if payload:  # an empty one clears a retained message
                link.mention(f"{base}/reply", encode(self._remote.answer(payload, retained)))

        def announce() -> None:
            for message in discovery_messages(self._instrument.config, self._id, base):
                link.publish(discovery_topic(self._id), encode(message), retain=True)

        if settings.remote_commands:
            link.received = received
            self._optional("remote_commands", lambda: link.subscribe(f"{base}/command"))
        if settings.home_assistant:
            self._optional("home_assistant", announce)
        self._health = self._records = None
        self._tell_health(link)
        link.publish(f"{base}/availability", "online", retain=True)

    def _optional(self, key: str, step: Callable[[], None]) -> None:
        """A broker that refuses this may still take the verdicts.

        It is not asked again, as Mosquitto 2.0.11 drops the connection after each refusal."""
        from enose.mqtt.link import Refused

        try:
            if key not in self._refused:
                step()
        except Refused as error:
            self._refused.add(key)
            remedy = f"Allow it in the broker's rules, or set mqtt.{key} = false. Then restart."
            self._warn(key, "MQTT refused", EnoseError(error.cause, remedy))

    def _deliver(self, link: "Link") -> bool:
        """One at a time, so that no verdict overtakes another."""
        items: list[OutboxMessage] = []
        with suppress(StorageError):  # the run writer shows it, and health must still get out
            items = self._outbox.waiting(MESSAGES_A_SAVE)
        try:
            for item in items:
                if self.closing.is_set():
                    break
                self._post(link, item)
        finally:
            if items:
                self._outbox.save()
        return bool(items)

    def _post(self, link: "Link", item: OutboxMessage) -> None:
        """An alarm goes last and is noted at once, so that an outage does not repeat it."""
        message = self._message(item)
        link.publish(f"{self._base}/verdict", encode(message))
        if item.run.kind == "measure" and not item.regraded:
            self._tell_latest(link, message)
        if alarm := alarm_keys(item, message["passed"], self._instrument.config.schedule):
            link.publish(f"{self._base}/alarm", encode(message | alarm))
        self._outbox.delivered(item)
        if alarm:
            self._outbox.save()

    def _message(self, item: OutboxMessage) -> dict[str, object]:
        instrument = self._instrument
        return verdict_message(instrument.store, item, self._id, instrument.config.unit.name)

    def _follow_latest(self, link: "Link") -> None:
        """A retained PASS must not outlive a regrade or a doubt."""
        if (records := self._instrument.status().records) != self._records:
            with suppress(StorageError):
                if item := self._outbox.latest():
                    self._tell_latest(link, self._message(item))
                self._records = records

    def _tell_latest(self, link: "Link", message: dict[str, object]) -> None:
        if message != self._latest:
            link.publish(f"{self._base}/latest", encode(message), retain=True)
            self._latest = message

    def _tell_health(self, link: "Link") -> None:
        status = self._instrument.status()
        health = health_message(status, self._id)
        if health != self._health or time.monotonic() >= self._health_due:
            self._health, self._health_due = health, time.monotonic() + HEALTH_EVERY_S
            message = encode(health | health_figures(status))
            link.publish(f"{self._base}/health", message, retain=True)

    def _warn(self, source: str, title: str, error: Exception) -> None:
        if not isinstance(error, EnoseError):
            error = EnoseError(f"MQTT failed: {error!r}.", "Check the [mqtt] table and the disk.")
        self._instrument.report(source, Problem(title, error.cause, error.remedy, "warning"))
