"""The pure rule: its lines one by one, and what must hold whatever the facts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict, replace

from enose.core.results.card import Matching, ScorePoint
from enose.core.results.decision import Span
from enose.core.results.product import Limits
from enose.core.results.records import Judgement, Labels, StoredRun
from enose.core.results.verdict import Verdict
from enose.lab.decision.rates import rates
from enose.lab.decision.rule import Grades, decide_run, decide_sample, fit_of, is_looser, span_of
from tests.lab.known import CARD
from tests.store.records import run_record

SCALE = tuple("123456")
START = asdict(run_record().start)


def card_of(grades=SCALE, scores=range(11), confusion=()):
    points = tuple(ScorePoint("", score, score) for score in scores)
    return replace(
        CARD,
        grades=tuple(grades),
        grading=replace(CARD.grading, confusion=confusion),
        scoring=replace(CARD.scoring, scores=(min(scores), max(scores)), points=points),
        matching=None if grades[1:] else Matching(refused_pct=5, interval_pct=(1, 9), risk_pct=5),
    )


def said(grades="1", interval=None):
    status = "ok" if len(grades) == 1 else "borderline"
    return Verdict(status, candidates=tuple(grades), interval=interval)


def fit(verdict, limits, card=None, scale=SCALE, others=()):
    span = span_of(verdict, card or card_of(), Grades(scale, others, limits.pass_grades))
    return fit_of(verdict, span, limits)


def run_of(verdict, limits, card=None, **facts):
    judgement = Judgement(verdict=verdict, limits=limits, fit=fit(verdict, limits, card))
    fields = {"id": 1, "outcome": "complete", "simulated": True, "labels": Labels()}
    return StoredRun(**START | fields | {"judgement": judgement} | facts)


@pytest.mark.parametrize(
    ("taught", "candidates", "passing", "expected"),
    [
        ("123456", "1", "1", "within"),
        ("123456", "12", "12", "within"),
        ("123456", "23", "12", "straddles"),
        ("123456", "34", "12", "outside"),
        ("16", "1", "1", "untaught"),
        ("16", "6", "1", "outside"),
        ("16", "6", "12", "untaught"),
        ("16", "1", "12", "untaught"),
        ("136", "1", "12", "within"),
        ("ab", "a", "a", "within"),
        ("ab", "a", "1", "untaught"),
    ],
)
def test_a_range_of_grades_takes_in_the_untaught_ones_beside_it(
    taught, candidates, passing, expected
):
    assert fit(said(candidates), Limits(tuple(passing)), card_of(taught)) == expected


def test_a_labelled_grade_with_no_place_on_the_scale_may_lie_beside_any():
    assert fit(said("1"), Limits(("1",)), others=["rancid"]) == "untaught"


def test_an_untaught_passing_grade_that_is_off_the_scale_withholds_a_fail():
    assert fit(said("6"), Limits(("1", "premium"))) == "untaught"


def test_a_grade_that_the_model_usually_got_wrong_is_not_learnt():
    card = card_of("123", confusion=((20, 0, 0), (0, 20, 0), (2, 0, 1)))
    seldom = card_of("123", confusion=((20, 0, 0), (0, 20, 0), (1, 0, 2)))
    assert fit(said("1"), Limits(("1", "2")), seldom, "123") == "within"
    fits = [fit(said(grade), Limits(("1", "2")), card, "123") for grade in "12"]
    assert fits == ["untaught", "within"]


@pytest.mark.parametrize(
    ("taught", "interval", "limits", "expected"),
    [
        ((3, 3.5, 4, 4.5, 5), (3.9, 4.3), Limits((), None, 4.65), "within"),
        ((3, 3.5, 4, 4.5, 5), (4.3, 4.7), Limits((), None, 4.65), "straddles"),
        ((3, 3.5, 4, 4.5, 5), (4.92, 4.98), Limits((), None, 5.5), "untaught"),
        ((3, 3.5, 4, 4.5, 5), (4.92, 4.98), Limits((), None, 4.99), "untaught"),
        ((3, 3.5, 4, 4.5, 5), (4.92, 4.98), Limits((), None, 4.5), "outside"),
        ((3, 3.5, 4, 4.5, 5), (3.4, 3.6), Limits((), 4), "outside"),
        ((3, 3.5, 4, 4.5, 5), None, Limits(("1",), 4), "untestable"),
        ((3, 3.5, 4, 4.5, 5), (2.9, 3.1), Limits((), 0, 4.5), "within"),
        ((2.9, 3.1, 9, 9.2), (2.8, 3.2), Limits((), None, 4), "untaught"),
        ((2.9, 3.1, 9, 9.2), (8.9, 9.3), Limits((), 4), "untaught"),
    ],
)
def test_a_range_of_scores_takes_in_an_untaught_stretch_beside_it(
    taught, interval, limits, expected
):
    assert fit(said("1", interval), limits, card_of(scores=taught)) == expected


@pytest.mark.parametrize(
    ("taught", "cause", "expected"),
    [
        ("g", "unlike", "outside"),
        ("g", "near_limit", "refused"),
        ("g", "conditions", "refused"),
        ("gb", "unlike", "refused"),
    ],
)
def test_only_a_model_of_good_samples_fails_a_lot_for_being_unlike(taught, cause, expected):
    verdict = Verdict("unknown", cause=cause)
    assert fit(verdict, Limits(("g",)), card_of(taught), taught) == expected


def test_an_unlike_lot_fails_only_a_limit_on_the_grade_and_only_by_a_model_that_knows_enough():
    unlike, card = Verdict("unknown", cause="unlike"), card_of("g")
    assert fit(unlike, Limits((), 4), card, "g") == "refused"
    unsure = replace(card, matching=replace(card.matching, can_fail=False))
    assert fit(unlike, Limits(("g",)), unsure, "g") == "refused"


@pytest.mark.parametrize(
    ("verdict", "limits"),
    [
        (Verdict("ok", grade="1"), Limits(("1",))),
        (Verdict("ok", score=3.0), Limits((), None, 4)),
        (Verdict("ok", score=3.0, interval=(2.5, 3.5)), Limits((), None, 4)),
    ],
)
def test_a_users_own_pipeline_is_judged_on_what_it_gives(verdict, limits):
    assert fit(verdict, limits, replace(CARD, grading=None, scoring=None)) == "within"


ONE = Limits(("1",))
RUNS = {
    "P": run_of(said("1"), ONE),
    "F": run_of(said("6"), ONE),
    "?": run_of(Verdict("unknown"), ONE),
    "b": run_of(said("12"), ONE),
    "w": run_of(Verdict("ungraded"), ONE),
    "x": run_of(Verdict("invalid"), ONE),
    "h": run_of(Verdict("held"), ONE),
    "d": run_of(said("1"), ONE, failed_blank=9),
    "u": run_of(Verdict("unknown"), ONE, failed_reference=9),
    "m": run_of(said("1"), ONE, model_doubted=True),
    "e": run_of(said("6"), ONE, labels=Labels(excluded=True)),
    "L": run_of(said("1"), ONE, labels=Labels(grade="6")),
    "X": run_of(said("1"), ONE, labels=Labels(grade="6", excluded=True)),
    "G": run_of(said("6"), ONE, labels=Labels(grade="6")),
    "s": run_of(said("1"), ONE, outcome="interrupted"),
    "t": run_of(said("12"), Limits(("2",))),
    "T": run_of(said("1"), ONE, labels=Labels(grade="6"), kind="teach"),
}


@pytest.mark.parametrize(
    ("runs", "conclusion", "reason"),
    [
        ("P", "pass", "within"),
        ("PPF", "fail", "outside"),
        ("Fw", "fail", "outside"),
        ("G", "fail", "outside"),
        ("s", "no_result", "faulty"),
        ("?P", "not_judged", "outnumbered"),
        ("???P", "not_judged", "outnumbered"),
        ("bbbP", "not_judged", "outnumbered"),
        ("?PP", "pass", "within"),
        ("xhuuedP", "pass", "within"),
        ("Pw", "not_judged", "pending"),
        ("PPL", "not_judged", "labelled"),
        ("XP", "not_judged", "labelled"),
        ("PPt", "not_judged", "pending"),
        ("TP", "not_judged", "labelled"),
        ("b?", "not_judged", "straddles"),
        ("dh", "in_doubt", "check_failed"),
        ("m", "in_doubt", "model_doubted"),
        ("?T", "no_result", "refused"),
        ("e", "no_result", "excluded"),
    ],
)
def test_a_samples_conclusion_follows_from_the_runs_that_count(runs, conclusion, reason):
    decision = decide_sample([RUNS[letter] for letter in runs])
    assert (decision.conclusion, decision.reason) == (conclusion, reason)


def test_a_label_within_the_limits_leaves_a_pass_and_a_missing_run_takes_it():
    runs = [run_of(said("1"), ONE, labels=Labels(grade="1"))]
    assert decide_sample(runs).conclusion == "pass"
    assert decide_sample(runs, incomplete=True).reason == "incomplete"


@pytest.mark.parametrize(("span", "conclusion"), [(None, "pass"), (Span(("1", "2")), "not_judged")])
def test_a_pass_under_looser_limits_counts_if_its_range_meets_the_tighter_ones(span, conclusion):
    loose = run_of(said("1"), Limits(("1", "2")))
    loose = replace(loose, judgement=replace(loose.judgement, span=span))
    assert decide_sample([loose, RUNS["P"]]).conclusion == conclusion


def test_false_passes_and_fails_are_shares_of_the_runs_that_should_not_get_them():
    known = [(said(guess), true, None) for guess, true in ("11", "11", "61", "16", "66")]
    known += [(said("12"), "1", None)] * 5
    assert rates(known, card_of(), Grades(SCALE), ONE) == (50, 50, 12.5)


SCORES = st.integers(0, 10)
SOME_GRADES = st.lists(st.sampled_from(SCALE), min_size=1, max_size=6, unique=True).map(tuple)
INTERVALS = st.tuples(SCORES, SCORES).map(sorted).map(tuple)
CARDS = st.builds(card_of, SOME_GRADES, st.lists(SCORES, min_size=1, max_size=11))
VERDICTS = st.builds(said, SOME_GRADES, INTERVALS)
LIMITS = st.builds(
    lambda grades, ends, used: Limits(
        grades * used[0], *(x if u else None for x, u in zip(ends, used[1:], strict=True))
    ),
    SOME_GRADES,
    INTERVALS,
    st.tuples(st.booleans(), st.booleans(), st.booleans()).filter(any),
)
QUICK = settings(max_examples=200, derandomize=True, deadline=None)


def passes(verdicts, limits, card):
    return decide_sample([run_of(v, limits, card) for v in verdicts]).conclusion == "pass"


@QUICK
@given(st.lists(VERDICTS, min_size=1, max_size=3), CARDS, LIMITS, LIMITS)
def test_tightening_a_limit_never_gives_a_pass(verdicts, card, loose, other):
    both = [grade for grade in loose.pass_grades or SCALE if grade in (other.pass_grades or SCALE)]
    lows, highs = (
        [x for x in ends if x is not None]
        for ends in zip(
            (loose.min_score, loose.max_score), (other.min_score, other.max_score), strict=True
        )
    )
    tight = Limits(
        tuple(both) or loose.pass_grades, max(lows, default=None), min(highs, default=None)
    )
    assert not is_looser(tight, loose)
    assert passes(verdicts, tight, card) <= passes(verdicts, loose, card)


@QUICK
@given(VERDICTS, VERDICTS, CARDS, LIMITS)
def test_widening_a_range_never_gives_a_pass_or_a_fail(narrow, more, card, limits):
    ends = [*narrow.interval, *more.interval]
    wide = said([*{*narrow.candidates, *more.candidates}], (min(ends), max(ends)))
    if (widened := fit(wide, limits, card)) in ("within", "outside"):
        assert fit(narrow, limits, card) == widened


@QUICK
@given(
    st.lists(st.sampled_from([*RUNS, *"PPPP"]), max_size=5), st.sampled_from([*RUNS][1:]), st.data()
)
def test_adding_any_run_that_does_not_pass_never_gives_a_pass(letters, added, data):
    runs = [RUNS[letter] for letter in letters]
    before = decide_sample(runs).conclusion == "pass"
    assert decide_sample(runs, unsaved=True).conclusion != "pass"
    runs.insert(data.draw(st.integers(0, len(runs))), RUNS[added])
    assert decide_run(RUNS[added]).conclusion != "pass"
    assert (decide_sample(runs).conclusion == "pass") <= before
