"""One measurement: clean, baseline, sample, clean again. In open air, only the sample."""

from collections.abc import Callable, Iterator

from enose.acquire.byhand import ByHand
from enose.acquire.rows import Recorder, row
from enose.acquire.sampler import SampledReading, Sampler
from enose.acquire.stages import Stages
from enose.core.errors import EnoseError
from enose.core.signal.response import named
from enose.core.signal.run import Floats
from enose.core.unit.commands import Measure, Valve
from enose.core.unit.method import Phase, Plan

_PUMPED = (
    "The chamber is not clean",
    "Remove the vial, check the carbon filter and tubing, then try again.",
)
_STILL_AIR = (
    "The air at the sensors is not clean and steady",
    "Take the sample off and close it, air the sensors, keep draughts away, then try again.",
)


class NotClean(EnoseError):
    """The chamber did not recover within its limit."""


def run_cycle(
    sampler: Sampler,
    job: Measure,
    rows: list[Floats],
    *,
    valve: Valve = "sample_valve",
    stages: Stages | None = None,
    sampled: Callable[[], None] = lambda: None,
    gradable: Callable[[], None] = lambda: None,
) -> None:
    """Take a run into `rows` (see `Recording.of`).

    Calls `sampled` when the sample phase ends, and `gradable` once the model has all that it needs.
    Returns with the chamber clean and clean air flowing. Any exception leaves all outputs off.
    """
    try:
        if script := sampler.rig.path.load(job):
            _replay(sampler, script, rows)
            sampled()
            gradable()
        else:
            _measure(sampler, job, rows, valve, stages or Stages(sampler.method), sampled, gradable)
    except BaseException:
        sampler.all_off()
        raise


def _replay(sampler: Sampler, script: Plan, rows: list[Floats]) -> None:
    start_s = sampler.next_tick_s() - script[0][0]
    for time_s, phase in script:
        reading = sampler.read(start_s + time_s, phase, script[-1][0] - time_s)
        rows.append(row(time_s, phase, reading.climate, reading.counts))


def _measure(
    sampler: Sampler,
    job: Measure,
    rows: list[Floats],
    valve: Valve,
    stages: Stages,
    sampled: Callable[[], None],
    gradable: Callable[[], None],
) -> None:
    def take(phase: Phase) -> None:
        recorder.take(phase, stages.seconds_left())
        stages.count(phase)

    kind, hand = sampler.rig.path.kind, None
    if kind == "open":
        stages.skip_baseline()
        stages.give_up_recovery()
    else:
        for _ in clean(sampler, "purge"):
            pass
    recorder = Recorder(sampler, rows)
    if kind == "hand" and valve != "air_valve":
        hand = ByHand(sampler, recorder, stages)
        hand.put_on(job)
    while not stages.baseline_is_over():
        take("baseline")
    sampler.flow(valve)
    while not stages.sample_is_over():
        take("sample")
    if hand:
        hand.ask_back(job)
    else:
        sampler.flow("air_valve")
    sampled()
    removal = hand.take_off() if hand else iter(())
    while stages.wants_recovery():
        if not next(removal, False) and stages.wants_recovery():
            take("recovery")
    gradable()
    for _ in removal:
        pass
    if kind != "open":
        for reading in clean(sampler, "recovery"):
            recorder.add(reading, "recovery")


def clean(sampler: Sampler, phase: Phase | None) -> Iterator[SampledReading]:
    """Draw clean air until the baseline is stable and recovered, which it may be already."""
    sampler.flow("air_valve")
    readiness, limit_s = sampler.readiness, sampler.method.clean_max_s
    give_up_s = sampler.clock.now() + limit_s
    while (left_s := readiness.seconds_left(sampler.pumped_s)) > 0:
        if sampler.tick_s >= give_up_s:
            readiness.gave_up()
            excess = readiness.excess()
            channels = "the sensors" if excess is None else named(sampler.rig.channels, excess > 1)
            what, remedy = _PUMPED if sampler.rig.path.outputs else _STILL_AIR
            raise NotClean(f"{what} after {limit_s:g} s ({channels}).", remedy)
        yield sampler.read(sampler.next_tick_s(), phase, left_s)
    readiness.recovered()
    sampler.ask(None)
