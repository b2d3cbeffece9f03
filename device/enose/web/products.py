"""The JSON API for what a product is judged by: its teaching, its models and quality control."""

from functools import lru_cache

from flask import Blueprint, Response
from msgspec.structs import asdict

from enose.core.results.records import StoredModel
from enose.core.spelling import known_grade
from enose.instrument.instrument import Instrument
from enose.lab.certificates.certificate import brief
from enose.lab.models.cards import unit_card
from enose.lab.products.editing import describe_products
from enose.lab.quality.state import SUSPECTS_LISTED, runs_to_repeat
from enose.lab.records.results import documents
from enose.lab.teaching.coverage import awaiting_labels, coverage
from enose.store.audit import AuditFilter
from enose.store.store import Store
from enose.web import queries
from enose.web.queries import as_json
from enose.web.records import PAGE

CHART_POINTS = 40
EVENTS = 30
RECENT_RUNS = 200


def products(instrument: Instrument) -> Blueprint:
    routes = Blueprint("products", __name__)
    store, lab = instrument.store, instrument.lab

    @routes.get("/products")
    def every_product() -> Response:
        return as_json(describe_products(store, instrument.config))

    @lru_cache(maxsize=1)
    def coverage_at(product_id: int, _revision: int) -> dict[str, object]:
        product = store.products.get(product_id)
        unlabelled = awaiting_labels(store.runs.of_kind("teach", 0), product)
        return asdict(coverage(lab.models.standing.labelled(product), product)) | {
            "unlabelled": unlabelled
        }

    @routes.get("/teaching")
    def teaching() -> Response:
        return as_json(coverage_at(queries.product(store).id, store.revision()))

    @routes.get("/models")
    def models() -> Response:
        product = queries.product(store)
        stored, active = store.models.all(product.id), store.models.active(product)
        return as_json(
            {
                "models": [brief(model, lab.models.standing.of(model)) for model in stored],
                "flagged": _flagged(store, stored[-1]) if stored else [],
                "training_failure": lab.trainer.failure(product),
                "history": product.model_history[-2:],
                "verification": active and lab.models.tester.progress(active),
            }
        )

    @routes.get("/models/<int:model_id>")
    def model(model_id: int) -> Response:
        stored = store.models.get(model_id)
        standing = lab.models.standing.of(stored)
        told = {"sections": unit_card(store, stored, standing), "card": stored.card}
        owner = store.products.get(stored.product_id)
        return as_json(
            brief(stored, standing) | told | {"product": owner.name, "product_id": owner.id}
        )

    @routes.get("/quality")
    def quality() -> Response:
        references, to_repeat = store.checks.references(), runs_to_repeat(store, SUSPECTS_LISTED)
        recent = store.runs.of_kind("reference", max(0, store.runs.last_id() - RECENT_RUNS))
        events = store.audit.newest(EVENTS, AuditFilter(changes_only=True))
        return as_json(
            {
                "state": instrument.status().quality,
                "reference": references[-1] if references else None,
                "references": references[-CHART_POINTS:],
                "reference_runs": documents(
                    store, [r for r in recent[::-1] if r.outcome == "complete"]
                ),
                "checks": {
                    k: store.checks.newest(CHART_POINTS, kind=k) for k in ("reference", "blank")
                },
                "suspects": documents(store, store.runs.these(to_repeat[-PAGE:])[::-1]),
                "suspect_count": len(to_repeat),
                "suspects_or_more": len(to_repeat) == SUSPECTS_LISTED,
                "limits": queries.product(store).limits,
                "events": [{"at": entry.time, "text": entry.text} for entry in events],
            }
        )

    return routes


def _flagged(store: Store, model: StoredModel) -> list[dict[str, object]]:
    """The runs that a card doubts or left out, for as long as this unit has them so labelled."""
    suspects = {suspect.run: suspect for suspect in model.card.suspects}
    left_out = {run.run: run.reason for run in model.card.left_out}
    numbers = [name.removeprefix("run-") for name in suspects | left_out]
    found: list[dict[str, object]] = []
    for run in store.runs.these([int(n) for n in numbers if n.isdecimal() and len(n) < 19]):
        name, labels = f"run-{run.id}", run.labels
        if labels.product_id != model.product_id or labels.excluded or not labels.taught:
            continue
        if name in left_out:
            found.append({"run": run.id, "left_out": left_out[name]})
        elif name in suspects and known_grade(labels.grade or "", [suspects[name].label]):
            found.append({"run": run.id, "looks_like": suspects[name].looks_like})
    return found
