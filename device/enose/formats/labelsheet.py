"""Sheets that label a unit's stored runs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from enose.core.errors import EnoseError
from enose.core.numbers import is_missing, parse_numbers
from enose.core.spelling import label_of
from enose.formats.limits import require_within
from enose.formats.table import Table, key_of, read_tables, split_brackets
from enose.wording.lists import listed

MAX_LABEL_ROWS = 100_000
_KNOWN = ("id", "sample", "grade", "score", "panel", "label_grade", "label_score")


class LabelRow(NamedTuple):
    where: str
    """The line, and the worksheet if there are several."""
    run: int | None
    uid: str | None
    product: str | None
    sample: str | None
    new_sample: str | None
    grade: str | None
    score: float | None
    panel: tuple[float, ...] | None
    reason: str | None
    fault: str | None
    """Why a cell of it could not be read."""
    caption: bool
    """It begins as a footer does: with words, such as "Checked by", and not with an ID."""


class LabelRows(NamedTuple):
    worksheets: list[list[LabelRow]]
    notes: list[str]


class Quantity(NamedTuple):
    """What the product's score is. A column may bear its name."""

    name: str = ""
    unit: str = ""


_UNNAMED = Quantity()


def read_labels(
    data: bytes, filename: str, encoding: str | None = None, score: Quantity = _UNNAMED
) -> LabelRows:
    """Every worksheet that holds labels is read, and each of the others is named."""
    found, refusals = LabelRows([], []), []
    tables = read_tables(data, filename, _KNOWN, encoding)
    require_within(filename, sum(len(table.rows) for table in tables), MAX_LABEL_ROWS, "rows")
    for table in tables:
        if refusal := _why_no_labels(table, score):
            refusals.append(refusal)
            found.notes.append(f"Not read: {refusal.cause}")
        else:
            found.notes.extend(table.notes)
            _read(table, score, found, named=len(tables) > 1)
    if len(refusals) == len(tables):
        raise refusals[0] if refusals else EnoseError(f"{filename} is empty.", "Choose another.")
    return found


def _label_columns(table: Table, quantity: Quantity) -> tuple[int | None, int | None, list[int]]:
    """In enose's own export, `grade` and `score` are the model's, and the labels have their own."""
    own = [table.find("label_grade"), table.find("label_score")]
    grade, score = own if own != [None, None] else (table.find("grade"), table.find("score"))
    keys, named = [key_of(split_brackets(name)[0]) for name in table.header], key_of(quantity.name)
    if score is None and named and keys.count(named) == 1:
        score = keys.index(named)
    return grade, score, [i for i, key in enumerate(keys) if re.fullmatch(r"panel_?\d*", key)]


def _why_no_labels(table: Table, quantity: Quantity) -> EnoseError | None:
    def has(*names: str) -> bool:
        return any(table.find(name) is not None for name in names)

    if table.hidden:
        return EnoseError(f"{table.name} is hidden.", "Unhide it, if it holds labels.")
    if has("best_guess", "conclusion") and not has("label_grade", "label_score"):
        return EnoseError(
            f"{table.name} is an export, whose grades are the model's own.",
            "Put true labels in columns named label_grade or label_score.",
        )
    if not has("id", "sample"):
        return EnoseError(
            f"{table.name} has no column named id or sample.",
            "Add one, to say which runs each row labels.",
        )
    if _label_columns(table, quantity) == (None, None, []) and not (
        has("new_sample") or (has("id") and has("sample"))
    ):
        return EnoseError(
            f"{table.name} has no column named grade, score or panel.",
            "Give the column of labels one of those names.",
        )
    return None


