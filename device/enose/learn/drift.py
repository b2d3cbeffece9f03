"""How the response has changed since teaching, as a few references show it.

First comes a gain for each channel, which all grades share. What is then left between a grade's
runs and its references is that grade's own shift. Readings are runs by time bins by channels, or
a table's rows by columns.
"""

from collections.abc import Collection

import numpy as np

from enose.core.signal.run import Floats
from enose.learn.data.inputs import ModelInputs
from enose.learn.data.labels import Ints, LabelArrays, Mask, Task
from enose.learn.data.views import TINY, Columns, rms

DRIFT = 0.3
"""The plausible change in the logarithm of one channel's response."""
UNSEEN = 6
"""A grade with no reference is this many times as doubtful as the one that shifted most."""
BY_CHANCE = 2
"""A reference may well be this many times further from its grade than a taught run is, in squares.
Only what lies beyond that is a shift."""


def gains_of(
    old: Floats, taught: LabelArrays, new: Floats, labels: LabelArrays, *, by_level: bool = False
) -> Floats:
    """For each channel or column, the new response as a multiple of the old.

    The mean difference from taught runs with the same label is shrunk by how such runs differ
    among themselves, so that one strong reference is not taken for a more sensitive unit.
    """
    if by_level:
        was, now, logged = old.mean(axis=1), new.mean(axis=1), np.ones(old.shape[2], bool)
    elif old.ndim == 3:
        floor = 0.02 * rms(old, (0, 1))[0] + 1e-12
        was, now = (np.log(rms(x, 1)[:, 0] + floor) for x in (old, new))
        logged = np.ones(old.shape[2], bool)
    else:
        was, now, logged = _rows(old, new)
    task = labels.tasks()[0]
    known, asked = taught.has(task), labels.has(task)
    terms, new_terms = _terms(taught.take(known), labels.take(asked), task)
    expected = np.linalg.lstsq(terms, was[known])[0]
    left = was[known] - terms @ expected
    noise = left.T @ left / len(left) / asked.sum()
    difference = (now[asked] - new_terms @ expected).mean(axis=0)
    change = np.linalg.solve(np.eye(len(noise)) + noise / DRIFT**2, difference)
    return np.asarray(np.exp(np.clip(change, -5, 5) * logged))


def _terms(taught: LabelArrays, new: LabelArrays, task: Task) -> tuple[Floats, Floats]:
    """What a run's response is expected from: its grade, or a low power series of its score."""
    if task == "grade":
        kinds = np.eye(taught.grades.max() + 1)
        return kinds[taught.grades], kinds[new.grades]
    degree = min(4, len(np.unique(taught.scores)))
    ends = taught.scores.min(), taught.scores.max()
    old_terms, new_terms = (
        np.vander(np.interp(x.scores, ends, (-1, 1)), degree) for x in (taught, new)
    )
    return old_terms, new_terms


def _rows(old: Floats, new: Floats) -> tuple[Floats, Floats, np.ndarray]:
    """Both as rows in which a change adds, and the columns for which that holds."""
    if old.ndim == 3:
        return old.reshape(len(old), -1), new.reshape(len(new), -1), np.ones(old[0].size, bool)
    view = Columns(ModelInputs(old, old), pattern=False)
    return view(ModelInputs(old, old)), view(ModelInputs(new, new)), view.logged


def shifts_of(
    old: Floats, taught: Ints, new: Floats, grades: Ints, trusted: Collection[int], count: int
) -> Floats:
    """A row for each of `count` grades: the way from its taught runs to its references, shrunk as
    James and Stein do. Only the `trusted` grades have one."""
    shifts = np.zeros((count, old[0].size))
    if not (moving := set(trusted) & set(grades) & set(taught)):
        return shifts
    was, now, movable = _rows(old, new)
    means = {grade: was[taught == grade].mean(axis=0) for grade in np.unique(taught)}
    variances = np.mean((was - [means[grade] for grade in taught]) ** 2, axis=0)
    # A column that hardly varied when taught must not decide alone.
    scale = np.sqrt(variances) + 0.1 * np.sqrt(variances).mean() + TINY
    for grade in moving:
        way = now[grades == grade].mean(axis=0) - means[grade]
        chance = BY_CHANCE * np.sum(variances / scale**2) / np.sum(grades == grade)
        share = max(0, 1 - chance / (np.sum((way / scale) ** 2) + TINY))
        if old.ndim == 3:
            way = _smoothed(*(x.reshape(old.shape[1:]) for x in (way, means[grade]))).ravel()
        shifts[grade] = share * way * movable
    return shifts


def _smoothed(way: Floats, curves: Floats) -> Floats:
    """The part that an offset and a gain of each channel's curve explain. The rest is mostly the
    reference's own noise, which every run of its grade would otherwise inherit."""
    curves = curves - curves.mean(axis=0)
    gains = (curves * way).sum(axis=0) / ((curves**2).sum(axis=0) + TINY**2)
    return np.asarray(way.mean(axis=0) + gains * curves)


def towards_neighbours(
    old: Floats, centred: Floats, taught: Ints, shifts: Floats, seen: Mask
) -> Floats:
    """Each grade's shift, turned towards the nearest other grade, where it does most harm.

    `centred` is `old` after the gains. A grade that was not `seen` among the references has no
    shift, so the whole of the change that was seen stands in for it.
    """
    (rows, before, _), grades = _rows(centred, old), np.unique(taught[taught >= 0])
    sizes, turned = np.linalg.norm(shifts[: len(seen)], axis=1), 0 * shifts
    sizes[~seen] = np.linalg.norm((rows - before).mean(axis=0)) + UNSEEN * sizes.max()
    centres = np.array([rows[taught == grade].mean(axis=0) for grade in grades]) + shifts[grades]
    for grade, centre in zip(grades, centres, strict=True):
        way = min((centres - centre)[grades != grade], key=np.linalg.norm, default=0 * centre)
        turned[grade] = way * sizes[grade] / (np.linalg.norm(way) + TINY)
    return turned


def shifted(old: Floats, shifts: Floats) -> Floats:
    """With a row of `shifts` for each run, and rounded as a model file stores them."""
    moved = old + shifts.reshape(old.shape) if old.ndim == 3 else old * np.exp(shifts.clip(-9, 9))
    return moved.astype(np.float32).astype(float)
