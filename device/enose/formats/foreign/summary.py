"""What an import understood, in a few lines however many files there were."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from enose.core.signal.response import FaultyRun, curves
from enose.core.signal.run import Example, Run
from enose.formats.foreign.imported import Debris, ImportedLog
from enose.formats.foreign.loglayout import LogLayout

SHOWN = 5
"""How many layouts, files or reasons are listed."""


@dataclass
class ImportSummary:
    """Filled in as the runs are read."""

    ways: dict[tuple[str, ...], list[str]] = field(default_factory=dict)
    """The files that were read in each way."""
    layouts: list[LogLayout] = field(default_factory=list)
    """Of each log."""
    first: ImportedLog | None = None
    debris: dict[str, list[tuple[str, Debris]]] = field(default_factory=dict)
    """By kind, each with its file."""
    examples: list[Example] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, name: str, log: ImportedLog, layout: LogLayout) -> None:
        channels = log.runs[0].run.channels
        words = log.understood | {
            f"Channels ({len(channels)})": ", ".join(channels),
            "Baseline": layout.baseline_file and f"{layout.baseline_file}, put before each run",
            "Averaged": f"over {layout.average_s:g} s" if layout.average_s else "",
        }
        way = tuple(f"{key}: {text}" for key, text in words.items() if text)
        # The order of the columns makes no difference to a run.
        same = (known for known in self.ways if known == way or _sorted(known) == _sorted(way))
        self.ways.setdefault(next(same, way), []).append(name)
        self.layouts.append(layout)
        self.first = self.first or log
        for debris in log.debris:
            self.debris.setdefault(debris.kind, []).append((name, debris))

    def lines(self) -> Iterator[str]:
        layouts = sorted(self.ways.items(), key=lambda layout: -len(layout[1]))
        for place, (understood, files) in enumerate(layouts[:SHOWN]):
            differences = [line for line in understood if not place or line not in layouts[0][0]]
            yield _and_more(files[0], len(files)) + (
                ", alike but for:" if place and differences else ""
            )
            yield from (f"  {line}" for line in differences)
        if rest := [file for _, files in layouts[SHOWN:] for file in files]:
            yield f"{_and_more(rest[0], len(rest))}: read in {len(layouts) - SHOWN} other ways"
        yield from self._debris()
        yield from self._labels()
        runs = (example.data for example in self.examples if isinstance(example.data, Run))
        if len({frozenset(map(str.casefold, run.channels)) for run in runs}) > max(
            1, len(self.profiles)
        ):
            yield "Warning: the files differ in their channels. Check --columns and --channels."
        yield from (f"Skipped: {reason}" for reason in self.skipped[:SHOWN])
        if len(self.skipped) > SHOWN:
            yield f"Skipped: {len(self.skipped) - SHOWN} more files. --json lists them all."
        yield from (f"Warning: {warning}" for warning in self.warnings)

    @property
    def profiles(self) -> list[str]:
        """The heater profiles of Bosch's runs. A model reads one."""
        return sorted({e.extra["profile"] for e in self.examples if "profile" in e.extra})

    def _debris(self) -> Iterator[str]:
        several = len(self.layouts) > 1
        for kind, found in list(self.debris.items())[: 3 * SHOWN]:
            line = f"{kind}: {sum(debris.amount for _, debris in found):,}"
            if (files := len({file for file, _ in found})) > 1:
                line += f" in {files} files"
            file, debris = found[0]
            yield line + f" (the first: {f'{file}, ' * several}{debris.first})" * bool(debris.first)
        if len(self.debris) > 3 * SHOWN:
            yield f"And {len(self.debris) - 3 * SHOWN} more kinds of gap."

    def _labels(self) -> Iterator[str]:
        grades = Counter(example.grade for example in self.examples if example.grade)
        scores = [example.score for example in self.examples if example.score is not None]
        if grades:
            counts = [f"{grade} ({count})" for grade, count in grades.items()]
            many = f" ({len(grades)})" if len(grades) > 12 else ""
            yield f"Grades{many}: {_some(counts, 12)}"
        if scores:
            yield f"Scores: {min(scores):g} to {max(scores):g}"
        if not grades and not scores:
            yield "Labels: none. Fill in the sheet's grade or score, or use --grade or --score."
        elif bare := [e.name for e in self.examples if e.grade is None and e.score is None]:
            yield f"Without a label, so not for training: {_and_more(bare[0], len(bare))}"
        if samples := sorted({example.sample for example in self.examples if example.sample}):
            yield f"Samples ({len(samples)}): {_some(samples, 3)}"
        else:
            yield (
                "Samples: none, so each label counts as one sample and no model can be proven. "
                "Give --sample, such as --sample name if each file is a sample of its own."
            )

    def usual_layout(self) -> LogLayout:
        return max(self.layouts[:: 1 + len(self.layouts) // 20], key=self.layouts.count)

    def warn_of(self, unusable: Sequence[tuple[str, str]]) -> None:
        """Of runs that training will leave out, each with its reason. Like ones share a line."""
        groups: dict[str, list[tuple[str, str]]] = {}
        for name, reason in unusable:
            groups.setdefault(re.sub(r"\b[\d.]+\b", "", reason), []).append((name, reason))
        largest = sorted(groups.values(), key=len, reverse=True)
        for group in largest[:SHOWN]:
            name, reason = group[0]
            self.warnings.append(f"{_and_more(name, len(group))} cannot be used. {reason}")
        if rest := sum(map(len, largest[SHOWN:])):
            self.warnings.append(f"{rest} more cannot be used, for other reasons.")


def faulty_runs(examples: Sequence[Example]) -> list[tuple[str, str]]:
    """The name and the fault of each run that no model could read."""
    found = []
    for example in examples:
        try:
            if isinstance(example.data, Run):
                curves(example.data)
        except FaultyRun as fault:
            found.append((example.name, f"{fault.cause} Check --channels, --gas and the rate."))
    return found


def _sorted(way: Sequence[str]) -> list[list[str]]:
    return [sorted(line.replace(": ", ", ").split(", ")) for line in way]


def _and_more(first: str, count: int) -> str:
    return first + (f" and {count - 1} more" if count > 1 else "")


def _some(items: Sequence[str], count: int) -> str:
    return ", ".join(items[:count]) + (", ..." if len(items) > count else "")
