"""The audit log: who did what, when and why. An entry is written with its change."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from enose.core.results.records import AuditEntry
from enose.store.database import Database, timestamp
from enose.store.filters import Filter
from enose.store.rows import LAST_ID, as_json, insert, record

_PAGE = 500
_SAMPLE = "(SELECT sample FROM labels WHERE run_id = audit.run ORDER BY labels.id DESC LIMIT 1)"


class AuditFilter(Filter, frozen=True, kw_only=True):
    """`search` is part of anything that an entry says."""

    changes_only: bool = False
    """Leave out the start of each run."""


_ALL = AuditFilter()


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entry: AuditEntry) -> None:
        with self._database.writing() as db:
            named = db.execute("SELECT id FROM products WHERE name = ?", [entry.product]).fetchall()
            own = {"id": None, "time": entry.time or timestamp()}
            fields = asdict(entry) | own | {"product_id": named[0][0] if named else None}
            del fields["sample"]
            insert(db, "audit", fields)

    def newest(
        self, limit: int, wanted: AuditFilter = _ALL, *, before: int = LAST_ID
    ) -> list[AuditEntry]:
        return self._select(wanted, "id < ? ORDER BY id DESC LIMIT ?", before, limit)

    def each(self, wanted: AuditFilter = _ALL) -> Iterator[AuditEntry]:
        """Oldest first."""
        after = 0
        while page := self._select(wanted, "id > ? ORDER BY id LIMIT ?", after, _PAGE):
            yield from page
            after = page[-1].id

    def last_id(self) -> int:
        return next((entry.id for entry in self.newest(1)), 0)

    def forget_measurements(self, run_ids: Sequence[int]) -> None:
        """For runs that `storage.keep_runs` deletes: the log would otherwise fill the card."""
        delete = """DELETE FROM audit
            WHERE run IN (SELECT value FROM json_each(?)) AND +action = 'measure'"""
        with self._database.writing() as db:
            db.execute(delete, [as_json(run_ids)])

    def _select(self, wanted: AuditFilter, tail: str, *values: object) -> list[AuditEntry]:
        conditions = {
            "product_id = ?": wanted.product_id,
            "substr(time, 1, 10) >= ?": wanted.since,
            "substr(time, 1, 10) <= ?": wanted.until,
            "holds(?, operator)": wanted.operator,
            "holds(?, text, sample, reason, operator, product, old, new)": wanted.search,
        }
        given = {sql: value for sql, value in conditions.items() if value}
        where = " AND ".join([*["action != 'measure'"] * wanted.changes_only, *given, tail])
        query = f"SELECT *, {_SAMPLE} AS sample FROM audit WHERE {where}"
        with self._database.reading() as db:
            if wanted.search or wanted.operator:
                db.create_function("holds", -1, _holds)
            return [
                record(row, AuditEntry) for row in db.execute(query, [*given.values(), *values])
            ]


def _holds(part: str, *texts: object) -> bool:
    """SQLite's own LIKE knows the letter case of English alone."""
    return any(part.casefold() in str(text).casefold() for text in texts if text is not None)
