"""What a unit publishes. Users' text goes only into JSON values."""

from enose import __version__
from enose.core.unit.config import ScheduleTable
from enose.core.unit.status import Status
from enose.lab.events.rule import is_watched
from enose.lab.records.results import documents
from enose.store.outbox import OutboxMessage
from enose.store.store import Store

VERSION = 1


def verdict_message(
    store: Store, item: OutboxMessage, unit_id: str, name: str
) -> dict[str, object]:
    run = documents(store, [item.run])[0]
    return {
        "version": VERSION,
        "id": item.id,
        "unit": unit_id,
        "name": name,
        "sequence": item.sequence,
        "regraded": item.regraded,
        "run": run.pop("id"),
        **run,
    }


def alarm_keys(item: OutboxMessage, passed: object, schedule: ScheduleTable) -> dict[str, object]:
    """What a verdict adds as an alarm, if it is one. A watched run alarms only through events."""
    if event := item.event:
        return {"alarm": "start" if event.raised_by == item.run.id else "end", "event": event}
    if passed is False and not is_watched(item.run, schedule):
        return {"alarm": "fail", "event": None}
    return {}


def health_message(status: Status, unit_id: str) -> dict[str, object]:
    """The part that is news whenever it changes."""
    return {
        "version": VERSION,
        "unit": unit_id,
        "name": status.unit,
        "software": __version__,
        "simulated": status.simulated,
        "state": status.state,
        "prompt": status.prompt,
        "ok": all(problem.severity != "fault" for problem in status.problems),
        "problems": status.problems,
        "quality": status.quality.state,
        "suspect_runs": status.quality.suspect_runs,
        "model_id": status.model and status.model.id,
        "model_hash": status.model and status.model.hash,
        "product": status.product and status.product.name,
        "event": status.event,
        "learning": status.learning,
        "paused": status.paused,
        "unsaved": status.last if status.last and not status.last.saved else None,
    }


def health_figures(status: Status) -> dict[str, object]:
    """The part that changes all the time."""
    climate, wear = status.climate, status.wear
    return {
        "temperature_c": None if climate.stale else climate.temperature_c,
        "humidity_pct": None if climate.stale else climate.humidity_pct,
        "heater_h": round(wear.heater_h, 1),
        "pump_h": round(wear.pump_h, 1),
        "filter_h": round(wear.filter_h, 1),
    }
