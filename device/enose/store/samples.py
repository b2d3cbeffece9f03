"""An index for finding samples quickly among any number of runs.

Triggers mark a sample as stale whenever a label, verdict or check could change what is said of it,
and `lab/records/samples.py` then indexes it again. What is shown always comes from its runs.
"""

from collections.abc import Iterable
from typing import NamedTuple

from enose.core.spelling import name_key
from enose.store.database import Database
from enose.store.filters import Filter
from enose.store.rows import LAST_ID, insert

_PAD = "\x01"
"""The full-text index finds three characters or more, so shorter pieces are padded."""


class SampleKey(NamedTuple):
    product_id: int
    sample_key: str
    """For a run with no sample ID, a space and its number."""


class IndexedSample(NamedTuple):
    last_run: int
    first_day: str
    last_day: str
    conclusion: str
    operators: Iterable[str]
    words: Iterable[str]
    """What a search may match a part of."""


class SampleFilter(Filter, frozen=True, kw_only=True):
    conclusion: str = ""
    named_only: bool = False


class SampleIndex:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stale(self, limit: int) -> list[SampleKey]:
        with self._database.reading() as db:
            rows = db.execute("SELECT product_id, sample_key FROM stale_samples LIMIT ?", [limit])
            return [SampleKey(*row) for row in rows]

    def put(self, key: SampleKey, sample: IndexedSample | None) -> None:
        """None for a sample that no longer has any run."""
        with self._database.writing() as db:
            # A run that has moved here may still be the last of a stale sample's row.
            delete = """DELETE FROM samples
                WHERE (product_id = ? AND sample_key = ?) OR last_run = ? RETURNING last_run"""
            gone = db.execute(delete, [*key, sample and sample.last_run]).fetchall()
            db.executemany("DELETE FROM sample_words WHERE rowid = ?", gone)
            db.execute("DELETE FROM stale_samples WHERE product_id = ? AND sample_key = ?", key)
            if sample:
                words = _lines(sample.words)
                fields = {"operators": _lines(sample.operators), "words": words}
                insert(db, "samples", key._asdict() | sample._asdict() | fields)
                short = {words[i : i + size] for size in (1, 2) for i in range(len(words))}
                padded = "".join(piece.ljust(3, _PAD) for piece in sorted(short))
                insert(db, "sample_words", {"rowid": sample.last_run, "words": words + padded})

    def find(
        self, wanted: SampleFilter, limit: int, before: int = LAST_ID
    ) -> list[tuple[int, SampleKey]]:
        """Each with its last run, by which they are ordered: the newest first."""
        search, operator = name_key(wanted.search), name_key(wanted.operator)
        source, order = "samples", "last_run"
        conditions: dict[str, object] = {
            "product_id = ?": wanted.product_id,
            "last_day >= ?": wanted.since,
            "first_day <= ?": wanted.until,
            "conclusion = ?": wanted.conclusion,
            "instr(operators, ?)": operator,
            "instr(samples.words, ?)": search,
            "substr(sample_key, 1, 1) != ?": wanted.named_only and " ",
        }
        if text := search or operator:
            source = "sample_words CROSS JOIN samples ON last_run = sample_words.rowid"
            order = "sample_words.rowid"
            conditions["sample_words MATCH ?"] = '"' + text.ljust(3, _PAD).replace('"', '""') + '"'
        given = {f"{order} < ?": before} | {sql: x for sql, x in conditions.items() if x}
        query = f"""SELECT last_run, product_id, sample_key FROM {source}
            WHERE {" AND ".join(given)} ORDER BY {order} DESC LIMIT ?"""
        with self._database.reading() as db:
            rows = db.execute(query, [*given.values(), limit])
            return [(last_run, SampleKey(*key)) for last_run, *key in rows]


def _lines(texts: Iterable[str]) -> str:
    return "".join(f"\n{key}" for key in dict.fromkeys(map(name_key, texts)) if key) + "\n"
