"""From labelled examples to a validated model and its card."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
from msgspec.structs import replace

from enose.core.errors import EnoseError
from enose.core.results.card import TRAINER, Card, Leakage, LeftOut, Stage
from enose.core.signal.climate import ClimateLaw
from enose.core.signal.features import column_names
from enose.core.signal.run import Example, Run
from enose.core.spelling import grade_key
from enose.core.unit.commands import NORMAL
from enose.learn.comparison import spaced_rows
from enose.learn.data.channels import with_defects_of
from enose.learn.data.inputs import InputSpec, climate_of, covers, cut, require_suited
from enose.learn.data.labels import LabelArrays, Task, days_of, labels_of, ranked_grades
from enose.learn.data.splits import by_fold
from enose.learn.data.stages import MIN_RUNS_A_GRADE, early_stages, recovery_stage
from enose.learn.data.training_set import TrainingSet, prepare, require
from enose.learn.model import TrainedModel
from enose.learn.novelty.bounds import bounds_of
from enose.learn.novelty.variation import odd_runs
from enose.learn.predictors.candidates import PredictionTask, Setting, candidates
from enose.learn.stage import FittedStage, StageData, StageRules
from enose.learn.validation.confidence import RISK
from enose.learn.validation.figures import (
    grading_of,
    held_out_runs,
    matching_of,
    record_of,
    same_day_grades,
    scoring_of,
    suspects_of,
)
from enose.learn.validation.held_out import HeldOutStage, Priors, read_all, validate
from enose.learn.validation.leakage import ELAPSED, leakage_of
from enose.learn.validation.selection import Validation
from enose.wording.card import headline_of, stage_words
from enose.wording.lists import counted

Progress = Callable[[float, str], None]

AIR_RISK = 0.001
"""Normal air is measured over a thousand times a month, so far less of it may be refused."""
CONFIRMED = "confirmed"
"""A sheet's column. `yes` keeps a good sample in a model of one grade, however odd it looks."""


def train(
    examples: Sequence[Example],
    *,
    name: str,
    recipe: str = "default",
    order: Sequence[str] | None = None,
    law: ClimateLaw | None = None,
    progress: Progress | None = None,
    early: bool = True,
    risk: float | None = None,
    notes: Sequence[str] = (),
) -> TrainedModel:
    """`order` ranks the grades, and `risk` is the share of `ok` grades that may be wrong. With
    one grade, it is the share of good samples that may be refused.

    Without `early` the model reads the whole sample phase of every run. The card shows `notes`
    beside its conclusion.
    """
    progress = progress or (lambda *_: None)
    progress(0, "Checking the runs")
    recipe = "" if recipe.casefold() == "default" else recipe
    absolute = recipe.casefold().strip().endswith("/absolute") if recipe else None
    training_set, full = prepare(examples, law, absolute, one_grade=True)
    specs = _candidate_stages(training_set, full, early=early, recipe=bool(recipe))
    untaught = _untaught_grades(examples, training_set)
    odd = _drop_odd_runs(training_set, full, risk or RISK)
    examples = training_set.examples
    grades, ordered = ranked_grades(examples, order)
    risk = risk or (AIR_RISK if grades == (NORMAL,) else RISK)
    labels, design = labels_of(examples, grades)
    priors, days = _priors(training_set, full, labels, recipe), days_of(examples)
    only_windows = bool(design.split_by) and _has_kind_of_one_recording(examples)

    held: list[HeldOutStage] = []
    for place, spec in enumerate(reversed(specs)):  # The longest needs the most free memory.
        read = f" on {stage_words(Stage(spec.window_s, spec.recovery_s))}" if spec.window_s else ""
        progress(0.1 + 0.6 * place / len(specs), f"Validating{read}")
        held.insert(0, validate(examples, spec, labels, days, priors, len(grades)))

    progress(0.7, "Choosing stages and limits")
    validation = Validation(
        held,
        labels,
        priors,
        risk,
        len(examples) / design.lots,
        tested=not only_windows,
        air=grades == (NORMAL,),
    )
    kept = validation.choose(np.ones(len(examples), bool))
    ended = validation.answers(kept, "samples").stage
    record = record_of(validation, examples, grades, days)
    progress(0.8, "Fitting the model")
    stages = [_fitted(rules, held[i], examples, labels, grades) for i, rules in kept.items()]
    first, last = stages[0].rules, stages[-1].rules

    progress(0.9, "Checking for leaks")
    grading, scoring = grading_of(record, list(kept.values()), risk), scoring_of(record, last)
    matching = matching_of(record, risk, odd, design.lots, no_baseline=full.no_baseline)
    leakages = [_leakage(examples, full, labels, task, len(grades)) for task in priors]
    if not all(example.sample for example in examples):
        training_set.notes.append(
            "Runs that name no sample count as one sample for each label. "
            "If they are of several, name each in the column sample."
        )
    if days.max() >= 0 and (undated := int((days < 0).sum())):
        missing = f"The day is missing for {counted(undated, 'run')}"
        notes = [*notes, f"{missing}. Such runs take no part in a test on another day."]
    card = Card(
        name=name,
        channels=full.channels,
        grades=grades,
        window_s=first.spec.window_s,
        simulated=training_set.simulated,
        headline=headline_of(grading or matching, scoring, untaught, record.days_tested),
        ordered=ordered,
        full_s=full.window_s,
        runs=len(examples),
        samples=design.samples,
        split_by=tuple(sorted(design.split_by)),
        lone_grades=tuple(grade for grade in grades if grade in design.lone),
        grading=grading,
        scoring=scoring,
        unknown_pct=100
        * float(np.mean(record.answers.told.distance[record.answers.stage >= 0] > 1)),
        climate=first.bounds.climate,
        leakage=leakages[0] if leakages else None,
        score_leakage=leakages[1] if len(leakages) > 1 else None,
        suspects=suspects_of(record),
        left_out=tuple(LeftOut(*pair) for pair in training_set.left_out),
        notes=(*training_set.notes, *_notes(full)),
        stages=tuple(
            Stage(spec.window_s, spec.recovery_s, int(held[i].used.sum()), ended_pct)
            for i in kept
            for spec, ended_pct in [(specs[i], 100 * float(np.mean(ended == i)))]
            if spec.window_s
        ),
        no_baseline=full.no_baseline,
        method=full.method,
        trainer=TRAINER,
        cautions=(*notes, *_cautions(full)),
        untaught_grades=untaught,
        matching=matching,
        days=max(1, int(days.max()) + 1),
        days_tested=record.days_tested,
        same_day_grades=same_day_grades(record),
        only_windows=only_windows,
        held_out=held_out_runs(record),
    )
    model = TrainedModel(card, stages)
    names = [example.name for example in compress(examples, held[min(kept)].used)]
    points = model.comparison(0).map([names[row] for row in spaced_rows(len(names))], grades)
    model.card = replace(card, map=points)
    progress(1, card.headline)
    return model


