"""Finding runs by what they show."""

from collections.abc import Iterator

from enose.core.results.records import StoredRun
from enose.core.spelling import grade_key, name_key
from enose.lab.decision.rule import decide_run
from enose.lab.records.results import Decided, words_of
from enose.store.filters import Filter
from enose.store.rows import LAST_ID
from enose.store.store import Store

_PAGE = 500


def shown_words(run: StoredRun) -> list[str]:
    """The words beside a run that people search for. Its sample plays no part."""
    words, labels = words_of(Decided(run, decide_run(run), None)), run.labels
    label = labels.grade and f"grade {labels.grade}"
    shown = [run.kind, run.verdict.status, run.verdict.grade, words.headline, words.conclusion]
    shown += [labels.grade, label, run.operator, "excluded" if labels.excluded else None]
    return [word for word in shown if word]


class RunFilter(Filter, frozen=True, kw_only=True):
    """The unit's checks come with any product. `search` is part of any name; or a run number, or
    a whole word such as a grade, "fail" or "held"."""

    first: int = 1
    last: int = LAST_ID - 1

    def matches(self, run: StoredRun) -> bool:
        day, owner = run.day, run.labels.product_id
        return (
            self.first <= run.id <= self.last
            and (self.product_id is None or owner in (None, self.product_id))
            and self.since <= day <= (self.until or day)
            and name_key(self.operator) in name_key(run.operator or "")
            and (not self.search or self._finds(run))
        )

    def _finds(self, run: StoredRun) -> bool:
        names = run.labels.sample, run.operator, run.product
        if any(name_key(self.search) in name_key(name or "") for name in names):
            return True
        words = [str(run.id), *shown_words(run)]
        return grade_key(self.search) in map(grade_key, words)


def newest_runs(store: Store, wanted: RunFilter, page: int = _PAGE) -> Iterator[StoredRun]:
    """Newest first, read a page at a time."""
    after, before = wanted.first - 1, wanted.last + 1
    while runs := store.runs.newest(page, after=after, before=before, product_id=wanted.product_id):
        yield from filter(wanted.matches, runs)
        before, page = runs[-1].id, _PAGE


def oldest_runs(store: Store, wanted: RunFilter) -> Iterator[StoredRun]:
    for run in store.runs.each(wanted.first - 1):
        if run.id > wanted.last:
            return
        if wanted.matches(run):
            yield run
