"""One status for each kind of screen."""

from msgspec.structs import asdict, replace

from enose.core.results.event import Learning, ListedEvent
from enose.core.results.product import Limits
from enose.core.results.records import Check, Judgement, Labels, StoredRun
from enose.core.results.verdict import Verdict
from enose.core.unit.commands import Measure
from enose.core.unit.status import (
    ModelStatus,
    Problem,
    ProductStatus,
    Status,
    Training,
    Vial,
    Wear,
    WorklistStatus,
)
from enose.lab.decision.rule import decide_run
from enose.lab.records.results import Decided, result_of
from enose.wording.state import STATES
from tests.store.records import FITS, run_record

MODEL = ModelStatus(1, "fishmeal", ("1", "2", "3"), 39, False)
PRODUCT = ProductStatus("fishmeal", MODEL.grades)
VIAL = Vial(id=1, product="oil", sample="Lot 7", replicate=2, replicates=3, ready_at=1)
DIRTY = Problem(
    "Chamber dirty",
    "The chamber is not clean after 600 s (MQ137).",
    "Remove the vial, check the carbon filter and tubing, then try again.",
)
FULL = Problem("Disk full", "The disk is full.", "Free some space.")
OK = Verdict("ok", "3", "3", 0.97, 4.6312, (4.3, 5.0))


def status(state="ready", **fields):
    given = {"unit": "enose", "simulated": False, "state": state, "model": MODEL}
    given |= {"product": PRODUCT, "products": ("fishmeal", "oil"), "doing": STATES[state]}
    return Status(**given | fields)


def ended(verdict, state="ready", problems=(), *, id=128, kind="measure", passed=None, **more):
    """`more` holds `taught`, `burnt_in`, `saved` and fields of the status."""
    start = replace(run_record().start, kind=kind, burnt_in=more.pop("burnt_in", True))
    limits = None if passed is None else Limits(max_score=5 if passed else 4.63)
    check = Check(
        kind=kind, reference="R", deviation_pct=14, limit_pct=10, passed=passed, detail="14 % off."
    )
    run = StoredRun(
        **asdict(start),
        id=id or 0,
        outcome="complete",
        simulated=False,
        product=PRODUCT.name,
        labels=Labels(grade=more.pop("taught", None)),
        judgement=Judgement(verdict=verdict, limits=limits, fit=FITS[passed]),
        check=check if kind == "reference" else None,
    )
    return status(
        state,
        problems=problems,
        last=result_of(Decided(run, decide_run(run), None), saved=more.pop("saved", True)),
        **more,
    )


EVENT = ListedEvent(
    id=3,
    product="air",
    started_at="",
    first_run=7,
    last_run=8,
    peak_run=8,
    withdrawn=False,
    text="Since 2026-05-01 10:00: 2 runs unlike anything taught.",
)
SCENES = {
    "event": status(event=EVENT),
    "event, sampling": status("sample", job=Measure(), seconds_left=12, event=EVENT),
    "learning": status(learning=Learning("air", 9, 336, "9 of 336 runs taken, about 7 days left.")),
    "warming": status("warming", seconds_left=1770),
    "warming, no pump": status("warming", seconds_left=290, pumped=False),
    "match": ended(Verdict("ok", "good", "good", candidates=("good",), distance=0.6)),
    "warming, pressed": status("warming", seconds_left=1770, notice="Warming up: 30 min left."),
    "ready": status(),
    "new unit": status(model=None, wear=Wear(burn_in_left_h=160)),
    "sampling": status(
        "sample",
        job=Measure(),
        seconds_left=12,
        seconds_left_at_most=75,
        progress=0.7,
        simulated=True,
    ),
    "busy": status("sample", job=Measure(), seconds_left=12, notice="Busy: 12 s left."),
    "grade": ended(OK, "cleaning"),
    "failed limit": ended(OK, passed=False),
    "long grade": ended(Verdict("ok", "chinook_fresco", simulated=True), id=100000),
    "score": ended(Verdict("ok", score=12.5)),
    "borderline": ended(OK.refused("borderline", "Between grades. Repeat with a fresh vial.")),
    "no sample": ended(OK.refused("no_sample", "No response above clean air.")),
    "unsaved": ended(OK, problems=(FULL,), id=None, saved=False),
    "taught": ended(OK, kind="teach", taught="2"),
    "reference": ended(OK, kind="reference", passed=False),
    "next vial": ended(OK, passed=True, worklist=WorklistStatus(5, VIAL, 95)),
    "paused": status(paused=True),
    "fault": status("fault", problems=(DIRTY,)),
    "training": status(training=Training("running", 0.4, "Validating")),
}
