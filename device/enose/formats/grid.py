"""Bytes to rows of text cells, whatever the encoding and separator."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from enose.core.errors import EnoseError
from enose.formats import limits
from enose.formats.numbers import is_number
from enose.formats.workbook import is_workbook, worksheets

SEPARATORS = ("\t", ";", ",", "|")
TOP_LINES = 100
"""A header must be within this many lines of the top."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb18030"]

Row = list[str]


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank, each with its line in the file."""

    rows: list[Row]
    lines: list[int]
    separator: str
    """Empty for a workbook."""
    open_ended: bool = False
    """The text stops without a line end, as a file that was cut off does."""


def decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    # A few IDs among digits are too little to judge by: left to its own ranking and threshold,
    # the library takes some valid UTF-8 for a code page.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1000, preemptive_behaviour=False)
    match = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
    if match is None or "\0" in (text := str(match).rstrip("\0\x1a")):
        raise EnoseError(f"{name} is not text, or is damaged.", "Save it as UTF-8 CSV or as xlsx.")
    return text.lstrip("\ufeff")


def read_grid(data: bytes, name: str, rate: Callable[[Row], int] | None = None) -> Grid:
    """`rate` says how much a row looks like the header, which picks separator and worksheet.

    Where it rates none above 0, the separator is the one that lays bare most numbers.
    """
    limits.require_within(name, len(data), limits.MAX_BYTES, "bytes")
    if is_workbook(data):
        grids = [_grid(enumerate(rows, 1), name, "") for rows in worksheets(data, name)]
        grid = max(
            grids,
            key=lambda grid: (_best(grid.rows[:TOP_LINES], rate), bool(grid.rows)),
            default=Grid([], [], ""),
        )
    else:
        line_ends = max(data.count(b"\n"), data.count(b"\r"))
        limits.require_within(name, line_ends, limits.MAX_ROWS, "rows")
        text = decode(data, name)
        separator = _separator(text, rate)
        grid = _grid(_split(text, name, separator), name, separator, text[-1:] not in "\r\n")
    if not grid.rows:
        raise EnoseError(f"{name} is empty.", "Save or copy it again.")
    return grid


def _grid(
    numbered: Iterator[tuple[int, Row]], name: str, separator: str, open_ended: bool = False
) -> Grid:
    kept = [(line, row) for line, row in numbered if "".join(row).strip()]
    rows = [row for _, row in kept]
    limits.require_within(name, len(rows), limits.MAX_ROWS, "rows")
    limits.require_within(name, max(map(len, rows), default=0), limits.MAX_COLUMNS, "columns")
    return Grid(rows, [line for line, _ in kept], separator, open_ended)


def _split(text: str, name: str, separator: str) -> Iterator[tuple[int, Row]]:
    # StringIO would hold a second copy at four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8")
    if separator == " ":
        yield from enumerate(split_at_spaces(lines, name), 1)
        return
    limits.require_within(name, text.count(separator), limits.MAX_CELLS, "cells")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise EnoseError(
            f"{name}, line {line}: a cell does not end properly ({error}).",
            'Check the quotation marks (") on that line, and that the file is whole.',
        ) from None


def split_at_spaces(lines: Iterable[str], name: str) -> Iterator[Row]:
    cells = 0
    for line in lines:
        row = line.split(maxsplit=limits.MAX_COLUMNS)
        limits.require_within(name, cells := cells + len(row), limits.MAX_CELLS, "cells")
        yield row


def _separator(text: str, rate: Callable[[Row], int] | None) -> str:
    top = [line[:20_000] for line in islice(io.StringIO(text[:200_000], newline=None), TOP_LINES)]

    def rows(separator: str) -> list[Row]:
        return [[cell.strip('" \n') for cell in line.split(separator)] for line in top]

    sample = "".join(top)
    present = [separator for separator in SEPARATORS if separator in sample] or [","]
    if len(present) == 1 and all(present[0] in line for line in top):
        return present[0]
    rated = {separator: _best(rows(separator), rate) for separator in present}
    if any(rated.values()):
        return max(present, key=rated.__getitem__)
    numbers = {s: sum(is_number(cell) for row in rows(s) for cell in row) for s in present}
    best = max(present, key=numbers.__getitem__)
    spaced = sum(map(is_number, re.split(r"\s+", sample)))
    return " " if spaced > 2 * numbers[best] else best


def _best(rows: Sequence[Row], rate: Callable[[Row], int] | None) -> int:
    return max(map(rate, rows), default=0) if rate else 0
