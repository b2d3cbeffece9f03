"""Runs, with their recordings, labels and verdicts."""

import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from enose.core.errors import EnoseError
from enose.core.results.records import CHECK_KINDS, Check, Judgement, Labels, Start, StoredRun
from enose.core.spelling import name_key
from enose.core.unit.status import Outcome
from enose.store.checks import Checks, Doubt
from enose.store.database import Database, timestamp
from enose.store.rows import LAST_ID, as_json, fields_of, insert, record

if TYPE_CHECKING:
    from enose.core.signal.recording import Recording, Setup

_NEWEST_VERDICT = "(SELECT max(id) FROM verdicts WHERE run_id = runs.id)"
_SELECT = """
    SELECT runs.*, json_extract(setups.json, '$.simulated') AS simulated,
        coalesce((SELECT doubted FROM model_tests WHERE id = test_id), 0) AS model_doubted,
        products.name AS product, score_name, score_unit,
        (SELECT why FROM incomplete_samples AS lost WHERE lost.product_id = labels.product_id
            AND lost.sample_key = labels.sample_key) AS sample_incomplete,
        product_id, sample, grade, score, panel, excluded, admitted, upload,
        labels.at AS label_at, labels.operator AS label_operator, labels.reason AS label_reason,
        verdicts.id AS verdict_id, verdicts.at, verdicts.operator AS verdict_operator,
        verdicts.reason, model_id, verdict, quality, verdicts.limits, span, fit, test_id,
        withheld
    FROM runs CROSS JOIN setups ON setups.id = setup_id
    CROSS JOIN labels ON labels.id = (SELECT max(id) FROM labels WHERE run_id = runs.id)
    LEFT JOIN products ON products.id = product_id
"""
_RUNS = f"{_SELECT} LEFT JOIN verdicts ON verdicts.id = {_NEWEST_VERDICT}"
_TAUGHT = "(grade IS NOT NULL OR score IS NOT NULL)"
_KEEP_READINGS = """INSERT INTO recordings VALUES (?1, ?2)
    ON CONFLICT (run_id) DO UPDATE SET data = ?2 WHERE data != ?2"""
_PAGE = 500


class RunRecord(NamedTuple):
    """All that is known so far of a run under way."""

    start: Start
    labels: Labels
    recording: "Recording"
    outcome: Outcome = "running"
    judgement: Judgement | None = None
    check: Check | None = None
    ended_early: bool = False


