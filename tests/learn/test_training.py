from dataclasses import replace

import msgspec
import numpy as np
import pytest

from enose.core.errors import EnoseError
from enose.core.results.card import Card
from enose.core.signal.run import Example, FeatureRow, Unreadable
from enose.core.unit.method import Method
from enose.formats.configfile import profile_config
from enose.learn.data.copies import originals_of
from enose.learn.data.labels import labels_of
from enose.learn.training import train
from enose.sim.collect import collect
from enose.wording.card import card_sections, card_text
from tests.learn.odours import (
    GRADES,
    NOSE,
    Nose,
    as_table,
    first_rows,
    model,
    with_channel,
    with_run,
    wrong,
)


def trained(examples, **options):
    return train(examples, name="test", **options)


def changed(examples, change):
    return [replace(e, data=replace(e.data, values=change(e.data))) for e in examples]


@pytest.mark.parametrize(
    "nose",
    [
        Nose(channels=4),
        Nose(channels=32),
        Nose(size=0.002, level=1.5),
        Nose(size=4.6, level=0.01),
        Nose(size=-4.6),
        Nose(baseline=1),
        Nose(baseline=0, size=0.7),
        Nose(sample_s=6),
        Nose(sample_s=3, interval_s=0.05),
        Nose(sample_s=600, interval_s=2),
        Nose(level=-300),
    ],
    ids=repr,
)
def test_three_runs_a_grade_are_enough_on_any_instrument(nose):
    taught = trained(nose.examples(1, 3))
    verdicts = [(taught.grade(e.data), e.grade) for e in nose.examples(4, first=10)]
    assert all(verdict.best_guess == grade for verdict, grade in verdicts)
    assert sum(verdict.status == "ok" for verdict, _ in verdicts) >= 9
    assert taught.grade(nose.run("fresh", strength=0)).status == "no_sample"


@pytest.mark.parametrize(
    "change",
    [
        lambda run: run.values / run.values[:5].mean(axis=0) - 1,
        lambda run: np.round(900 * (1 - run.values / run.values[:5].mean(axis=0))).clip(0),
        lambda run: np.round(run.values / 100 - 60).clip(0),
        lambda run: np.round(np.minimum(1023, 8e6 / run.values)),
        lambda run: run.values * [0, 1, 1, 1, 1],
    ],
    ids=["baseline subtracted", "zero in air", "falls to zero", "at the rail", "one dead channel"],
)
def test_readings_at_zero_or_at_the_rail_can_be_learnt(change):
    taught = trained(changed(NOSE.examples(6), change))
    new = changed(NOSE.examples(4, first=10), change)
    assert not taught.card.left_out
    assert wrong(taught, new) == 0
    assert sum(taught.grade(e.data).status == "ok" for e in new) >= 8


def test_an_uneven_or_other_rate_gives_the_same_grade():
    run = Nose(interval_s=0.1, baseline=50, sample_s=21).run("stale")
    rows = np.flatnonzero(np.random.default_rng(0).random(len(run.time_s)) < 0.3)
    arrays = ("time_s", "phase", "values", "temperature_c", "humidity_pct")
    uneven = replace(run, **{name: getattr(run, name)[rows] for name in arrays})
    assert model().grade(run).best_guess == model().grade(uneven).best_guess == "stale"
    assert model().grade(uneven).status != "invalid"


def test_shuffled_labels_give_an_honest_card_and_no_grade():
    examples = NOSE.examples(16)
    grades = np.random.default_rng(0).permutation([e.grade for e in examples]).tolist()
    taught = trained([replace(e, grade=g) for e, g in zip(examples, grades, strict=True)])
    assert taught.card.grading.wrong_pct > 50
    assert "never says ok" in card_text(taught.card)
    assert "Do not use" in card_text(taught.card)
    assert {taught.grade(e.data).grade for e in NOSE.examples(3, first=50)} == {None}


def test_replicates_cannot_vouch_for_each_other():
    """Each sample has an odour of its own, and its label is arbitrary."""
    examples = [
        Example(f"{lot}.{again}", NOSE.run(f"odour {lot}", again), str(lot), "AB"[lot % 2])
        for lot in range(30)
        for again in range(3)
    ]
    apart = [replace(e, sample=e.name) for e in sorted(examples, key=lambda e: e.name[-1])]
    assert trained(examples, early=False).card.grading.wrong_pct > 25
    assert trained(apart, early=False).card.grading.wrong_pct < 10


def test_one_sample_a_grade_is_split_by_day_or_else_into_blocks():
    examples = NOSE.examples(1, 6)
    card = trained(examples).card
    assert (card.split_by, card.lone_grades) == (("blocks",), tuple(sorted(GRADES)))
    assert "Untested on another lot" in card_text(card)
    dated = [replace(e, day=f"day {row % 2}") for row, e in enumerate(examples)]
    labels, design = labels_of(dated, GRADES)
    assert design.split_by == {"days"}
    assert labels.folds.tolist() == [0, 1] * 9
    assert "Untested" not in card_text(model().card)


