"""The verdicts that await delivery. They are only ever added, so a cursor is all it takes."""

import uuid
from contextlib import suppress
from typing import NamedTuple

from enose.core.results.event import Event
from enose.core.results.records import StoredRun
from enose.store.database import StorageError
from enose.store.store import Store

DELIVERED = "mqtt_delivered"


class OutboxMessage(NamedTuple):
    sequence: int
    run: StoredRun
    """With this verdict, which need not be its newest."""
    regraded: bool
    event: Event | None
    """The one that this verdict raised or ended."""

    @property
    def id(self) -> str:
        """The same at every delivery. A restored backup uses sequence numbers again, but not
        with the same run and time."""
        at = self.run.judgement and self.run.judgement.at
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{self.run.uid} {self.sequence} {at}").hex


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._delivered: int | None = None
        self._saved: int | None = None

    def open(self) -> int:
        """The cursor, which the first time starts from the present."""
        if self._delivered is None:
            self._delivered = self._saved = self._store.setting(DELIVERED, int)
        if self._delivered is None:
            self._delivered = self._store.runs.last_verdict_id()
            self.save()
        return self._delivered

    def waiting(self, limit: int) -> list[OutboxMessage]:
        runs, delivered = self._store.runs, self.open()
        if runs.last_verdict_id() <= delivered:
            return []
        return [self._message(*verdict) for verdict in runs.judged_after(delivered, limit)]

    def latest(self) -> OutboxMessage | None:
        """The newest measurement as it stands now, once its verdict has been delivered."""
        sequence = self._store.runs.latest_measurement()
        if not 0 < sequence <= self.open():
            return None
        return self._message(*self._store.runs.judged_after(sequence - 1, 1)[0])

    def _message(self, sequence: int, run: StoredRun) -> OutboxMessage:
        regraded = sequence != self._store.runs.first_verdict_id(run.id)
        event = None if regraded else self._store.events.raised_or_ended_by(run.id)
        return OutboxMessage(sequence, run, regraded, event)

    def delivered(self, item: OutboxMessage) -> None:
        self._delivered = item.sequence

    def save(self) -> None:
        """If the disk refuses, some verdicts are sent again after a restart, and that is all."""
        if self._saved != self._delivered:
            with suppress(StorageError):
                self._store.set(DELIVERED, self._delivered)
                self._saved = self._delivered
