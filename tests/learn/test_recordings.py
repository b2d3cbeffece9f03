"""Cheap versions of `make bench-accuracy`. The limits are the best peer's errors, or tighter."""

from functools import cache

import numpy as np
import pytest

from enose.learn.training import train
from tests.bench import accuracy
from tests.bench.accuracy import error_of, share, wrong_among_ok
from tests.needs import recordings


@cache
def held_out(name):
    recordings(name)
    examples = accuracy.sheet(name)
    # Wine in four folds of whole bottles, not 22.
    folds = np.array([int(e.extra["fold"]) % (4 if name == "wine" else 5) for e in examples])
    return examples, *accuracy.held_out(examples, [folds == fold for fold in np.unique(folds)])


def test_the_mean_error_is_below_the_best_peers():
    assert np.mean([error_of(*held_out(name)[:2]) for name in accuracy.GRADED]) < 16.4


@pytest.mark.parametrize("name", accuracy.GRADED)
def test_at_most_a_tenth_of_ok_answers_are_wrong(name):
    wrong, ok = wrong_among_ok(*held_out(name)[:2])
    assert wrong <= 0.1 * ok


def test_wine_is_graded_early_and_mostly_ok():
    examples, verdicts, models = held_out("wine")
    wrong, ok = wrong_among_ok(examples, verdicts)
    assert error_of(examples, verdicts) <= 7.2
    assert ok >= 0.85 * len(examples)
    assert wrong <= 0.02 * ok
    assert share(verdicts, "unknown") <= 5
    assert np.median([model.card.window_s for model in models]) <= 15


def test_ethanol_scores_are_close_and_their_intervals_hold():
    examples, verdicts, _ = held_out("ethanol")
    missed, ok = wrong_among_ok(examples, verdicts)
    assert error_of(examples, verdicts) <= 1.2
    assert 0.85 <= (ok - missed) / len(examples) <= (ok - missed) / ok <= 0.97


def test_a_wine_model_refuses_half_the_ethanol_and_warns_of_its_leak():
    model = train(held_out("wine")[0], name="wine")
    assert share([model.grade(e.data) for e in held_out("ethanol")[0]], "ok") <= 50
    leakage = model.card.leakage
    assert all(control.error < leakage.chance / 2 for control in leakage.controls)


def test_one_reference_a_gas_repairs_drift():
    recordings("drift")
    model = train(accuracy.drift_batches()[0], name="drift")
    assert np.mean([error_of(*batch) for batch in accuracy.drift(model, draw=0)]) <= 6.2
