"""How far a run lies from each grade, in units of how that grade's own runs vary.

The other detectors take their scales from all the grades, so they loosen when those lie far apart.
This one does not. It is also all that a model of one grade has.

Stored limits belong to these exact numbers: see `VERSIONS` in the model file before changing one.
"""

from statistics import NormalDist

import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import InputSpec, ModelInputs, strengths
from enose.learn.data.labels import Ints, Mask
from enose.learn.data.splits import Splits, crossed
from enose.learn.data.views import TINY, Columns, Levels, View, rms
from enose.learn.novelty.limits import log_scale

BINS = 4
SHRINKAGE = 0.3
PRIOR_RUNS = 10
"""A grade's own variation is taken together with this many runs at that of all the grades."""
BASELINE_ERROR, MOST_BASELINE_ERROR = 0.01, 0.05
"""Each channel's baseline may be off by this share of itself, as after a stronger sample than any
that was taught; but by no more than the second share of the response."""
LEEWAY = 0.4
"""Standard deviations by which a limit may differ from what the quartiles predict."""
MOST_ODD, ODD = 0.2, 2
"""Up to this share of one grade's runs can be found odd: that many times the limit of the rest."""


class _Response:
    """The pattern of a response, and the logarithm of its size."""

    def __init__(self, taught: ModelInputs) -> None:
        self._levels = Levels(taught, pattern=False, bins=BINS)

    def __call__(self, readings: ModelInputs) -> Floats:
        rows = self._levels(readings)
        size = rms(rows, 1) + TINY
        return np.hstack([rows / size, np.log(size)])

    def baseline_errors(self, taught: ModelInputs) -> Floats:
        """The covariance that they add."""
        some = taught.signals[:: 1 + len(taught.signals) // PRIOR_RUNS]
        runs, points, channels = some.shape
        errors = np.minimum(BASELINE_ERROR, MOST_BASELINE_ERROR * strengths(some))
        moved = some + errors[:, None, None] * np.eye(channels)[:, None, None]
        moved, still = (
            self(taught._replace(signals=x.reshape(-1, points, channels))) for x in (moved, some)
        )
        changes = moved - np.tile(still, (channels, 1))
        return np.asarray(changes.T @ changes / runs)


def _view(spec: InputSpec, taught: ModelInputs) -> View:
    if spec.window_s is None:
        return Columns(taught, pattern=False)
    return Levels(taught, pattern=False, bins=BINS) if spec.no_baseline else _Response(taught)


class OwnVariation:
    """A Mahalanobis distance. The grades share its shape, and each has its own centre and size."""

    def __init__(
        self, spec: InputSpec, taught: ModelInputs, grades: Ints, weights: Floats, count: int
    ) -> None:
        graded = grades >= 0
        taught, weights, grades = taught.take(graded), weights[graded], grades[graded]
        self._view = _view(spec, taught)
        rows, members = self._view(taught), (grades == np.arange(count)[:, None]) * weights
        runs = members.sum(axis=1)
        means = members @ rows / np.maximum(runs, TINY)[:, None]
        left = rows - means[grades]
        covariance = left.T * weights @ left / weights.sum()
        variances = np.diag(covariance)
        floor = max(np.median(variances), 0.01 * variances.mean()) + TINY**2
        covariance += np.diag(SHRINKAGE * (variances + floor) / 2)
        view = self._view
        errors = view.baseline_errors(taught) if isinstance(view, _Response) else 0 * covariance
        # With one run a grade there is no variation, and the errors alone are singular.
        covariance += 1e-9 * errors.trace() * np.eye(len(errors))
        self._whiten = np.linalg.inv(np.linalg.cholesky(covariance + errors)).T
        self.allowance = float(np.sqrt((errors @ self._whiten * self._whiten).sum() / len(errors)))
        """How far errors of the baseline carry a run. Held-out runs may have had none."""
        squares = ((left @ self._whiten) ** 2).sum(axis=1)
        usual = np.average(squares, weights=weights) + TINY
        self._sizes = (members @ squares + PRIOR_RUNS * usual) / (runs + PRIOR_RUNS) / usual
        self._middle = rows.mean(axis=0)
        self._centres = (means - self._middle) @ self._whiten
        self._lengths = np.where(runs > 0, (self._centres**2).sum(axis=1), np.inf)

    def _points(self, readings: ModelInputs) -> Floats:
        return np.asarray((self._view(readings) - self._middle) @ self._whiten)

    def from_nearest(self, readings: ModelInputs, others: ModelInputs) -> Floats:
        """One column, on the same scale: two runs differ twice as much as a run and a centre."""
        apart = self._points(readings)[:, None] - self._points(others)
        return np.asarray(np.sqrt((apart**2).mean(axis=2).min(axis=1, keepdims=True) / 2))

    def __call__(self, readings: ModelInputs) -> Floats:
        """A column for each grade."""
        points = self._points(readings)
        squares = (points**2).sum(axis=1)[:, None] - 2 * points @ self._centres.T + self._lengths
        return np.asarray(np.sqrt(np.maximum(squares, 0) / self._sizes / points.shape[1]))


def held_out_variation(
    spec: InputSpec, taught: ModelInputs, grades: Ints, count: int, splits: Splits
) -> Floats:
    def answer(out: Mask) -> Floats:
        rest = OwnVariation(spec, taught.take(~out), grades[~out], np.ones((~out).sum()), count)
        return rest(taught.take(out))

    return crossed(splits, (len(grades), count), answer)


def own_limit(distances: Floats, risk: float) -> float:
    """The distance that all but `risk` of held-out runs keep within, from their own grades.

    The quartiles bound it, so that neither a few odd runs nor a few tidy ones decide it.
    """
    centre, scatter = log_scale(distances)
    expected = NormalDist().inv_cdf(1 - risk) + np.array([-LEEWAY, LEEWAY])
    return float(np.clip(np.quantile(distances, 1 - risk), *np.exp(centre + scatter * expected)))


def odd_runs(spec: InputSpec, taught: ModelInputs, splits: Splits, risk: float) -> Mask:
    """Those of one grade's runs that lie far from the rest.

    Odd runs of one kind would vouch for each other, so only the most ordinary runs are the judges.
    """
    rows, count = _view(spec, taught)(taught), len(taught.signals)
    apart = np.abs(rows - np.median(rows, axis=0))
    ranked = np.argsort((apart / (apart.mean(axis=0) + TINY)).sum(axis=1), kind="stable")
    doubtful = np.isin(np.arange(count), ranked[count - int(MOST_ODD * count) :])
    splits = [split._replace(unseen=split.unseen | doubtful) for split in splits]
    if any((~split.unseen).sum() < PRIOR_RUNS / 2 for split in splits):
        return np.zeros(count, bool)
    distances = held_out_variation(spec, taught, np.zeros(count, np.intp), 1, splits)[:, 0]
    return np.asarray(doubtful & (distances > ODD * own_limit(distances[~doubtful], risk)))