def _candidate_stages(
    training_set: TrainingSet, full: InputSpec, *, early: bool, recipe: bool
) -> list[InputSpec]:
    """Earliest first. Runs that can reach none of them leave the training set."""
    if full.window_s is None:
        return [full]
    examples = training_set.examples
    several = len({(e.grade, e.score) for e in examples}) > 1
    shorter = early_stages(examples, full) if early and several and not recipe else []

    def require_a_stage(run: Run) -> None:
        # A run that a unit ended early is sound. Any other short one was cut off.
        require_suited(run, shorter[0] if shorter and run.method else full)

    training_set.sift_runs(require_a_stage)
    return [*shorter, full, *([] if recipe else recovery_stage(examples, full))]


def _is_confirmed(example: Example) -> bool:
    return example.extra.get(CONFIRMED, "").strip().casefold() == "yes"


def _drop_odd_runs(training_set: TrainingSet, spec: InputSpec, risk: float) -> list[str]:
    """A model of one grade would take their odour for a good one."""
    examples = training_set.examples
    if len(grades := {e.grade for e in examples}) > 1 or any(e.score is not None for e in examples):
        return []
    used, readings = read_all(examples, spec)
    folds = labels_of(examples, [*filter(None, grades)])[0].folds[used]
    found = compress(compress(examples, used), odd_runs(spec, readings, by_fold(folds), risk))
    odd = [e for e in found if not _is_confirmed(e)]
    training_set.sift(lambda e: require(e not in odd, "It smells unlike the other good samples."))
    return [example.name for example in odd]


def _has_kind_of_one_recording(examples: Sequence[Example]) -> bool:
    """Whether some grade's runs, or all the runs, are windows that were cut from one log."""
    logs: dict[str | None, set[object]] = defaultdict(set)
    for e in examples:
        logs[e.grade].add((e.sample, e.extra.get("source")) if e.extra.get(ELAPSED) else e)
    return any(len(own) == 1 for own in logs.values())


