import sqlite3
from contextlib import ExitStack

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.core.errors import EnoseError
from enose.core.spelling import label_of
from enose.lab.records.samples import find_samples
from enose.lab.records.searching import RunFilter, newest_runs
from enose.store.database import IDLE_CONNECTIONS
from enose.store.samples import SampleFilter
from enose.store.store import Store
from tests.store.records import OK, RECORDING, run_record


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "enose.db") as store:
        yield store


def test_the_database_is_versioned_and_syncs_every_commit(store):
    with store.database.reading() as db:
        pragmas = ("journal_mode", "synchronous", "user_version")
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas] == ["wal", 2, 3]


def test_a_run_comes_back_with_its_raw_counts_method_climate_and_verdict(store):
    run_id = store.runs.save(run_record(sample="a", grade="3"))
    recording, run = store.runs.recording(run_id), store.runs.get(run_id)
    np.testing.assert_array_equal(recording.table, RECORDING.table)
    assert recording.setup == RECORDING.setup
    assert (run.software, run.labels.grade, run.judgement.verdict) == ("0.1.0", "3", OK.verdict)


def test_filing_a_run_again_adds_only_what_is_new(store):
    opened = run_record("running", None)
    run_id = store.runs.save(opened)
    assert [run.id for run in store.runs.awaiting_verdict()] == [run_id]
    for _ in range(2):
        assert store.runs.save(opened._replace(outcome="complete", judgement=OK)) == run_id
    assert list(map(len, store.runs.history(run_id))) == [1, 1]
    assert not store.runs.awaiting_verdict()


def found(store, **wanted):
    return [run.id for run in newest_runs(store, RunFilter(**wanted))]


def test_any_sample_id_stays_text_and_is_found(store):
    @given(st.text(min_size=1, max_size=20).map(label_of).filter(bool))
    def check(sample):
        run_id = store.runs.save(run_record(sample=sample))
        assert store.runs.get(run_id).labels.sample == sample
        assert found(store, search=sample)[0] == run_id
        assert store.runs.of_sample(1, sample)[-1].id == run_id
        for part in (sample, sample[:1], sample[-2:]):
            assert find_samples(store, SampleFilter(search=part), 1)[0].runs[-1] == run_id

    check()


def test_a_search_has_no_wildcards_and_pages_by_run_number(store):
    for sample in ("a%b", "axb", "A%B2"):
        store.runs.save(run_record(sample=sample))
    assert found(store, search="a%b") == [3, 1]
    assert [one.sample for one in find_samples(store, SampleFilter(search="a%b"), 9)] == [
        "A%B2",
        "a%b",
    ]
    assert [run.id for run in store.runs.newest(1, before=3)] == [2]


def test_all_that_a_thread_writes_in_one_transaction_is_undone_together(store):
    def fail():
        with store.database.writing():
            store.runs.save(run_record())
            store.set("laboratory", "A")
            raise EnoseError("No.", "Stop.")

    with pytest.raises(EnoseError):
        fail()
    assert (store.runs.last_id(), store.setting("laboratory", str)) == (0, None)


@pytest.mark.parametrize("number", [0, 1, 2**70])
def test_a_missing_run_or_model_is_a_plain_error(store, number):
    for get in (store.runs.get, store.models.get):
        with pytest.raises(EnoseError, match="There is no"):
            get(number)


def test_connections_that_a_busy_moment_opened_are_closed_again(store):
    with ExitStack() as stack:
        lent = [stack.enter_context(store.database.reading()) for _ in range(IDLE_CONNECTIONS + 2)]
    for connection in lent[:2]:
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            connection.execute("SELECT 1")
    assert lent[-1].execute("SELECT 1").fetchone()
