import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose.learn.estimators.pls import PLSByQ2


def mixture(runs=24, seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(runs, 3)) * [5, 2, 1]
    X = latent @ rng.normal(size=(3, 8)) + 0.1 * rng.normal(size=(runs, 8))
    return X * np.geomspace(0.01, 100, 8) + 50, latent @ [0.2, 0.5, 1] + 0.1 * rng.normal(size=runs)


def nipals(components):
    if not components:
        return DummyRegressor()
    pls = PLSRegression(components, scale=False, tol=1e-22, max_iter=100_000)
    return make_pipeline(StandardScaler(), pls)


def refitted_q2(X, Y, groups, components):
    for h in range(1, components + 1):
        left_out = cross_val_predict(nipals(h), X, Y, groups=groups, cv=LeaveOneGroupOut())
        fitted = nipals(h - 1).fit(X, Y).predict(X)
        yield np.max(1 - ((Y - left_out) ** 2).sum(axis=0) / ((Y - fitted) ** 2).sum(axis=0))


@pytest.mark.parametrize("replicates", [1, 3])
def test_q2_matches_a_refit_for_each_sample_left_out(replicates):
    X, y = mixture()
    groups = np.arange(len(y)) // replicates
    pls = PLSByQ2().fit(X, y, groups if replicates > 1 else None)
    assert pls.n_components_ >= 3
    assert pls.q2_ == pytest.approx(list(refitted_q2(X, y, groups, pls.n_components_)), abs=1e-8)


def test_q2_of_grades_is_that_of_the_grade_helped_most():
    X, y = mixture()
    grades = np.array(["low", "mid", "high"])[np.digitize(y, np.quantile(y, [0.33, 0.66]))]
    groups = np.arange(len(y)) // 4
    pls = PLSByQ2().fit(X, grades, groups)
    indicators = (grades[:, None] == np.unique(grades)).astype(float)
    expected = list(refitted_q2(X, indicators, groups, pls.n_components_))
    assert pls.q2_ == pytest.approx(expected, abs=1e-6)


def test_the_first_component_that_fails_is_the_last_one_kept():
    q2 = PLSByQ2().fit(*mixture()).q2_
    assert (q2[:-1] >= 0.0975).all()
    assert q2[-1] < 0.0975


def test_components_of_new_runs_are_those_of_nipals():
    (X, y), (new, _) = mixture(), mixture(seed=1)
    pls = PLSByQ2().fit(X, y)
    expected = nipals(pls.n_components_).fit(X, y).transform(new)
    assert np.abs(pls.transform(new)) == pytest.approx(np.abs(expected))


def test_replicates_cannot_vouch_for_each_other():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(10), 5)
    X = rng.normal(size=(10, 30))[groups] + 0.01 * rng.normal(size=(50, 30))
    y = rng.normal(size=10)[groups]
    assert PLSByQ2().fit(X, y).q2_[0] > 0.5
    assert PLSByQ2().fit(X, y, groups).q2_[0] < 0.0975


@given(st.integers(2, 12), st.integers(1, 6), st.integers(1, 3), st.integers(0, 1000))
def test_tied_constant_and_tiny_data_give_finite_components(runs, columns, levels, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(runs, columns)) * 0.1
    pls = PLSByQ2().fit(X, rng.integers(2, size=runs))
    assert 1 <= pls.n_components_ <= columns
    assert np.isfinite(pls.transform(X + 1)).all()
    assert np.isfinite(pls.q2_).all()
