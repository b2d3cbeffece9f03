"""Sheets of runs, feature tables, and sheets of late labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from enose.core.config import RESERVED_COLUMNS
from enose.core.errors import EnoseError
from enose.core.run import Example, FeatureRow, Run, Unreadable
from enose.core.words import grade_key
from enose.formats.limits import read_limited, require_within
from enose.formats.numbers import is_missing, is_number, parse_numbers
from enose.formats.runfile import (
    BOOKKEEPING,
    RUN_COLUMNS,
    is_simulated,
    named_columns,
    read_run,
    run_of,
)
from enose.formats.table import Table, key_of, read_table


def read_sheet(
    path: Path,
    *,
    grade: str | None = None,
    score: str | None = None,
    ignore: Collection[str] = (),
    most_taught: int | None = None,
) -> list[Example]:
    """One example a row. `grade` and `score` name other label columns than the usual ones.

    With `most_taught` the sheet is read to learn from: more labelled runs are refused unread,
    unlabelled ones stay unread, and a run file counts once.
    """
    table = _read(path, grade, score)
    if _is_run(table):
        raise EnoseError(
            f"{table.name} is a run file, not a sheet.",
            "List run files in the `file` column of a sheet; `enose import` writes one.",
        )
    return list(_examples(table, path.parent, grade, score, ignore, most_taught))


def read_inputs(
    paths: Iterable[Path],
    *,
    grade: str | None = None,
    score: str | None = None,
    ignore: Collection[str] = (),
) -> list[Example]:
    return list(each_input(paths, grade=grade, score=score, ignore=ignore))


def each_input(
    paths: Iterable[Path],
    *,
    grade: str | None = None,
    score: str | None = None,
    ignore: Collection[str] = (),
) -> Iterator[Example]:
    """Any mix of sheets and run files, holding one run at a time.

    A missing file or a faulty sheet is an error. Any other unreadable file is taken for a run.
    """
    for path in paths:
        data = read_limited(path, path.name)
        try:
            table = read_table(data, path.name, _known(grade, score))
        except EnoseError as error:
            if _has_sheet_header(data):
                raise
            yield Example(str(path), Unreadable(str(error)))
            continue
        if _is_run(table) or not _is_sheet(table):
            try:
                yield Example(str(path), run_of(table))
            except EnoseError as error:
                yield Example(str(path), Unreadable(str(error)))
        else:
            yield from _examples(table, path.parent, grade, score, ignore)


def _known(grade: str | None, score: str | None) -> list[str]:
    return ["file", *BOOKKEEPING, *RUN_COLUMNS, *filter(None, (grade, score))]


def _read(path: Path, grade: str | None, score: str | None) -> Table:
    return read_table(read_limited(path, path.name), path.name, _known(grade, score))


def _has_sheet_header(data: bytes) -> bool:
    return bool(re.search(rb"(?i)\b(file|grade|score)\b", data[:2000].replace(b"\0", b"")))


def _is_run(table: Table) -> bool:
    return table.find("file") is None and any(table.find(n) is not None for n in RUN_COLUMNS)


def _is_sheet(table: Table) -> bool:
    """A feature table needs no label, but it does have a header and something below it."""
    if any(table.find(name) is not None for name in ("file", *BOOKKEEPING)):
        return True
    return not any(map(is_number, table.header)) and bool(table.numeric(named_columns(table)))


def _examples(
    table: Table,
    folder: Path,
    grade: str | None,
    score: str | None,
    ignore: Collection[str],
    most_taught: int | None = None,
) -> Iterator[Example]:
    if not table.rows:
        raise EnoseError(f"{table.name} has no rows below its header.", "Add a row for each run.")
    file, sample, day = table.find("file"), table.find("sample"), table.find("day")
    grade_column = table.require(grade) if grade else table.find("grade")
    score_column = table.require(score) if score else table.find("score")
    labels = {file, sample, day, grade_column, score_column}
    others = [column for column in named_columns(table) if column not in labels]
    scores = _scores(table, score_column)
    grades = _grades(table, grade_column)
    samples, days = _samples(table, sample), _texts(table, day)

    data: Iterable[Run | FeatureRow | Unreadable]
    if file is None:
        features = _feature_columns(table, others, ignore)
        others = sorted(set(others) - set(features))
        names, data = _texts(table, table.find("id")), _feature_rows(table, features)
    else:
        names = [name or None for name in table.texts(file)]
        if most_taught is None:
            data = (_run(folder, name) for name in names)
        else:
            labelled = [pair != (None, None) for pair in zip(grades, scores, strict=True)]
            require_within(table.name, sum(labelled), most_taught, "labelled runs")
            data = _taught_runs(folder, names, labelled)
    for row, item in enumerate(data):
        yield Example(
            name=names[row] or f"line {table.lines[row]}",
            data=item,
            sample=samples[row],
            grade=grades[row],
            score=scores[row],
            day=days[row],
            extra={table.header[column]: table.rows[row][column].strip() for column in others},
        )


def _taught_runs(
    folder: Path, names: Sequence[str | None], labelled: Sequence[bool]
) -> Iterator[Run | Unreadable]:
    """A run that is listed twice could be tested on a model that was taught it."""
    seen = set()
    for name, wanted in zip(names, labelled, strict=True):
        if not wanted:
            yield Unreadable("It has no label.")
        elif name and name in seen:
            yield Unreadable("An earlier row names the same file. Check its `file` cell.")
        else:
            seen.add(name)
            yield _run(folder, name)


def _run(folder: Path, name: str | None) -> Run | Unreadable:
    if not name:
        return Unreadable("The row names no run file. Fill in its `file` cell.")
    try:
        return read_run(folder / name.replace("\\", "/"), name)
    except EnoseError as error:
        return Unreadable(str(error))


def _texts(table: Table, column: int | None) -> list[str | None]:
    if column is None:
        return [None] * len(table.rows)
    return [unicodedata.normalize("NFC", text) or None for text in table.texts(column)]


def _samples(table: Table, column: int | None) -> list[str | None]:
    """Each sample in its first spacing: a no-break space must not part two replicates."""
    first: dict[tuple[str, ...], str] = {}
    return [text and first.setdefault(tuple(text.split()), text) for text in _texts(table, column)]


def _scores(table: Table, column: int | None) -> list[float | None]:
    if column is None:
        return [None] * len(table.rows)
    return [None if np.isnan(x) else x for x in table.numbers([column])[:, 0].tolist()]


def _grades(table: Table, column: int | None) -> list[str | None]:
    """Each grade in its commonest spelling."""
    grades = _texts(table, column)
    if table.separator != ",":
        grades = [grade and re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", grade) for grade in grades]
    usual: dict[str, str] = {}
    spelled: dict[str | None, str] = {}
    for grade, _ in Counter(filter(None, grades)).most_common():
        spelled[grade] = usual.setdefault(grade_key(grade), grade)
    return [spelled.get(grade) for grade in grades]


def _feature_columns(table: Table, others: Sequence[int], ignore: Collection[str]) -> list[int]:
    dropped = {table.find(name) for name in (*BOOKKEEPING, *RESERVED_COLUMNS)}
    dropped |= {table.require(name) for name in ignore}
    columns = table.numeric([column for column in others if column not in dropped])
    if not columns or all(map(is_number, filter(None, table.header))):
        raise EnoseError(
            f"{table.name} has neither a `file` column nor named columns of numbers.",
            "Name the run files in a column `file`, or give a column to each feature.",
        )
    table.require_distinct(columns)
    return columns


def _feature_rows(table: Table, columns: Sequence[int]) -> Iterator[FeatureRow | Unreadable]:
    names = [table.header[column] for column in columns]
    values, faults = table.numbers_and_faults(columns)
    simulated = is_simulated(table)
    for row, numbers in enumerate(values):
        if table.short.get(row, len(table.header)) <= columns[-1]:
            yield Unreadable(str(table.cut_short(row)))
        elif row in faults:
            yield Unreadable(str(table.number_error(row, faults[row])))
        else:
            yield FeatureRow(dict(zip(names, numbers.tolist(), strict=True)), simulated)


def read_labels(data: bytes, filename: str) -> list[dict[str, str]]:
    """The filled cells of each row by column, in lower case, and the row's `line`.

    `id` is a whole number and `score` has a decimal point. `panel` is the assessors' scores with
    spaces between, from one cell or from the columns `panel 1`, `panel 2` and so on.
    """
    table = read_table(data, filename, ("id", "sample", "grade", "score", "panel"))
    run, sample = table.find("id"), table.find("sample")
    if run is None and sample is None:
        raise EnoseError(
            f"{filename} has neither an `id` nor a `sample` column.",
            "Add one, to say which runs each row labels.",
        )
    panel = [i for i, key in enumerate(table.keys) if re.fullmatch(r"panel_?\d*", key)]
    graded = panel or any(table.find(name) is not None for name in ("grade", "score"))
    if not graded and None in (run, sample):
        raise EnoseError(
            f"{filename} has no `grade`, `score` or `panel` column.",
            "Give the column of labels one of those names.",
        )
    table.require_distinct(others := [i for i in named_columns(table) if i not in panel])
    columns = {key_of(table.header[i]): _texts(table, i) for i in others if i != sample}
    columns["sample"] = _texts(table, sample)
    columns["grade"] = _grades(table, table.find("grade"))
    columns["score"] = [None if x is None else repr(x) for x in _scores(table, table.find("score"))]
    columns["panel"] = [_panel(table, row, panel) for row in range(len(table.rows))]
    columns["line"] = [str(line) for line in table.lines]
    if run is not None:
        columns["id"] = [_run_number(table, row, run) for row in range(len(table.rows))]
    rows = [
        {name: cell for name, cell in zip(columns, cells, strict=True) if cell}
        for cells in zip(*columns.values(), strict=True)
    ]
    _require_agreement(rows, filename)
    return rows


def _require_agreement(rows: Sequence[dict[str, str]], filename: str) -> None:
    """Of duplicate determinations, the last would silently replace the first."""
    first: dict[tuple[str, str, str], dict[str, str]] = {}
    for row in rows:
        by = "id" if "id" in row else "sample"
        for label in ("grade", "score", "panel"):
            if by in row and label in row:
                earlier = first.setdefault((by, row[by], label), row)
                if earlier[label] != row[label]:
                    raise EnoseError(
                        f"{filename}, lines {earlier['line']} and {row['line']} give {by} "
                        f"{row[by]} a different {label}.",
                        "Keep one row for it, such as their mean.",
                    )


def _run_number(table: Table, row: int, column: int) -> str | None:
    cell = table.rows[row][column].strip()
    if found := re.fullmatch(r"#?([0-9]{1,15})(?:[.,]0)?", cell):
        return str(int(found[1]))
    if cell:
        raise table.cell_error(row, column, "is not a run number", "See `enose runs`.")
    return None


def _panel(table: Table, row: int, columns: Sequence[int]) -> str:
    scores = []
    for column in columns:
        cell = table.rows[row][column].strip()
        parts = re.split(r",?\s+|[;|/]", cell) if not is_missing(cell) else []
        if len(parts) == 1 and cell.count(",") > 1 and ("." in cell or len(columns) == 1):
            parts = cell.split(",")
        values, faulty = parse_numbers(parts, table.separator)
        if faulty.any():
            raise table.cell_error(
                row, column, "is not a list of scores", "Write them like 1.0 1.5 1.0 0.5 1.0."
            )
        scores += values[~np.isnan(values)].tolist()
    return " ".join(map(repr, scores))
