"""Checking blanks and references, and defining the reference."""

from msgspec.structs import replace

from enose.core.errors import EnoseError
from enose.core.results.records import Check, Reference
from enose.core.signal.checks import check_blank, check_reference, require_standard
from enose.core.signal.run import Run
from enose.core.spelling import tidy
from enose.core.unit.commands import DefineReference, Kind, PreviousReference
from enose.core.unit.config import QualityTable
from enose.lab.changes import Done, done, operator_of, reason_of
from enose.lab.quality.state import standing_failure
from enose.store.store import Store
from enose.wording.lists import runs_named

MIN_RUNS, MAX_RUNS = 3, 50
THREE_RUNS = "Run the material as a reference three times, each from a fresh portion."
CHECK_NEXT = "Results are held until a reference run passes against it."
LOST_CHECK = "Its readings were lost, because the unit stopped before its disk would take them."


class References:
    def __init__(self, settings: QualityTable, store: Store) -> None:
        self._settings, self._store = settings, store

    def check(self, kind: Kind, run: Run) -> Check | None:
        if kind == "blank":
            return check_blank(run, self._settings.blank_pct)
        if kind == "reference" and (reference := self._store.checks.reference()):
            return self._against(reference, run)
        return None

    def _against(self, reference: Reference, run: Run) -> Check:
        store = self._store
        standard = [store.runs.recording(i).run() for i in reference.runs]
        law, limit_pct = store.climate_law(), self._settings.tolerance_pct
        check = check_reference(run, reference.name, standard, law, limit_pct)
        return replace(check, since_run=self._checked_since())

    def _checked_since(self) -> int:
        """Runs from before the unit had any reference were never said to be checked."""
        return next((first.runs[-1] for first in self._store.checks.references()), 0)

    def lost(self, kind: Kind) -> Check:
        """A failed check of which nothing else is known."""
        reference = self._store.checks.reference() if kind == "reference" else None
        return Check(
            kind=kind,
            reference=reference.name if reference else None,
            deviation_pct=None,
            limit_pct=self._settings.blank_pct if kind == "blank" else self._settings.tolerance_pct,
            passed=False,
            detail=LOST_CHECK,
            since_run=self._checked_since() if reference else 0,
            run_lost=True,
        )

    def define(self, command: DefineReference) -> Done:
        store, settings, run_ids = self._store, self._settings, sorted(set(command.runs))
        if not tidy(command.name):
            raise EnoseError("The reference has no name.", "Name its material.")
        if not MIN_RUNS <= len(run_ids) <= MAX_RUNS:
            raise EnoseError(
                f"A reference is defined from {MIN_RUNS} to {MAX_RUNS} runs that agree, "
                f"not {len(run_ids)}.",
                THREE_RUNS,
            )
        for run in map(store.runs.get, run_ids):
            if run.kind != "reference" or run.outcome != "complete":
                raise EnoseError(
                    f"Run {run.id} is not a complete reference run.",
                    THREE_RUNS,
                )
        failure, old = standing_failure(store), store.checks.reference()
        if failure and failure.kind == "reference" and run_ids[-1] < failure.run_id:
            raise EnoseError(
                f"The check in run {failure.run_id} failed after these runs were taken.",
                "Mend the cause and pass a check, or define a reference from new runs.",
            )
        recorded = {run_id: store.runs.recording(run_id).run() for run_id in run_ids}
        differs = bool(old and not self._against(old, recorded[run_ids[-1]]).passed)
        if (failure or differs) and not reason_of(command):
            why = "These runs differ from the present one"
            why = f"The check in run {failure.run_id} failed" if failure else why
            raise EnoseError(
                f"{why}, so a new reference needs a reason.",
                "Look for a leak first: a new reference would hide it. "
                "If the sensors or the material have changed for good, give that reason.",
            )
        require_standard(recorded, store.climate_law(), settings.tolerance_pct, settings.blank_pct)
        # If the old reference has passed since these runs, it is the material that differs.
        last = store.checks.last("reference")
        proven = last and last.passed and last.run_id > run_ids[-1]
        changed = not proven and (differs or bool(not old and last and not last.passed))
        kept = old.response_changed_after_run if old else 0
        new = Reference(
            name=tidy(command.name),
            runs=tuple(run_ids),
            method=recorded[run_ids[0]].method,
            defined_after_run=store.runs.last_number_used(),
            response_changed_after_run=run_ids[0] - 1 if changed else kept,
            needs_check=bool(failure or differs),
            operator=operator_of(command),
            reason=reason_of(command),
        )
        store.checks.define(new)
        said = [f"The reference is {new.name}, from {runs_named(new.runs)}."]
        said += [CHECK_NEXT] * new.needs_check
        said += ["As the response has changed, each model must then be verified."] * changed
        return done(" ".join(said), old=_brief(old), new=_brief(new))

    def put_back(self, command: PreviousReference) -> Done:
        store = self._store
        if len(references := store.checks.references()) < 2:
            raise EnoseError("No other reference was defined before this one.", "Define one.")
        earlier, old = references[-2:]
        new = replace(
            earlier,
            defined_after_run=store.runs.last_number_used(),
            needs_check=True,
            operator=operator_of(command),
            reason=reason_of(command) or "The earlier reference was put back.",
        )
        store.checks.define(new)
        message = f"The reference is {new.name} again, from {runs_named(new.runs)}. {CHECK_NEXT}"
        return done(message, old=_brief(old), new=_brief(new))


def _brief(reference: Reference | None) -> object:
    return reference and {"name": reference.name, "runs": reference.runs}
