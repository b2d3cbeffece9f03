"""When a test on known samples is passed, and which of a model's tests decides its standing."""

import pytest
from msgspec.structs import replace

from enose.core.results.card import Calibration
from enose.core.results.records import Labels, ModelTest, StoredRun
from enose.core.results.verdict import Verdict
from enose.lab.models.criteria import (
    MOST_RUNS,
    calibration_held,
    judge_test,
    newest_in_turn,
    still_needed,
)
from enose.lab.models.standing import deciding
from tests.lab.known import CARD
from tests.lab.test_rule import START, card_of

TWO = replace(
    CARD, grades=("a", "b"), grading=replace(CARD.grading, risk_pct=5, interval_pct=(2, 20))
)
SCORE_ONLY = replace(CARD, grades=(), grading=None)
VERDICTS = {
    "r": Verdict("ok", "a", "a"),
    "W": Verdict("ok", "b", "b"),
    "w": Verdict("borderline", best_guess="b"),
    "?": Verdict("unknown", best_guess="a"),
}
"""For a sample of grade a: right, sure and wrong, unsure and wrong, and refused."""


def known(grades=(), scores=()):
    labels = [Labels(grade=grade) for grade in grades] + [Labels(score=s) for s in scores]
    fields = START | {"outcome": "complete", "simulated": True, "judgement": None}
    return [StoredRun(**fields, id=number, labels=one) for number, one in enumerate(labels, 1)]


@pytest.mark.parametrize(
    ("letters", "passed", "surely_failed"),
    [
        ("rrrrrr", True, False),
        ("rrrrrw", True, False),
        ("rrrrww", False, False),
        ("rrwwww", False, True),
        ("rrrrrW", False, False),
        ("rrrrWW", False, True),
        ("rrrr??", True, False),
        ("rrr???", False, False),
        ("r?????", False, True),
    ],
)
def test_a_test_allows_the_errors_that_the_card_states_and_a_third_refused(
    letters, passed, surely_failed
):
    result = judge_test(TWO, known("a" * 6), [VERDICTS[letter] for letter in letters])
    assert (result.passed, result.surely_failed) == (passed, surely_failed)


@pytest.mark.parametrize(("refused", "passed"), [(2, True), (3, False)])
def test_a_model_of_good_samples_must_match_two_thirds(refused, passed):
    verdicts = [Verdict("unknown")] * refused + [VERDICTS["r"]] * (6 - refused)
    result = judge_test(card_of("a"), known("a" * 6), verdicts)
    assert (result.passed, result.detail) == (passed, f"It matched {6 - refused} of 6 known runs.")


@pytest.mark.parametrize(
    ("errors", "reach", "passed"),
    [
        ((0, 0, 0, 0, 2, 2), 1, True),
        ((0, 0, 0, 2, 2, 2), 1, False),
        ((0.5,) * 6, None, True),
        ((1,) * 6, None, False),
        ((0, 0, None, None, None, None), 1, False),
    ],
)
def test_a_score_must_lie_in_its_interval_or_with_none_be_twice_as_good_as_guessing(
    errors, reach, passed
):
    def verdict(true, error):
        if error is None:
            return Verdict("borderline")
        score = true + error
        return Verdict("ok", score=score, interval=reach and (score - reach, score + reach))

    verdicts = [*map(verdict, range(6), errors)]
    assert judge_test(SCORE_ONLY, known(scores=range(6)), verdicts).passed is passed


@pytest.mark.parametrize(
    ("card", "runs", "needed"),
    [
        (TWO, known(), "Teach 6 known samples: 3 of each grade."),
        (TWO, known("aaaaaa"), "Teach 1 more known sample: 1 of grade b."),
        (TWO, known("aaaaab"), None),
        (card_of("abcdefghijkl"), known("abcdefghij"), None),
        (
            SCORE_ONLY,
            known(scores=range(5)),
            "Teach 1 more sample of known score, from low to high.",
        ),
    ],
)
def test_a_test_needs_six_runs_with_each_grade_among_them(card, runs, needed):
    assert still_needed(card, runs) == needed


def test_a_test_takes_an_old_run_of_a_rare_grade_before_more_of_a_common_one():
    taken = newest_in_turn(TWO, known("b" + "a" * 100))
    assert [run.id for run in taken] == [1, *range(103 - MOST_RUNS, 102)]


@pytest.mark.parametrize(
    ("card", "error", "held"),
    [
        (TWO, 20, True),
        (TWO, 21, False),
        (TWO, None, False),
        (card_of("a"), 33, True),
        (SCORE_ONLY, 0.8, True),
        (SCORE_ONLY, 0.9, False),
    ],
)
def test_a_calibration_must_do_as_well_on_its_held_out_references_as_a_test_asks(card, error, held):
    figures = dict.fromkeys(("error_before", "accepted_before", "accepted_after"), 0)
    done = Calibration(
        references=6, graded=bool(card.grades), gains={}, error_after=error, **figures
    )
    assert calibration_held(replace(card, calibrations=(done,)), known(scores=range(6))) is held


@pytest.mark.parametrize(
    ("history", "decides"),
    [
        ([("passed", False, 20), ("open", False, 6)], "passed"),
        ([("passed", False, 20), ("failed", False, 6)], "failed"),
        ([("passed", False, 20), ("failed", True, 20)], None),
        ([("passed", True, 20), ("open", False, 20)], None),
        ([("passed", False, 20), ("failed", True, 20), ("open", False, 20)], "passed"),
        ([("passed", False, 20), ("failed", True, 20), ("open", False, 15)], "failed"),
    ],
)
def test_changed_labels_take_a_pass_away_but_a_failure_only_when_its_runs_are_tested_again(
    history, decides
):
    tests = [
        ModelTest(
            id=number,
            model_id=1,
            sensors=-1,
            outcome=outcome,
            detail="",
            outdated=outdated,
            runs=(*range(runs),),
        )
        for number, (outcome, outdated, runs) in enumerate(history)
    ]
    assert getattr(deciding(tests), "outcome", None) == decides