class Runs:
    def __init__(self, database: Database, checks: Checks) -> None:
        self._database, self._checks = database, checks

    def save(self, run: RunRecord) -> int:
        """Store what is new of a run, in one transaction, and give its number. Safe to repeat."""
        table = run.recording.table
        with self._database.writing() as db:
            known = "SELECT id, awaits_verdict FROM runs WHERE uid = ?"
            found = db.execute(known, [run.start.uid]).fetchone()
            run_id, awaits_verdict = found or (_open(db, run), True)
            if not found:
                self._database.after_commit(self._database.note_numbers)
            update = "UPDATE runs SET outcome = ?, ended_early = ? WHERE id = ?"
            db.execute(update, [run.outcome, run.ended_early, run_id])
            if len(table):
                data = zlib.compress(table.astype("<f8").tobytes(), 1)
                db.execute(_KEEP_READINGS, [run_id, data])
            if run.judgement and awaits_verdict:
                self.judge(run_id, run.judgement, run.check)
        return int(run_id)

    def judge(self, run_id: int, judgement: Judgement, check: Check | None = None) -> None:
        """Add a verdict. A run that is still marked as running has been interrupted."""
        with self._database.writing() as db:
            update = """UPDATE runs SET awaits_verdict = 0,
                outcome = iif(outcome = 'running', 'interrupted', outcome)
                WHERE id = ? RETURNING started_at, heater_h"""
            [when] = db.execute(update, [run_id])
            insert(db, "verdicts", asdict(judgement) | {"run_id": run_id, "at": timestamp()})
            if check:
                insert(db, "checks", asdict(replace(check, run_id=run_id, **when)))

    def label(self, labels: Mapping[int, Labels]) -> None:
        with self._database.writing() as db:
            for run_id, new in labels.items():
                _label(db, run_id, new)

    def mark_burnt_in(self, since_heater_h: float) -> None:
        with self._database.writing() as db:
            update = "UPDATE runs SET burnt_in = 1 WHERE heater_h >= ? AND NOT burnt_in"
            db.execute(update, [since_heater_h])

    def get(self, run_id: int) -> StoredRun:
        if 0 < run_id <= LAST_ID and (found := self._select("runs.id = ?", [run_id])):
            return found[0]
        raise EnoseError(f"There is no run {run_id}.", "Look its number up among the results.")

    def these(self, run_ids: Collection[int]) -> list[StoredRun]:
        """Those of them that exist, oldest first."""
        return self._select("runs.id IN (SELECT value FROM json_each(?))", [as_json([*run_ids])])

    def newest(
        self, limit: int, *, after: int = 0, before: int = LAST_ID, product_id: int | None = None
    ) -> list[StoredRun]:
        """Newest first. A product's runs come with the unit's checks."""
        where = "runs.id > ? AND runs.id < ? AND coalesce(+product_id = ?, 1)"
        values = [after, min(before, LAST_ID), product_id]
        return self._select(where, values, f"DESC LIMIT {min(limit, LAST_ID):d}")

    def each(self, after: int = 0) -> Iterator[StoredRun]:
        """Every run, oldest first, a page at a time."""
        while page := self._select("runs.id > ?", [after], f"LIMIT {_PAGE}"):
            yield from page
            after = page[-1].id

    def of_sample(
        self, product_id: int, sample: str, limit: int = -1, *, ever: bool = False
    ) -> list[StoredRun]:
        """The latest runs of a sample, oldest first. With `ever`, also those that were moved."""
        now = "" if ever else "AND id = (SELECT max(id) FROM labels WHERE run_id = own.run_id)"
        where = f"""runs.id IN (SELECT DISTINCT run_id FROM labels AS own
            WHERE product_id = ? AND sample_key = ? {now} ORDER BY run_id DESC LIMIT ?)"""
        return self._select(where, [product_id, name_key(sample), limit])

    def of_kind(self, kind: str, after: int) -> list[StoredRun]:
        return self._select("runs.id > ? AND kind = ?", [after, kind])

    def labelled(self, product_id: int) -> list[StoredRun]:
        # The condition stands twice: once for an index, and once for the labels in force.
        where = f"runs.id IN (SELECT run_id FROM labels WHERE {_TAUGHT}) AND {_TAUGHT}"
        return self._select(f"{where} AND +product_id = ?", [product_id])

    def taught_grades(self, product_id: int, *, excluded: bool = True) -> list[str]:
        """In the order in which they were first given. `excluded` runs count, unless told not."""
        query = f"""SELECT grade FROM labels AS own INDEXED BY labels_taught
            WHERE {_TAUGHT} AND grade IS NOT NULL AND product_id = ? AND excluded <= ?
            AND id = (SELECT max(id) FROM labels WHERE run_id = own.run_id)
            GROUP BY grade ORDER BY min(id)"""
        with self._database.reading() as db:
            return [grade for (grade,) in db.execute(query, [product_id, excluded])]

    def of_upload(self, upload: int) -> list[StoredRun]:
        return self._select("runs.id IN (SELECT run_id FROM labels WHERE upload = ?)", [upload])

    def last_upload(self) -> int:
        return self._number("SELECT max(upload) FROM labels WHERE upload IS NOT NULL")

    def awaiting_verdict(self) -> list[StoredRun]:
        return self._select("awaits_verdict")

    def suspects(self) -> Iterator[StoredRun]:
        """Newest first, the measurements that were ever held or doubted, and are not excluded."""
        spans = as_json([(doubt.runs.start, doubt.runs.stop) for doubt in self._checks.doubts()])
        where = """runs.id < ? AND +kind = 'measure' AND NOT excluded AND runs.id IN (
            SELECT run_id FROM verdicts WHERE json_extract(verdict, '$.status') = 'held'
            UNION SELECT run_id FROM model_tests CROSS JOIN verdicts ON test_id = model_tests.id
                WHERE doubted
            UNION SELECT runs.id FROM json_each(?) CROSS JOIN runs
                ON runs.id >= json_extract(value, '$[0]')
                AND runs.id < json_extract(value, '$[1]'))"""
        before = LAST_ID
        while page := self._select(where, [before, spans], f"DESC LIMIT {_PAGE}"):
            yield from page
            before = page[-1].id

    def judged_after(self, verdict_id: int, limit: int) -> list[tuple[int, StoredRun]]:
        """Each later verdict's own number, and its run with that verdict: a durable outbox."""
        query = f"""{_SELECT} JOIN verdicts ON verdicts.run_id = runs.id
            WHERE verdicts.id IN (SELECT id FROM verdicts WHERE id > ? ORDER BY id LIMIT ?)
            ORDER BY verdicts.id"""
        with self._database.reading() as db:
            rows = db.execute(query, [verdict_id, limit]).fetchall()
            return [*zip((row["verdict_id"] for row in rows), self._runs(db, rows), strict=True)]

    def latest_measurement(self) -> int:
        """The number of the verdict that the newest judged measurement has now, or 0."""
        return self._number(
            """SELECT max(id) FROM verdicts WHERE run_id = (SELECT id FROM runs
                WHERE +kind = 'measure' AND NOT awaits_verdict ORDER BY id DESC LIMIT 1)"""
        )

    def first_verdict_id(self, run_id: int) -> int:
        return self._number("SELECT min(id) FROM verdicts WHERE run_id = ?", run_id)

    def last_id(self) -> int:
        return self._number("SELECT max(id) FROM runs")

    def last_number_used(self) -> int:
        """It is past the last run if that was deleted, or lost in a restore."""
        return self._number("SELECT max(seq) FROM sqlite_sequence WHERE name = 'runs'")

    def last_verdict_id(self) -> int:
        return self._number("SELECT max(id) FROM verdicts")

    def history(self, run_id: int) -> tuple[list[Labels], list[Judgement]]:
        """Every set of labels and every verdict that the run has had, oldest first."""
        with self._database.reading() as db:
            query = "SELECT * FROM {} WHERE run_id = ? ORDER BY id"
            return (
                [record(row, Labels) for row in db.execute(query.format("labels"), [run_id])],
                [record(row, Judgement) for row in db.execute(query.format("verdicts"), [run_id])],
            )

    def labels_changed_after(self, label_id: int) -> dict[int, tuple[Labels, Labels]]:
        """By run, its labels as they were at that label's number, and as they are now."""
        query = """SELECT * FROM labels WHERE id IN (
            SELECT (SELECT max(id) FROM labels WHERE run_id = new.run_id AND id <= ?1)
            FROM labels AS new WHERE id > ?1)"""
        with self._database.reading() as db:
            old = {row["run_id"]: record(row, Labels) for row in db.execute(query, [label_id])}
        return {run.id: (old[run.id], run.labels) for run in self.these(old)} if old else {}

    def setup(self, run_id: int) -> "Setup":
        return self.setup_numbered(self._number("SELECT setup_id FROM runs WHERE id = ?", run_id))

    def setup_numbered(self, setup_id: int) -> "Setup":
        # Here and not above, so that listing runs does not wait for numpy to load.
        from enose.core.signal.recording import Setup

        with self._database.reading() as db:
            found = db.execute("SELECT json FROM setups WHERE id = ?", [setup_id]).fetchone()
            return msgspec.json.decode(found[0], type=Setup)

    def recording(self, run_id: int) -> "Recording":
        """With no rows if the run ended before its first reading."""
        import numpy as np

        from enose.core.signal.recording import Recording

        with self._database.reading() as db:
            found = db.execute("SELECT data FROM recordings WHERE run_id = ?", [run_id]).fetchone()
        try:
            table = np.frombuffer(zlib.decompress(found[0]) if found else b"", "<f8")
        except zlib.error:
            raise EnoseError(
                f"The readings of run {run_id} are damaged.", "Restore a backup, or exclude it."
            ) from None
        return Recording.of(self.setup(run_id), table)

    def prunable(self, keep: int, delivered: int) -> list[StoredRun]:
        """A page of the unlabelled, delivered measurements older than the newest `keep` runs."""
        where = f"""runs.id <= (SELECT id FROM runs ORDER BY id DESC LIMIT 1 OFFSET ?)
            AND +kind = 'measure' AND verdicts.id <= ?
            AND runs.id NOT IN (SELECT run_id FROM labels WHERE {_TAUGHT})"""
        return self._select(where, [keep, delivered], f"LIMIT {_PAGE}")

    def delete(self, run_ids: Sequence[int]) -> None:
        with self._database.writing() as db:
            delete = "DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))"
            db.execute(delete, [as_json(run_ids)])

    def mark_incomplete(self, product_id: int, sample: str, why: str) -> None:
        with self._database.writing() as db:
            add = "INSERT OR IGNORE INTO incomplete_samples VALUES (?, ?, ?)"
            db.execute(add, [product_id, name_key(sample), why])

    def last_changes(self) -> tuple[int, int]:
        """The numbers of the newest label and verdict."""
        return self._number("SELECT max(id) FROM labels"), self.last_verdict_id()

    def samples_changed_after(self, label_id: int, verdict_id: int) -> list[tuple[int, str]]:
        query = """SELECT DISTINCT product_id, sample_key FROM labels
            WHERE product_id IS NOT NULL AND sample_key IS NOT NULL AND run_id IN (
                SELECT run_id FROM labels WHERE id > ?
                UNION SELECT run_id FROM verdicts WHERE id > ?
            )"""
        with self._database.reading() as db:
            return [tuple(row) for row in db.execute(query, [label_id, verdict_id])]

    def _number(self, query: str, *values: object) -> int:
        with self._database.reading() as db:
            return int(db.execute(query, values).fetchone()[0] or 0)

    def _select(self, where: str, values: Sequence[object] = (), tail: str = "") -> list[StoredRun]:
        with self._database.reading() as db:
            rows = db.execute(f"{_RUNS} WHERE {where} ORDER BY runs.id {tail}", values).fetchall()
            return self._runs(db, rows)

    def _runs(self, db: sqlite3.Connection, rows: Sequence[sqlite3.Row]) -> list[StoredRun]:
        doubts = self._checks.doubts(min(row["id"] for row in rows)) if rows else []
        # Once for each model: to reach its hash, SQLite must walk past its whole file.
        query = "SELECT id, hash FROM models WHERE id IN (SELECT value FROM json_each(?))"
        hashes = dict(db.execute(query, [as_json({row["model_id"] for row in rows})]).fetchall())
        return [_stored(db, row, doubts, hashes.get(row["model_id"])) for row in rows]