def test_many_samples_share_folds_but_are_never_split():
    examples = NOSE.examples(20, 2)
    folds = labels_of(examples, GRADES)[0].folds
    assert len(set(folds)) == 10
    assert (folds[::2] == folds[1::2]).all()


def test_faulty_runs_stay_out_each_with_its_reason():
    good = [with_run(e, method=Method(name="m", sample_s=20)) for e in NOSE.examples(6)]
    run = good[0].data
    bad = {
        "S2 is flat": with_channel(run, 1, 5000),
        "S1 gives no signal": replace(run, rails=np.array([[1] * 5, [1] + [1e9] * 4])),
        "cut short": first_rows(NOSE.run("fresh", strength=1.01), 12),
        "a copy of": first_rows(run, 24),
        "lacks channel S5": replace(run, channels=(*run.channels[:4], "other")),
        "no response": NOSE.run("fresh", strength=0),
        "no baseline": Nose(baseline=0).run("fresh"),
        "The flow is 1": replace(run, method=Method(name="m", flow_l_min=1)),
        "gone": Unreadable("It is gone."),
    }
    examples = [Example(why, data, why, "fresh") for why, data in bad.items()]
    examples += [Example("no label", run), Example("only run", NOSE.run("stale"), "x", "odd")]
    card = trained([*examples, *good]).card
    assert card.runs == len(good)
    assert {row.run for row in card.left_out if row.run in row.reason} == {e.name for e in examples}


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "at least 4"),
        (NOSE.examples(1), "at least 4"),
        ([replace(e, grade=e.name) for e in NOSE.examples(2)], "Fewer than two grades"),
        ([replace(e, grade=None, score=2.0) for e in NOSE.examples(2)], "the same score"),
        ([replace(e, grade=None) for e in NOSE.examples(2)], "has no label"),
        ([with_run(NOSE.examples()[0], simulated=True), *NOSE.examples()], "mixed with real"),
        ([*NOSE.examples(), *as_table(NOSE.examples())], "mixed"),
        (NOSE.examples(1) * 1001, "limit is 3,000"),
    ],
)
def test_what_cannot_be_learnt_gets_a_plain_message(examples, message):
    with pytest.raises(EnoseError, match=message):
        trained(examples)


def test_grades_follow_the_given_order_or_their_numbers():
    assert (model().card.grades, model().card.ordered) == (GRADES, True)
    numbers = dict(zip(GRADES, ("10", "9", "1.5"), strict=True))
    card = trained([replace(e, grade=numbers[e.grade]) for e in NOSE.examples(2)]).card
    assert (card.grades, card.ordered) == (("1.5", "9", "10"), True)
    with pytest.raises(EnoseError, match="leaves out rotten"):
        trained(NOSE.examples(2), order=["Fresh", "stale"])


def test_grades_and_scores_may_each_be_missing_from_some_runs():
    examples = NOSE.examples(8, scored=True)
    examples[:6] = [replace(e, score=None) for e in examples[:6]]
    examples[-6:] = [replace(e, grade=None) for e in examples[-6:]]
    verdict = trained(examples).grade(NOSE.run("rotten", 99))
    assert (verdict.grade, verdict.score) == ("rotten", pytest.approx(3, abs=0.2))


def test_intervals_cover_about_nine_in_ten_new_scores():
    def measured(count, seed):
        chance = np.random.default_rng(seed)
        return [
            Example(
                str(i), NOSE.run("fresh", (seed, i), x), str(i), None, x + chance.normal(0, 0.05)
            )
            for i, x in enumerate(chance.uniform(1, 3, count))
        ]

    taught = trained(measured(200, 0), early=False)
    answers = [(taught.grade(e.data), e.score) for e in measured(200, 1)]
    inside = [v.interval[0] <= score <= v.interval[1] for v, score in answers if v.interval]
    assert len(inside) > 190
    assert 0.84 <= np.mean(inside) <= 0.97


def test_the_card_names_a_wrong_label_and_a_leak():
    examples = NOSE.examples(8)
    examples[0] = replace(examples[0], grade="rotten")
    examples = [with_run(e, values=e.data.values * 3 ** GRADES.index(e.grade)) for e in examples]
    card = trained(examples).card
    assert msgspec.structs.astuple(card.suspects[0]) == ("fresh-0-0", "rotten", "fresh")
    assert "follows from clean air alone" in card_text(card)
    assert "None of these gives the labels away" in card_text(model().card)


