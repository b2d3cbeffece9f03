from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose.core.unit.method import Method
from enose.learn.calibration import calibrate
from enose.learn.modelfile.container import load_model, model_bytes
from enose.learn.training import train
from enose.wording.card import card_text
from tests.learn.odours import Nose, first_rows, rows_of, with_channel, with_run, wrong

NOSE = Nose(sample_s=60, recovery_s=30)
NEW = NOSE.examples(10, first=50)


@cache
def staged():
    return train(NOSE.examples(12), name="staged")


def lengths(card):
    return [(stage.sample_s, stage.recovery_s) for stage in card.stages]


def live(model, run, overrun=0):
    """The run as the unit grades it, and as it then stores it with all the recovery."""
    for stage in model.card.stages:
        rows = round(NOSE.baseline + stage.sample_s + stage.recovery_s)
        if not model.needs_more(first_rows(run, rows)):
            break
    graded = first_rows(run, rows + overrun)
    if stage.sample_s == NOSE.sample_s:
        return graded, run
    kept = (np.arange(len(run.phase)) < rows + overrun) | (run.phase == "recovery")
    stored = rows_of(run, kept)
    return graded, replace(stored, time_s=np.arange(kept.sum(), dtype=float))


def test_typical_runs_end_early_and_an_untaught_odour_gets_the_whole_cycle():
    model = staged()
    assert lengths(model.card) == [(9, 0), (60, 0), (60, 30)]
    assert model.card.window_s == 9
    answers = [model.assess(example.data) for example in NEW]
    assert np.mean([answer.stage == 0 for answer in answers]) > 0.3
    assert [answer.verdict.best_guess for answer in answers] == [e.grade for e in NEW]
    paint = model.assess(NOSE.run("paint"))
    assert (paint.stage, paint.verdict.status) == (2, "unknown")
    assert min(model.card.grading.untaught_refused_pct) == 100


@given(
    st.sampled_from(["fresh", "stale", "paint"]),
    st.integers(0, 99),
    st.floats(0, 1.5),
    st.integers(0, 3),
)
def test_a_run_gets_one_verdict_live_stored_and_at_full_length(odour, key, strength, overrun):
    run = NOSE.run(odour, key, round(strength, 1))
    graded, stored = live(staged(), run, overrun)
    assert staged().grade(graded) == staged().grade(stored) == staged().grade(run)


def test_a_faulty_or_empty_run_does_not_wait_for_its_recovery():
    for run in NOSE.run("fresh", strength=0), with_channel(NOSE.run("fresh"), 1, 500):
        assert [staged().needs_more(first_rows(run, rows)) for rows in (14, 65)] == [True, False]


def test_a_run_that_stops_before_it_is_plainly_typical_gets_no_grade():
    late = [e for e in NEW if staged().assess(e.data).stage and staged().grade(e.data).grade]
    verdicts = [staged().grade(first_rows(e.data, 20)) for e in late]
    assert {verdict.grade for verdict in verdicts} == {None}
    assert any("stopped after 15 s" in verdict.reason for verdict in verdicts)


def test_a_run_that_stops_while_its_grade_is_unsure_gets_no_candidates(monkeypatch):
    typical = next(e.data for e in NEW if staged().assess(e.data).stage == 0)
    confidence = type(staged().stages[0].rules.confidence)
    judge = confidence.judge

    def unsure(self, found):
        chance, sure, candidates = judge(self, found)
        return chance, np.zeros_like(sure), candidates

    monkeypatch.setattr(confidence, "judge", unsure)
    assert staged().grade(typical).candidates
    verdict = staged().grade(first_rows(typical, 20))
    assert (verdict.status, verdict.candidates, verdict.score) == ("borderline", (), None)


def test_a_run_with_no_recovery_or_a_torn_one_is_judged_by_its_sample_phase():
    for example in NEW:
        torn = with_channel(example.data, 0, np.nan, "recovery")
        assert staged().grade(torn).grade == staged().grade(first_rows(torn, 65)).grade
    assert sum(staged().grade(first_rows(e.data, 65)).grade == e.grade for e in NEW) >= 24


def test_grades_that_only_the_recovery_tells_apart_are_learnt_and_never_end_early():
    alike = Nose(apart=0, recovery_s=20)
    model, new = train(alike.examples(10), name="alike"), alike.examples(5, first=50)
    assert lengths(model.card) == [(20, 0), (20, 20)]
    assert wrong(model, new) == 0
    assert {model.assess(e.data).stage for e in new} == {1}
    without = model.grade(first_rows(new[0].data, 25))
    assert without.status == "borderline"
    assert "with 20 s of clean air after the sample" in without.reason


def test_there_is_no_early_stage_if_the_answer_comes_late_or_the_runs_are_few():
    assert train(Nose(sample_s=60, late_s=35).examples(10), name="late").card.window_s == 60
    assert lengths(train(NOSE.examples(3), name="few").card) == [(60, 0), (60, 30)]


def test_a_run_does_not_end_early_if_its_score_comes_late():
    def scored(e, late):
        sample = (e.data.time_s > 35)[:, None] & (e.data.phase == "sample")[:, None]
        return replace(with_run(e, values=e.data.values * np.where(sample, late, 1)), score=late)

    lates = np.random.default_rng(0).uniform(0.8, 1.2, 30).tolist()
    examples = list(map(scored, NOSE.examples(10), lates))
    assert train(examples, name="late score").card.window_s == 60


def test_the_recovery_that_is_read_is_one_that_nearly_every_run_has():
    examples = [
        replace(e, data=first_rows(e.data, 80 + row)) for row, e in enumerate(NOSE.examples(4))
    ]
    stage = train(examples, name="uneven").card.stages[-1]
    assert (stage.recovery_s, stage.runs) == (15, 12)


@pytest.mark.parametrize(("lots", "whole"), [(16, 30), (6, 9)])
def test_runs_that_ended_early_are_learnt_from_as_far_as_they_go(lots, whole):
    examples = [with_run(e, method=Method(name="m", sample_s=60)) for e in NOSE.examples(lots)]
    examples[whole:] = [replace(e, data=first_rows(e.data, 17)) for e in examples[whole:]]
    card = train(examples, name="mixed").card
    assert (card.full_s, card.runs, card.left_out) == (60, 3 * lots, ())
    assert (card.stages[0].runs, card.stages[-1].runs) == (3 * lots, whole)
    assert f"{3 * lots - whole} of the {3 * lots} runs ended early" in card_text(card)
    card = train(examples, name="whole", early=False).card
    assert (card.window_s, card.runs, len(card.left_out)) == (60, whole, 3 * lots - whole)


def test_a_model_of_early_ended_runs_alone_says_how_little_it_reads():
    method = Method(name="m", sample_s=60)
    examples = [with_run(replace(e, data=first_rows(e.data, 17)), method=method) for e in NEW]
    assert "the model reads only 12 s" in train(examples, name="short").card.cautions[0]


@pytest.mark.parametrize("rows", [None, 17], ids=["whole references", "early-ended references"])
def test_calibration_repairs_every_stage(rows):
    drifted = replace(NOSE, gains=(0.6, 1, 1.4, 0.8, 1))
    references = [replace(e, data=first_rows(e.data, rows)) for e in drifted.examples(2, first=30)]
    model = load_model(model_bytes(calibrate(staged(), references)[0]))
    new = drifted.examples(6, first=50)
    assert not any(staged().grade(e.data).grade for e in new)
    assert sum(model.grade(e.data).grade == e.grade for e in new) >= 14
    assert [point.run for point in model.card.map] == [point.run for point in staged().card.map]
