"""How short a whole fish meal cycle can be on the simulator: `python -m tests.bench.cycle`.

Each variant teaches its own model through its own cleaning rule, and then grades new lots: after
a rest, back to back after the weakest and after the strongest grade, and with those two
alternating. Every variant meets the same vials.
"""

import sys
from dataclasses import dataclass, field
from dataclasses import replace as with_values

import numpy as np
from msgspec.structs import replace

from enose.formats.configfile import profile_config
from enose.learn.training import train
from enose.sim.collect import Bench, seeded

CONFIG = profile_config("fishmeal")
GRADES = CONFIG.unit.grades
ENDS = GRADES[0], GRADES[-1]
LOTS = 8
REST_S = 1800
TAIL_READINGS = 15
RISE_S, DECAY_S = 4, 17
"""One pair serves all channels: the faster ones have no tail left to extrapolate."""


@dataclass(frozen=True)
class Variant:
    name: str
    method: dict = field(default_factory=dict)
    extrapolate: bool = False
    """Take as the baseline the level that the recovery was heading for."""
    teach_rested: bool = False
    """Teach only after rests, and not half back to back."""


FAST = {"recovered_pct": 8, "stable_pct_per_s": 0.45}
VARIANTS = (
    Variant("full length", {"sample_s": 39}),
    Variant("early answer"),
    Variant("10 s window", {"sample_s": 10}),
    Variant("10 s, 3 s baseline", {"sample_s": 10, "baseline_s": 3}),
    Variant("10 s, 5 %, 0.3 %/s", {"sample_s": 10, "recovered_pct": 5, "stable_pct_per_s": 0.3}),
    Variant("10 s, 8 %, 0.45 %/s", {"sample_s": 10, **FAST}),
    Variant("  taught rested", {"sample_s": 10, **FAST}, teach_rested=True),
    Variant("  tail extrapolated", {"sample_s": 10, **FAST}, extrapolate=True),
    Variant("  both", {"sample_s": 10, **FAST}, extrapolate=True, teach_rested=True),
    Variant("early, 8 %, extrapolated", FAST, extrapolate=True),
)


class Operator:
    def __init__(self, variant, seed):
        config = seeded(replace(CONFIG, method=replace(CONFIG.method, **variant.method)), seed)
        self.method, self.bench = config.method, Bench(config)
        self.extrapolate = variant.extrapolate
        self.previous, self.lots, self.cycle_s = None, 0, 0

    def take(self, grade, window_s=None, rested=False):
        if rested:
            self.bench.idle(REST_S)
            self.previous = None
        self.lots += 1
        start_s = self.bench.clock.now()
        example = self.bench.example(grade, f"lot {self.lots}", window_s)
        self.cycle_s = self.bench.clock.now() - start_s
        run, previous, self.previous = example.data, self.previous, example.data
        if not self.extrapolate or previous is None:
            return example
        in_baseline = run.phase == "baseline"
        tail = np.vstack([previous.values, run.values[in_baseline]])[-TAIL_READINGS:]
        decay = np.exp(-np.arange(len(tail)) * self.method.interval_s / DECAY_S)
        level = np.polyfit(decay, tail, 1)[1]
        # Under gas a sensor forgets where it started, at its rise time.
        since_s = np.maximum(run.time_s - run.time_s[in_baseline][-1], 0)
        values = run.values + np.outer(np.exp(-since_s / RISE_S), level - tail[-1])
        values[in_baseline] += tail[-1] - run.values[in_baseline]
        return with_values(example, data=with_values(run, values=values))


def trial(variant, seed):
    """The window, and for each setting rows of cycle time, score error, wrong and `ok`."""
    operator, chance = Operator(variant, seed), np.random.default_rng(seed)
    taught = [
        operator.take(grade, rested=variant.teach_rested or turn % 2 == 0)
        for turn in range(LOTS)
        for grade in chance.permutation(GRADES).tolist()
    ]
    early = "sample_s" not in variant.method
    model = train(taught, name=variant.name, order=GRADES, early=early)
    window_s = model.card.window_s

    def graded(grade, rested=False):
        example = operator.take(grade, window_s, rested)
        verdict = model.grade(example.data)
        error = np.nan if verdict.score is None else verdict.score / example.score - 1
        return operator.cycle_s, error, verdict.best_guess != grade, verdict.status == "ok"

    def after(end, grade):
        operator.take(end, window_s)
        return graded(grade)

    return window_s, {
        "rested": [graded(grade, rested=True) for grade in GRADES * 4],
        "after either end": [after(end, grade) for end in ENDS * 2 for grade in GRADES],
        "ends rested": [graded(grade, rested=True) for grade in ENDS * 12],
        "ends alternating": [graded(grade) for grade in ENDS * 12],
    }


def main(seeds=5):
    print("Score error (RMS, % of the acid value, of `ok` runs) / wrong best guesses % / ok %")
    for number, variant in enumerate(VARIANTS):
        windows, trials = zip(*(trial(variant, seed) for seed in range(seeds)), strict=True)
        found = {key: np.concatenate([one[key] for one in trials]) for key in trials[0]}
        if not number:
            print(
                f"{'':25}{'window':>7}{'cycle':>7}{'longest':>8}",
                *(f"{k:>17}" for k in found),
                "  wrong and ok",
            )
        cycle_s = found["ends alternating"][:, 0]
        cells = [
            f"{100 * np.sqrt(np.nanmean(error**2)):.1f} / {100 * wrong.mean():.0f} /"
            f" {100 * ok.mean():3.0f}".rjust(17)
            for _, error, wrong, ok in (rows.T for rows in found.values())
        ]
        times = f"{np.mean(windows):7.1f}{cycle_s.mean():7.1f}{cycle_s.max():8.0f}"
        every = np.concatenate(list(found.values()))
        misled = f"{every[:, 2] @ every[:, 3]:7.0f} of {len(every)}"
        print(f"{variant.name:25}{times}", *cells, misled, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