def test_a_card_survives_json_and_keeps_control_codes_from_the_terminal():
    card = msgspec.structs.replace(model().card, name="a\x1b[2J", notes=("b\x07",))
    assert card_sections(
        msgspec.json.decode(msgspec.json.encode(card), type=Card)
    ) == card_sections(card)
    assert not set(card_text(card)) & {"\x1b", "\x07"}


def test_a_table_gives_grades_and_scores_and_refuses_a_gap():
    taught = trained(as_table(NOSE.examples(6, scored=True)))
    [new] = as_table(NOSE.examples(1, first=9)[1:2])
    verdict = taught.grade(FeatureRow({k.lower(): x for k, x in reversed(new.data.values.items())}))
    assert (verdict.grade, verdict.score) == ("stale", pytest.approx(2, abs=0.2))
    assert "Columns used: S1, S2" in card_text(taught.card)
    assert "no value for S3" in taught.grade(FeatureRow({**new.data.values, "S3": np.nan})).reason
    assert taught.grade(FeatureRow(dict.fromkeys(new.data.values, 0.0))).status == "unknown"
    assert taught.grade(NOSE.run("stale")).status == model().grade(new.data).status == "invalid"


@pytest.mark.parametrize(
    "rule",
    [lambda x: x[0] * x[1] > 0, lambda x: x[2] > 5],
    ids=["no straight line parts the grades", "only the size differs"],
)
def test_a_table_is_learnt_whatever_parts_its_grades(rule):
    chance = np.random.default_rng(0)
    sizes = chance.choice([3, 8], (300, 1)) * chance.lognormal(0, 0.05, (300, 2))
    rows = np.hstack([chance.choice([-1, 1], (300, 2)) + chance.normal(0, 0.2, (300, 2)), sizes])
    examples = [
        Example(
            str(i),
            FeatureRow({"still": 1.0, **dict(zip("abcd", x, strict=True))}),
            str(i),
            str(rule(x)),
        )
        for i, x in enumerate(rows)
    ]
    assert wrong(trained(examples[:200]), examples[200:]) <= 2


@pytest.mark.parametrize("phase", [None, "sample"])
def test_a_logged_label_or_dose_is_no_channel_whatever_its_name(phase):
    examples = [
        replace(e, data=with_channel(with_channel(e.data, 0, 9), 0, e.score, phase))
        for e in NOSE.examples(3, scored=True)
    ]
    card = train(examples, name="dose").card
    assert card.channels == ("S2", "S3", "S4", "S5")
    assert "as a label or a setting does" in card.notes[0]


def test_a_model_of_few_samples_refuses_most_of_the_grade_beyond_its_last():
    config = profile_config("fishmeal")
    grades = config.unit.grades[:4]
    examples = [
        replace(e, score=None) for e in collect(config, lots=5, replicates=1, grades=grades)
    ]
    model = train([e for e in examples if e.grade != grades[3]], name="few", order=grades)
    statuses = [model.grade(e.data).status for e in examples if e.grade == grades[3]]
    assert statuses.count("ok") <= 1


@pytest.mark.parametrize("form", [list, as_table])
def test_copies_of_runs_or_rows_cannot_vouch_for_their_originals(form):
    noise = form(Nose(apart=0, noise=0.03).examples(6))
    copies = [replace(e, name=f"{e.name} (2)", sample=f"{e.sample} (2)") for e in noise]
    card = train(noise + copies, name="copies").card
    assert (card.runs, card.left_out[0].reason) == (18, "Its readings are a copy of fresh-0-0.")
    assert card.grading.wrong_pct > 40


def test_a_copy_with_fewer_decimals_is_a_copy_and_runs_that_are_all_rounded_are_not():
    runs = [replace(e.data, values=e.data.values / 1e4) for e in Nose().examples(3)]
    rounded = [replace(run, values=run.values.round(3)) for run in runs]
    places = list(range(len(runs)))
    assert originals_of(runs + rounded, runs[0].channels) == places * 2
    assert originals_of(rounded, runs[0].channels) == places


def test_one_run_with_decimals_hides_no_trimmed_copy_among_runs_of_whole_counts():
    run, rng = NOSE.run("fresh"), np.random.default_rng(0)
    alike = [
        replace(run, values=rng.integers(500, 505, run.values.shape) * 1.0) for _ in range(200)
    ]
    runs = [*alike, run, first_rows(alike[0], 24)]
    assert originals_of(runs, run.channels) == [*range(201), 0]


def test_a_tables_climate_is_no_feature_however_it_is_spelt():
    examples = [
        replace(e, data=FeatureRow({**e.data.values, "Temp (°C)": 20 + e.score, "RH": 40.0}))
        for e in as_table(NOSE.examples(3, scored=True))
    ]
    assert train(examples, name="climate").card.channels == ("S1", "S2", "S3", "S4", "S5")
