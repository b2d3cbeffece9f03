import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.core.errors import EnoseError
from enose.store.store import Store
from tests.store.filings import OK, RECORDING, filing


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "enose.db") as store:
        yield store


def test_the_database_is_versioned_and_syncs_every_commit(store):
    with store.database.reading() as db:
        pragmas = ("journal_mode", "synchronous", "user_version")
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas] == ["wal", 2, 1]


def test_a_run_comes_back_with_its_raw_counts_method_climate_and_verdict(store):
    run_id = store.runs.file(filing(sample="a", grade="3"))
    recording, run = store.runs.recording(run_id), store.runs.get(run_id)
    np.testing.assert_array_equal(recording.table, RECORDING.table)
    assert recording.setup == RECORDING.setup
    assert (run.software, run.labels.grade, run.judgement.verdict) == ("0.1.0", "3", OK.verdict)


def test_filing_a_run_again_adds_only_what_is_new(store):
    opened = filing("running", None)
    run_id = store.runs.file(opened)
    assert [run.id for run in store.runs.awaiting_verdict()] == [run_id]
    for _ in range(2):
        assert store.runs.file(opened._replace(outcome="complete", judgement=OK)) == run_id
    assert list(map(len, store.runs.history(run_id))) == [1, 1]
    assert not store.runs.awaiting_verdict()


def test_any_sample_id_stays_text_and_is_found(store):
    @given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=20))
    def check(sample):
        run_id = store.runs.file(filing(sample=sample))
        assert store.runs.get(run_id).labels.sample == sample
        assert store.runs.newest(1, search=sample)[0].id == run_id
        assert {run.labels.sample for run in store.runs.of_sample(sample)} == {sample}

    check()


def test_a_search_has_no_wildcards_and_pages_by_run_number(store):
    for sample in ("a%b", "axb", "A%B2"):
        store.runs.file(filing(sample=sample))
    assert [run.id for run in store.runs.newest(9, search="a%b")] == [3, 1]
    assert [run.id for run in store.runs.newest(1, before=3)] == [2]


@pytest.mark.parametrize("number", [0, 1, 2**70])
def test_a_missing_run_or_model_is_a_plain_error(store, number):
    for get in (store.runs.get, store.model):
        with pytest.raises(EnoseError, match="There is no"):
            get(number)
