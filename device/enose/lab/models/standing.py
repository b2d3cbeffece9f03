"""A model's standing: whether it may be used on this unit now, and if not, why."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from enose.core.results.card import Card
from enose.core.results.product import Product
from enose.core.results.records import ModelTest, StoredModel, StoredRun
from enose.core.results.standing import Standing, StandingCode
from enose.core.spelling import known_grade
from enose.core.unit.config import Config
from enose.core.unit.method import Method
from enose.lab.models.criteria import FEWEST_RUNS, still_needed
from enose.lab.models.suitability import why_unsuited
from enose.lab.products.editing import Products
from enose.lab.quality.state import sensor_history
from enose.lab.teaching.eligibility import teachable
from enose.lab.teaching.setups import labelled_runs
from enose.store.rows import LAST_ID
from enose.store.store import Store
from enose.wording.card_conclusion import conclusion
from enose.wording.lists import runs_named

MOST_MISSING = 0.05


class Evidence(NamedTuple):
    """What is known of a model with one set of sensors. Runs are sound and labelled."""

    tests: list[ModelTest]
    learnt: list[StoredRun]
    fresh: list[StoredRun]
    """Known samples that it did not learn."""

    def untried(self, *, decisive: bool = False) -> list[StoredRun]:
        """The fresh runs that no test has used, or no test that passed or failed."""
        tests = [t for t in self.tests if not t.outdated and (t.decisive or not decisive)]
        used = {run_id for test in tests for run_id in test.runs}
        return [run for run in self.fresh if run.id not in used]

    def on_other_days(self, runs: Sequence[StoredRun]) -> list[StoredRun]:
        taught_on = {run.day for run in self.learnt}
        return [run for run in runs if run.day not in taught_on]


def is_repeated(test: ModelTest, tests: Sequence[ModelTest]) -> bool:
    """Whether a later test took the same runs with their present labels, and did not fail.

    Runs that were taken away count as wrong, so excluding them hides nothing."""
    later = [t for t in tests if t.id > test.id and not t.outdated and t.outcome != "failed"]
    return any(len({*test.runs} - {*t.runs}) <= MOST_MISSING * len(test.runs) for t in later)


def in_force(tests: Sequence[ModelTest]) -> list[ModelTest]:
    """Changed labels take a pass away at once, but a failure only once it has been repeated."""
    return [
        test
        for test in tests
        if (test.decisive and not test.outdated)
        or (test.outcome == "failed" and not is_repeated(test, tests))
    ]


def deciding(tests: Sequence[ModelTest]) -> ModelTest | None:
    """None while the last test awaits a repeat with corrected labels."""
    return None if tests and tests[-1].outdated else next(reversed(in_force(tests)), None)


class Standings:
    def __init__(
        self,
        config: Config,
        channels: Sequence[str],
        store: Store,
        products: Products,
        first_step: Callable[[], str],
    ) -> None:
        """`first_step` says what must be done before the unit counts any known sample."""
        self._config, self._channels, self._store = config, channels, store
        self._products, self._first_step = products, first_step

    def of(self, model: StoredModel, run_id: int = LAST_ID) -> Standing:
        """For the setup of that run, by default of the next one."""
        store, card, name = self._store, model.card, f"model {model.id}"
        method = self._method(model)
        if run_id != LAST_ID:
            method = store.runs.setup(run_id).method or method
        if unsuited := why_unsuited(card, self._config, self._channels, method):
            return _bad("unsuited", unsuited.cause, unsuited.remedy)
        sensors = (sensors_at := sensor_history(store))(run_id)
        tests = store.models.tests(model.id, sensors)
        test = deciding(tests)
        later = [t for t in tests if t.outcome == "passed" and t.other_day and not t.outdated]
        judged = conclusion(card, proven_later=bool(later))
        if judged.level == "do_not_use":
            return Standing("weak", judged.level, judged.text, judged.next_step)
        if self._config.replays:  # no run is taken by this unit's sensors
            return Standing("sound", judged.level, judged.text, judged.next_step, True)

        def to_test(or_else: str) -> str:
            if sensors != sensors_at(LAST_ID):
                return "The sensors have changed since. Measure the sample again."
            needed = still_needed(card, self.evidence(model, sensors).untried())
            step = f"{needed} The unit then tests it." if needed else "Verify it."
            return f"{self._first_step()} {step} {or_else}".strip()

        if not test and any(one.outdated for one in tests):
            cause = f"Labels that {name} rests on have been changed."
            return _bad("relabelled", cause, "Train again.")
        if not test:
            cause = f"The sensors or their response have changed since {name} was verified."
            cause = cause if sensors >= 0 else f"Model {model.id} is not known to suit this unit."
            return _bad("untested", cause, to_test(""))
        if test.outcome == "failed":
            cause = f"On this unit, {name} failed its test. {test.detail}"
            step = "Check the labels, and look for a leak."
            return _bad("failed", cause, f"{step} Then calibrate the model, or train a new one.")
        if doubted := self._in_doubt(test):
            cause = (
                f"Model {model.id} rests on {runs_named(doubted)}, and the next reference failed."
            )
            return _bad("taught_in_doubt", cause, to_test("Or train again."))
        if card.scoring and card.scoring.ever_ok and not test.score_tested:
            text = "Not proven yet. No score is given, as it is untested with these sensors."
            step = f"Teach {FEWEST_RUNS} samples of known score, or add scores to the known ones."
            return Standing("score_untested", "not_proven", text, step, True, test.id)
        fresh = [t for t in tests if t.runs and t.runs[0] not in (model.learnt or ())]
        since = f" On known samples since: {fresh[-1].detail}" if fresh else ""
        return Standing("sound", judged.level, judged.text + since, judged.next_step, True, test.id)

    def require_suited(self, card: Card, product: Product) -> None:
        method = self._products.method(product)
        if unsuited := why_unsuited(card, self._config, self._channels, method):
            raise unsuited

    def labelled(self, product: Product) -> list[StoredRun]:
        """With those marked that are not of the product's present setup."""
        method = self._products.method(product)
        return labelled_runs(self._store, product.id, method, self._channels)

    def evidence(self, model: StoredModel, sensors: int) -> Evidence:
        store, card, learnt = self._store, model.card, set(model.learnt or ())
        method = card.method or self._method(model)
        sound = teachable(labelled_runs(store, model.product_id, method, self._channels, sensors))
        if card.grades:
            known = [run for run in sound if known_grade(run.labels.grade or "", card.grades)]
        else:
            known = [run for run in sound if run.labels.score is not None]
        return Evidence(
            store.models.tests(model.id, sensors),
            [run for run in sound if run.id in learnt and (run.labels.grade or not card.grades)],
            [run for run in known if run.id not in learnt],
        )

    def _method(self, model: StoredModel) -> Method:
        return self._products.method(self._store.products.get(model.product_id))

    def _in_doubt(self, test: ModelTest) -> list[int]:
        """A leak that began before teaching is found only by the next reference. A blank says
        nothing of the sensors' response, which is what a model must suit."""
        spans = [doubt.runs for doubt in self._store.checks.doubts() if doubt.kind == "reference"]
        suspects = [run_id for run_id in test.runs if any(run_id in span for span in spans)]
        runs = self._store.runs.these(suspects) if suspects else []
        return [run.id for run in runs if run.failed_reference and not run.labels.admitted]


def _bad(code: StandingCode, cause: str, next_step: str) -> Standing:
    yet = "" if code in ("unsuited", "failed") else " yet"
    return Standing(code, "do_not_use", f"Do not use{yet}. {cause}", next_step)
