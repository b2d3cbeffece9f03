"""What may be stated of a sample, with all that must be disclosed."""

import msgspec

from enose import __version__
from enose.core.errors import EnoseError
from enose.core.results.decision import Conclusion, Decision
from enose.core.results.product import Product
from enose.core.results.records import StoredModel, StoredRun
from enose.core.results.standing import Standing
from enose.core.spelling import tidy
from enose.core.unit.method import Method
from enose.lab import host
from enose.lab.certificates import disclosures
from enose.lab.decision.rule import counts, decide_run, reason_if_included
from enose.lab.models.standing import Standings
from enose.lab.records.history import Change, changes
from enose.lab.records.results import (
    MAX_REPLICATES,
    Decided,
    decide_stored,
    document_of,
    replicates,
)
from enose.lab.records.samples import Sample, ScoreSummary, sample_of, with_results
from enose.store.store import Store
from enose.wording import certificate as wording
from enose.wording.limits import limits_text

LABORATORY = "laboratory"
MOVED = "moved to another sample"


class CertifiedRun(msgspec.Struct, frozen=True):
    """One run of the sample."""

    run: dict[str, object]
    """Only its number, if it was moved to another sample."""
    left_out: str | None
    """Why it is no result."""
    quality: list[str]


class Certificate(msgspec.Struct, frozen=True, kw_only=True):
    number: int | None = None
    """None for a draft."""
    replaces: int | None = None
    replaced_by: int | None = None
    issued_by: str | None = None
    issued_at: str
    clock_synced: bool
    laboratory: str
    product: str
    sample: str
    unit: str
    software: str
    simulated: bool
    conclusion: Conclusion
    grades: list[str]
    """More than one if the replicates disagree."""
    score: ScoreSummary | None
    limits: list[str]
    cautions: list[str]
    lines: list[CertifiedRun]
    changes: list[Change]
    methods: list[Method]
    channels: list[str]
    models: list[dict[str, object]]
    document: wording.Document
    """All of it as a customer reads it."""


def draft(
    store: Store, standings: Standings, unit: str, product: Product, sample_id: str
) -> Certificate:
    own = replicates(store, product.id, sample_id)
    ever = store.runs.of_sample(product.id, sample_id, MAX_REPLICATES, ever=True)
    if not ever:
        others = [p.name for p in store.products.all() if store.runs.of_sample(p.id, sample_id, 1)]
        raise EnoseError(
            f"No run of {product.name} is of sample {tidy(sample_id)}.",
            f"Choose the product {others[0]}." if others else "Search for it among the results.",
        )
    sample = sample_of(store, own) if own else None
    none = Decision("no_result", "excluded")
    decision = decide_stored(own, store.unsaved.marks()) if own else none
    runs, name = own[-MAX_REPLICATES:], (sample and sample.sample) or tidy(sample_id)
    moved = [run for run in ever if run.id not in {run.id for run in own}]
    counted = with_results(runs)
    judgements = [run.judgement for run in counted if run.judgement]
    setups = [store.runs.setup(run.id) for run in counted or runs]
    methods = list(dict.fromkeys(setup.method for setup in setups if setup.method))
    last_run_of = {run.judgement.model_id: run.id for run in counted if run.judgement}
    models = [store.models.get(i) for i in last_run_of if i]
    stood = [standings.of(model, last_run_of[model.id]) for model in models]
    quality = {run.id: list(disclosures.quality_around(store, run)) for run in counted}
    cautions = list(disclosures.cautions(store, sample, runs))
    if waiting := sum(vial.is_of(product.name, name) for vial in store.worklist.all()):
        cautions.append(f"Still to be measured: {waiting} of the planned runs of this sample.")
    history = [change for run in runs for change in changes(store, run.id, private=True)]
    history += [disclosures.move_of(store, run, product, name) for run in moved]
    each = [Decided(run, decide_run(run), decision) for run in runs]
    rows = [
        wording.Row(one.run, one.own, reason_if_included(one.run), counts(one.own)) for one in each
    ]
    lines = [
        CertifiedRun(document_of(one), wording.left_out(row), quality.get(one.run.id, []))
        for one, row in zip(each, rows, strict=True)
    ]
    laboratory = store.setting(LABORATORY, str) or unit
    simulated = any(run.simulated or run.verdict.simulated for run in ever)
    return Certificate(
        issued_at=host.local_time(),
        clock_synced=host.clock_synchronised(),
        laboratory=laboratory,
        product=product.name,
        sample=name,
        unit=unit,
        software=__version__,
        simulated=simulated,
        conclusion=decision.conclusion,
        grades=sample.grades if sample else [],
        score=sample.score if sample else None,
        limits=list(
            dict.fromkeys(limits_text(j.limits, product.score_name) for j in judgements if j.limits)
        ),
        cautions=cautions,
        lines=lines + [CertifiedRun({"id": run.id}, MOVED, []) for run in moved],
        changes=history,
        methods=methods,
        channels=list(dict.fromkeys(channel for setup in setups for channel in setup.channels)),
        models=[*map(brief, models, stood)],
        document=wording.Document(
            laboratory=laboratory,
            simulated=simulated,
            subject=[("Product", product.name), ("Sample", name)],
            conclusion=wording.conclusion(decision, rows),
            results=_results(product, sample, counted, models),
            table=wording.table(rows, product),
            notes=cautions + [wording.change(*msgspec.structs.astuple(one)) for one in history],
            quality=wording.grouped(quality),
            method=wording.method(unit, __version__, methods, models, stood),
        ),
    )


def _results(
    product: Product, sample: Sample | None, counted: list[StoredRun], models: list[StoredModel]
) -> list[tuple[str, str]]:
    if not sample or not counted:
        return []
    if all(len(model.card.grades) == 1 for model in models):
        found = wording.match_result(counted, models)
    else:
        found = wording.grade_result(sample.grades, product, models)
    if score := sample.score:
        found += wording.score_result(
            product, score.text, score.count, score.sd, score.interval, score.possible
        )
    return found


def brief(model: StoredModel, standing: Standing) -> dict[str, object]:
    """A model without its whole card."""
    keys, card = ("id", "name", "added_at", "trusted", "hash", "origin"), model.card
    own = {key: getattr(model, key) for key in keys}
    return own | {"headline": card.headline, "simulated": card.simulated, "conclusion": standing}
