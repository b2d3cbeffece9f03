"""What `train` and `study` learn from: sheets, or else the unit's labelled runs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from enose.core.signal.climate import ClimateLaw
from enose.core.signal.run import Example, FeatureRow, Run, Unreadable
from enose.formats.sheet import read_sheet
from enose.learn.data.training_set import MAX_RUNS


class LabelledExamples(NamedTuple):
    examples: list[Example]
    law: ClimateLaw | None = None
    order: list[str] | None = None
    notes: Sequence[str] = ()
    """Which of the unit's runs were admitted or left out, for the card."""


def labelled_examples(
    sheets: Sequence[Path],
    grade: str | None,
    score: str | None,
    ignore: Collection[str],
    encoding: str | None = None,
) -> LabelledExamples:
    if sheets:
        read = partial(
            read_sheet,
            grade=grade,
            score=score,
            ignore=ignore,
            encoding=encoding,
            most_taught=MAX_RUNS,
        )
        return LabelledExamples(_joined(sheets, read) if len(sheets) > 1 else read(sheets[0]))

    if grade or score or ignore:
        raise click.UsageError("--grade, --score and --ignore name columns of a SHEET.")

    from enose.cli.stored import chosen_product, read_lab
    from enose.lab.teaching.eligibility import examples, training_runs

    with read_lab() as lab:
        store, product = lab.store, chosen_product(lab.store)
        runs, order, notes = training_runs(lab.models.standing.labelled(product), product)
        return LabelledExamples([*examples(store, runs)], store.climate_law(), order, notes)


def _joined(sheets: Sequence[Path], read: Callable[[Path], list[Example]]) -> list[Example]:
    """A sample's name means the same in every sheet. A run that two of them list counts once."""
    examples, seen = [], set()
    for sheet in {sheet.resolve(): sheet for sheet in sheets}.values():
        for example in read(sheet):
            if isinstance(example.data, FeatureRow):
                examples.append(replace(example, name=f"{sheet}: {example.name}"))
                continue
            path, data = sheet.parent / example.name, example.data
            if isinstance(data, Run):
                data = (
                    Unreadable("An earlier sheet names the same file.")
                    if path.resolve() in seen
                    else data
                )
                seen.add(path.resolve())
            examples.append(replace(example, name=str(path), data=data))
    return examples