def _untaught_grades(examples: Sequence[Example], training_set: TrainingSet) -> tuple[str, ...]:
    """The grades that had a single run. Losing one that had more is an error: the model would give
    that material another grade's name, and its card would not show it."""
    taught = Counter(grade_key(e.grade) for e in training_set.examples if e.grade is not None)
    lost: dict[str, list[Example]] = {}
    for example in examples if taught else ():
        if example.grade is not None and taught[grade_key(example.grade)] < MIN_RUNS_A_GRADE:
            lost.setdefault(example.grade, []).append(example)
    reasons = dict(reversed(training_set.left_out))
    if several := [grade for grade, runs in lost.items() if len(runs) >= MIN_RUNS_A_GRADE]:
        names = {example.name for example in lost[several[0]]}
        run = next(name for name, _ in training_set.left_out if name in names)
        raise EnoseError(
            f"Too few runs of {', '.join(several)} are usable, so the model would give "
            f"{'them' if len(several) > 1 else 'it'} another grade's name. {run}: {reasons[run]}",
            "Mend the cause and repeat those runs, or remove their labels.",
        )
    return tuple(lost)


def _priors(training_set: TrainingSet, spec: InputSpec, labels: LabelArrays, recipe: str) -> Priors:
    """One grade needs no predictor."""
    tasks = [task for task in labels.tasks() if task == "score" or labels.grades.max() > 0]
    if recipe and not tasks:
        raise EnoseError("A recipe needs two grades or a score.", "Leave out --recipe.")
    if not recipe:
        return {task: candidates(task, spec) for task in tasks}
    from enose.learn.predictors.recipes import VERSION, parse_recipe  # this loads scikit-learn

    columns = tuple(spec.channels if spec.window_s is None else column_names(spec.channels))
    parsed = parse_recipe(recipe, columns)
    if len(tasks) > 1 and not parsed.scores:
        tasks.remove("score")
        training_set.notes.append(f"Scores were not learnt: {parsed.model} gives only grades.")
    setting = Setting("published", "recipe", 0, str(parsed), columns, VERSION)
    return {task: {setting: 1} for task in tasks}


def _fitted(
    rules: StageRules,
    held: HeldOutStage,
    examples: Sequence[Example],
    labels: LabelArrays,
    grades: tuple[str, ...],
) -> FittedStage:
    spec, labels = rules.spec, labels.take(held.used)
    runs = [e.data for e in compress(examples, held.used) if isinstance(e.data, Run)]
    climates = np.array([climate_of(run) for run in runs]).reshape(-1, 2)
    if not spec.recovery_s:
        spec = with_defects_of(spec, [cut(run, spec.window_s or 0) for run in runs])
    air = grades == (NORMAL,)
    bounds = bounds_of(spec, held.taught.readings, labels.grades, climates, air=air)
    rules = replace(rules, spec=spec, bounds=bounds)
    if len(grades) == 1 and (limit := rules.limits.own):
        confirmed = (held.tests["samples"].own[:, 0] > limit) & [*map(_is_confirmed, examples)]
        rules = replace(rules, confirmed=tuple(np.flatnonzero(confirmed[held.used]).tolist()))
    data = StageData(held.taught.readings, labels, np.ones(len(labels.folds)))
    return FittedStage(rules, data, len(grades), held.taught)


def _leakage(
    examples: Sequence[Example], spec: InputSpec, labels: LabelArrays, task: Task, grade_count: int
) -> Leakage:
    rows = labels.has(task)
    problem = PredictionTask(task, labels.take(rows), grade_count)
    return leakage_of(list(compress(examples, rows)), spec, problem)


def _cautions(spec: InputSpec) -> list[str]:
    if not (spec.method and spec.window_s) or covers(spec.window_s, spec.method.sample_s):
        return []
    return [
        f"Too few taught runs have the method's {spec.method.sample_s:g} s of sample gas, so the "
        f"model reads only {spec.window_s:.4g} s, and lets more untaught odours pass. "
        "Teach 3 whole runs of each grade."
    ]


def _notes(spec: InputSpec) -> list[str]:
    notes = []
    for defect in dict.fromkeys(defect for _, defect in spec.usual):
        names = [name for name, own in spec.usual if own == defect]
        verb, sensor = ("are", "sensors") if names[1:] else ("is", "sensor")
        notes.append(
            f"{', '.join(names)} {verb} {defect} in some taught runs, so that is not refused. "
            f"Check the {sensor}."
        )
    if spec.no_baseline:
        notes.append(
            "The runs have no baseline, so their levels are read. Levels move with the room, the "
            "weather and the sensors' age, and the model may do far worse on another day."
        )
    elif spec.window_s and not spec.baselines:
        notes.append("The runs have no baseline, so their values are read as ratios to clean air.")
    if spec.zeroed:
        notes.append(
            f"Clean air reads about zero on {', '.join(spec.zeroed)}, so the change is read, "
            "not the ratio. Keep the units and the gain as they are."
        )
    if spec.absolute:
        notes.append("The recipe reads absolute values, which move with drift and climate.")
    if spec.law:
        notes.append("Runs are compensated for temperature and humidity.")
    return notes
