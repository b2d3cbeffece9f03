"""What a certificate must tell besides its result."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from enose.core.results.product import Product
from enose.core.results.records import CHECK_KINDS, Check, StoredRun
from enose.core.spelling import name_key
from enose.lab.quality.state import restores
from enose.lab.records.history import Change, without_samples
from enose.lab.records.results import MAX_REPLICATES
from enose.lab.records.samples import Sample, with_results
from enose.store.rows import LAST_ID
from enose.store.store import Store
from enose.wording.certificate import moment
from enose.wording.lists import capitalised, runs_named, sentence

UNCHECKED = "The instrument's sensitivity was not checked against a reference material"


def quality_around(store: Store, run: StoredRun) -> Iterator[str]:
    """For a run with an `ok` verdict, so quality control was either in date or not set up."""
    reference = store.checks.reference(run.id)
    for kind in ("reference", "blank"):
        before, after = store.checks.last(kind, run.id), store.checks.next(kind, run.id)
        if kind == "reference" and not reference and not before:
            yield f"{UNCHECKED}."
        elif kind == "reference" and reference and not before:
            defining = runs_named(reference.runs)
            yield f"Before: the reference {reference.name} was defined ({defining})."
        if before:
            yield f"Before: {_told(before)}"
        if after and after.since_run < run.id:
            yield f"Afterwards: {_told(after)}"
        elif kind == "reference" and reference:
            yield "No reference has been run since."


def _told(check: Check) -> str:
    what = f"the reference {check.reference}" if check.kind == "reference" else "a blank"
    off = "faulty" if check.deviation_pct is None else f"{check.deviation_pct:.1f} % off"
    outcome = "passed" if check.passed else "FAILED"
    return f"{what} {outcome} in run {check.run_id} ({off}; limit {check.limit_pct:g} %)."


def cautions(store: Store, sample: Sample | None, runs: Sequence[StoredRun]) -> Iterator[str]:
    counted = with_results(runs)
    judged = {run.id: run.judgement for run in counted if run.judgement}
    yield from dict.fromkeys(text for run in counted for text in _interventions(store, run))
    any_limits = any(judgement.passed is not None for judgement in judged.values())
    for pattern, ids in (
        (f"{UNCHECKED} for {{}}.", [i for i, j in judged.items() if j.quality != "passed"]),
        (
            "No limits were applied to {}.",
            [i for i, j in judged.items() if any_limits and not j.limits],
        ),
        ("The sample had not stood for its full time in {}.", [r.id for r in counted if r.early_s]),
        ("The sample's standing time was not timed in {}.", [r.id for r in counted if r.untimed]),
        ("The sensors were still new in {}.", [run.id for run in counted if not run.burnt_in]),
        ("The result leaves out {}.", [run.id for run in runs if run.id not in judged]),
        (
            "Replayed from a recording, not measured: {}.",
            [r.id for r in counted if r.rig == "replay"],
        ),
        (
            "The instrument's clock was not synchronised in {}, so the time may be wrong.",
            [run.id for run in runs if not run.clock_synced],
        ),
    ):
        if ids:
            yield pattern.format(runs_named(ids))
    graded = [j.verdict for j in judged.values() if j.verdict.status == "ok"]
    yield from dict.fromkeys(verdict.reason for verdict in graded if verdict.reason)
    if sample and len(sample.grades) > 1:
        yield "The runs disagree on the grade."
    if len({judgement.model_id for judgement in judged.values()}) > 1:
        yield "The runs were graded by different models."
    if len({judgement.limits for judgement in judged.values() if judgement.limits}) > 1:
        yield "The runs were judged by different limits."
    yield from dict.fromkeys(run.sample_incomplete for run in runs if run.sample_incomplete)
    if sample and sample.more_runs:
        yield f"Only the last {MAX_REPLICATES} runs of this sample are covered."


def _interventions(store: Store, run: StoredRun) -> Iterator[str]:
    """What people did to the checks around a run."""
    for kind in CHECK_KINDS:
        before, after = store.checks.last(kind, run.id), store.checks.next(kind, run.id)
        span = before.run_id if before else 0, after.run_id if after else LAST_ID
        for check in store.checks.voided_between(*span):
            if check.kind == kind:
                yield (
                    f"{capitalised(_told(check))} {check.voided_by} voided that check. "
                    f"The reason given: {sentence(check.voided or '')}"
                )
    reference = store.checks.reference(run.id)
    if reference and reference.needs_check:
        yield (
            f"The reference was changed on {moment(reference.at)}. "
            f"The reason given: {sentence(reference.reason or 'none')}"
        )
    checked = store.checks.next("reference", run.id)
    own = run.labels.product_id, name_key(run.labels.sample or "")
    for restore in restores(store):
        unchecked = restore.last_run < max(
            checked.run_id if checked else LAST_ID, run.failed_blank or 0
        )
        changed = restore.samples_changed is None or own in restore.samples_changed
        if run.id <= restore.last_run and (unchecked or changed):
            yield (
                f"On {moment(restore.at)} the records were restored from a backup of "
                f"{moment(restore.backup_made_at)}. Runs taken between the two are missing."
            )


def move_of(store: Store, run: StoredRun, product: Product, sample: str) -> Change:
    """That a run left this sample, without the other sample's ID or result."""
    labels, own = store.runs.history(run.id)[0], (product.id, name_key(sample))
    left = [
        new for old, new in pairwise(labels) if (old.product_id, name_key(old.sample or "")) == own
    ]
    text = "It was first recorded under this sample ID by mistake, and was moved."
    return Change(
        run.id, left[-1].at, text, without_samples(left[-1].reason, labels), left[-1].operator
    )