def _stored(
    db: sqlite3.Connection, row: sqlite3.Row, doubts: Sequence[Doubt], model_hash: str | None
) -> StoredRun:
    fields = fields_of(row) | {"model_hash": model_hash}
    labels = {key: fields[f"label_{key}"] for key in ("at", "operator", "reason")}
    parts = {"labels": fields | labels, "judgement": None}
    if fields["verdict"]:
        parts["judgement"] = fields | {"operator": fields["verdict_operator"]}
    if fields["kind"] in CHECK_KINDS:
        check = db.execute("SELECT * FROM checks WHERE run_id = ?", [fields["id"]]).fetchone()
        parts["check"] = check and fields_of(check)
    else:
        fields |= {f"failed_{d.kind}": d.runs.stop for d in doubts if fields["id"] in d.runs}
    return record(fields | parts, StoredRun)


def _open(db: sqlite3.Connection, run: RunRecord) -> int:
    setup = as_json(run.recording.setup)
    db.execute("INSERT OR IGNORE INTO setups (json) VALUES (?)", [setup])
    (setup_id,) = db.execute("SELECT id FROM setups WHERE json = ?", [setup]).fetchone()
    run_id = insert(db, "runs", asdict(run.start) | {"setup_id": setup_id, "outcome": "running"})
    _label(db, run_id, run.labels)
    return run_id


def _label(db: sqlite3.Connection, run_id: int, labels: Labels) -> None:
    key = labels.sample and name_key(labels.sample)
    insert(db, "labels", asdict(labels) | {"run_id": run_id, "at": timestamp(), "sample_key": key})