def _read(table: Table, quantity: Quantity, found: LabelRows, *, named: bool) -> None:
    def cells(column: int | None) -> Sequence[str | None]:
        texts = [None] * len(table.rows) if column is None else table.texts(column)
        return [label_of(text) for text in texts]

    grade, score, panel = _label_columns(table, quantity)
    is_export = table.find("uid") is not None and table.find("label_grade") is not None
    texts = {name: cells(table.find(name)) for name in ("id", "uid", "sample", "new_sample")}
    # An export's reason is its verdict's.
    texts["reason"] = cells(None if is_export else table.find("reason"))
    texts["product"], texts["grade"] = cells(table.find("product")), cells(grade)
    read = {grade, score, *panel, *map(table.find, (*texts, "label_grade", "label_score"))}
    if not is_export and (unread := [n for i, n in enumerate(table.header) if n and i not in read]):
        found.notes.append(f"Columns not read: {listed(unread)}.")
    unit = "" if score is None else split_brackets(table.header[score])[1]
    if unit and quantity.unit and key_of(unit) != key_of(quantity.unit):
        found.notes.append(
            f"Its scores are headed {unit}, but the product's are in {quantity.unit}. "
            "They are not converted."
        )
    scores, bad_scores = table.numbers_and_faults([] if score is None else [score])
    if marks := _marks(table, [i for i in (grade, score, *panel) if i is not None], score):
        found.notes.append(f"Left out, as meaning no label: {listed(marks)}.")
    found.worksheets.append(rows := [])
    for row, line in enumerate(table.lines):
        where = f"{table.worksheet}, line {line}" if named else f"Line {line}"
        cell = {name: column[row] for name, column in texts.items()}
        value = None if score is None or np.isnan(scores[row, 0]) else float(scores[row, 0])
        run, assessed = None, None
        fault = table.number_error(row, bad_scores[row]).cause if row in bad_scores else None
        try:
            run = _run_number(cell.pop("id"))
            assessed = tuple(_assessed([table.rows[row][i] for i in panel], table.separator))
        except EnoseError as error:
            fault = fault or f"{where}: {error}"
        caption = _is_caption(table, row)
        rows.append(
            LabelRow(
                where,
                run,
                score=value,
                panel=assessed or None,
                fault=fault,
                caption=caption,
                **cell,
            )
        )


def _marks(table: Table, columns: Sequence[int], score: int | None) -> list[str]:
    """The cells, such as `#N/A`, that are filled in and yet give no label."""
    return [
        f"{cell} on line {line}"
        for line, row in zip(table.lines, table.rows, strict=True)
        for i in columns
        if (cell := row[i].strip()) and (is_missing(cell) if i == score else not label_of(cell))
    ]


def _is_caption(table: Table, row: int) -> bool:
    first = next(filter(None, map(str.strip, table.rows[row])), "")
    apart = row > 0 and table.lines[row] > table.lines[row - 1] + 1
    return not re.search(r"\d", first) and (apart or " " in first or first.endswith(":"))


def _run_number(cell: str | None) -> int | None:
    if cell is None:
        return None
    if number := re.fullmatch(r"#?([0-9]{1,15})(?:[.,]0)?", cell):
        return int(number[1])
    raise EnoseError(
        f"{cell[:40]!r} is not a run number.",
        "The column id holds enose's run numbers; rename it if it holds your own.",
    )


def _assessed(cells: Sequence[str], separator: str) -> Iterator[float]:
    for cell in map(str.strip, cells):
        parts = re.split(r"[,;]?\s+|[;|/]", cell) if not is_missing(cell) else []
        if len(parts) == 1 and cell.count(",") > 1 and ("." in cell or len(cells) == 1):
            parts = cell.split(",")
            # 1,0,1,5,1,0,1,0,1,5 could be ten whole scores, or five with a decimal comma.
            if "." not in cell and len(parts) >= 10 and set(parts[1::2]) <= {"0", "5"}:
                raise EnoseError(
                    f"In {cell[:40]!r}, the commas may or may not be decimal marks.",
                    "Put a space between the scores.",
                )
        values, faulty = parse_numbers(parts, separator)
        if faulty.any():
            raise EnoseError(
                f"{cell[:40]!r} is not a list of scores.", "Write them like 1.0 1.5 1.0 0.5 1.0."
            )
        yield from values[~np.isnan(values)].tolist()


def parse_panel(text: str) -> tuple[float, ...]:
    """Assessors' scores as typed, with either decimal mark."""
    return tuple(_assessed([text], ";"))
