"""A table with a header: what run files, sheets and feature tables have in common."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from operator import itemgetter

import numpy as np

from enose.core.capture.values import split_unit
from enose.core.errors import EnoseError
from enose.core.numbers import fault_of, is_missing, is_number, parse_numbers
from enose.core.signal.run import Floats
from enose.formats.grid import TOP_LINES, Grid, Row, read_grids
from enose.formats.limits import MAX_CELLS, require_within

_OTHER_NAMES = {
    "file": ("filename", "file_name"),
    "sample": ("sample_id",),
    "time_s": ("times", "time_sec"),
    "temperature_c": ("temperature", "temp", "temp_c", "temperaturec"),
    "humidity_pct": ("humidity", "humid", "humiditypct", "rh", "rh_pct", "humidity_pct_rh"),
}
_LABELS = ("sample", "grade", "score", "panel")
"""These names may have a unit or a remark in brackets after them, as in `Score (mg KOH/g)`."""
_BRACKETED = re.compile(r"\s*[(\[](.*)[)\]]\s*$")
_UNIT = re.compile(r"\(.*\)|\[.*\]|-|s|m?V|[kM]?(?:Ω|Ω|[oO]hms?)|°C|% ?(?:RH)?|ppm|counts|mg/g")


@lru_cache(1024)  # A sheet's run files all have the same header.
def key_of(name: str) -> str:
    """A column name without its letter case and punctuation: `Time (s)` is `time_s`."""
    return "_".join(re.findall(r"[^\W_]+", name.casefold().replace("%", " pct ")))


def split_brackets(name: str) -> tuple[str, str]:
    """A column's name, and what stands in brackets after it."""
    found = _BRACKETED.search(name[:200])
    return (name[: found.start()], found[1].strip()) if found else (name, "")


def quoted(cell: str) -> str:
    """A cell as a message shows it: short, and with no control characters."""
    cell = cell.strip()
    return repr(cell if len(cell) <= 40 else cell[:40] + "…")


@dataclass(frozen=True)
class Table:
    name: str
    """What messages call the file."""
    header: Row
    """Empty for a column with no name."""
    keys: Row
    rows: Sequence[Row]
    """Each at least as long as the header."""
    lines: list[int]
    short: dict[int, int]
    """The number of cells in each row that had to be padded."""
    separator: str
    open_ended: bool
    worksheet: str = ""
    """Empty for a text file."""
    hidden: bool = False
    notes: tuple[str, ...] = ()
    """What the user should be told of how the file was read, each in whole sentences."""

    def find(self, name: str) -> int | None:
        """The column of this name, however it is spelled."""
        bare = (
            [[key_of(split_brackets(cell)[0]) for cell in self.header]] if name in _LABELS else []
        )
        for keys, key in product([self.keys, *bare], (key_of(name), *_OTHER_NAMES.get(name, ()))):
            if (count := keys.count(key)) > 1:
                raise EnoseError(
                    f"{self.name} has {count} columns named {name}.", "Rename all but one."
                )
            if count:
                return keys.index(key)
        return None

    def require(self, name: str) -> int:
        if (column := self.find(name)) is None:
            names = ", ".join(quoted(name) for name in self.header[:12] if name)
            raise EnoseError(
                f"{self.name} has no column {name}; it has {names}"
                f"{' and more' if len(self.header) > 12 else ''}.",
                "Check the header row.",
            )
        return column

    def require_distinct(self, columns: Sequence[int]) -> None:
        seen: dict[str, int] = {}
        for column in columns:
            if seen.setdefault(self.header[column].casefold(), column) != column:
                raise EnoseError(
                    f"{self.name} has two columns named {quoted(self.header[column])}.",
                    "Rename or remove one.",
                )

    def texts(self, column: int) -> list[str]:
        return [row[column].strip() for row in self.rows]

    def numeric(self, columns: Iterable[int]) -> list[int]:
        """The columns that are at least half numbers: one bad cell must not drop a column."""
        spread = self.rows[:: max(1, len(self.rows) // 20)]

        def is_numeric(column: int) -> bool:
            filled = [row[column] for row in spread if not is_missing(row[column])]
            filled = filled or [cell for cell in self.texts(column) if not is_missing(cell)]
            return 2 * sum(map(is_number, filled)) >= max(1, len(filled))

        return list(filter(is_numeric, columns))

    def numbers_and_faults(self, columns: Sequence[int]) -> tuple[Floats, dict[int, int]]:
        """Rows by columns with NaN for what is missing, and each faulty row's first bad column."""
        cells: list[str] = []
        for column in columns:
            cells += map(itemgetter(column), self.rows)
        values, faulty = (
            flat.reshape(len(columns), len(self.rows)).T
            for flat in parse_numbers(cells, self.separator)
        )
        rows = np.flatnonzero(faulty.any(axis=1)).tolist()
        faults = {row: columns[int(faulty[row].argmax())] for row in rows}
        return np.ascontiguousarray(values, dtype=float), faults

    def numbers(self, columns: Sequence[int]) -> Floats:
        values, faults = self.numbers_and_faults(columns)
        if faults:
            raise self.number_error(*min(faults.items()))
        return values

    def number_error(self, row: int, column: int) -> EnoseError:
        fault = fault_of(split_unit(self.rows[row][column])[0])
        return self.cell_error(row, column, fault, "Write it like 1234.5, or leave the cell empty.")

    def cell_error(self, row: int, column: int, fault: str, remedy: str) -> EnoseError:
        return EnoseError(
            f"{self.name}, line {self.lines[row]}, column {self.header[column] or column + 1}: "
            f"{quoted(self.rows[row][column])} {fault}.",
            remedy,
        )

    def cut_short(self, row: int) -> EnoseError:
        return EnoseError(
            f"{self.name} is cut short on line {self.lines[row]}, which has {self.short[row]} of "
            f"{len(self.header)} cells.",
            "Copy the file again, or complete that line.",
        )


def read_tables(
    data: bytes, name: str, known: Collection[str], encoding: str | None = None
) -> list[Table]:
    """One for a text file, and one for each worksheet that is not empty, hidden ones too.

    The header is the row with most of the `known` names, else the widest above the numbers.
    """
    rate = _rater(known)
    grids = read_grids(data, name, rate, encoding)
    return [
        _headed(grid, f"{name}, worksheet {quoted(grid.worksheet)}" if grids[1:] else name, rate)
        for grid in grids
    ]


def read_table(
    data: bytes, name: str, known: Collection[str], encoding: str | None = None
) -> Table:
    """Of a workbook, the one worksheet with the header. Its notes name the others."""
    rate = _rater(known)
    best, *others = sorted(
        read_tables(data, name, known, encoding), key=lambda t: (t.hidden, -rate(t.header))
    )
    if not others:
        return best
    rivals = [t for t in others if t.rows and not t.hidden and rate(t.header) == rate(best.header)]
    if rivals and rate(best.header):
        raise EnoseError(
            f"{name} has such a table on more than one worksheet: {_titles([best, *rivals])}.",
            "Put all the rows on one worksheet, or save each worksheet as its own file.",
        )
    note = f"{name}: worksheet {_titles([best])} was read, and not {_titles(others)}."
    return replace(best, notes=(note,))


def _titles(tables: Sequence[Table]) -> str:
    titles = ", ".join(quoted(table.worksheet) for table in tables[:8])
    return titles + (f" and {len(tables) - 8} more" if tables[8:] else "")


def _rater(known: Collection[str]) -> Callable[[Row], int]:
    keys = {key for name in known for key in (key_of(name), *_OTHER_NAMES.get(name, ()))}
    return lambda row: len(keys.intersection(map(key_of, row)))


def _headed(grid: Grid, name: str, rate: Callable[[Row], int]) -> Table:
    top = grid.rows[:TOP_LINES]
    above = next((i for i, row in enumerate(top) if i and _mostly_numbers(row)), len(top))
    place = max(range(above), key=lambda i: (rate(top[i]), _filled(top[i])))
    if not rate(top[place]):
        place = max(range(len(top)), key=lambda i: (rate(top[i]), i == place))
    units = any(map(is_units, grid.rows[place + 1 : place + 2]))
    return table_of(grid, name, grid.rows[place], place + 1 + units)


def is_units(row: Row) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return all(map(_UNIT.fullmatch, cells)) and not any(map(is_number, cells))


def _is_total(row: Row) -> bool:
    return key_of(row[0]) in ("total", "sum") and all(is_number(c) or not c for c in row[1:])


def _mostly_numbers(row: Row) -> bool:
    return sum(map(is_number, row)) > _filled(row) / 2


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def table_of(grid: Grid, name: str, header: Row, start: int) -> Table:
    """The rows from `start` on, without comments, repeats of the header and a last total."""
    names = [" ".join(cell.split()) for cell in header]
    while names and not names[-1]:
        names.pop()
    width = len(names)
    require_within(name, width * (len(grid.rows) - start), MAX_CELLS, "cells")
    rows: list[Row] = []
    lines, short = [], {}
    end = len(grid.rows) - _is_total(grid.rows[-1])
    for line, row in zip(grid.lines[start:end], grid.rows[start:end], strict=True):
        if row == header or (row[0].startswith("# ") and width > 1):
            continue
        if len(row) < width:
            short[len(rows)] = len(row)
            row = row + [""] * (width - len(row))
        elif len(row) > width and grid.separator and (beyond := "".join(row[width:]).strip()):
            raise EnoseError(
                f"{name}, line {line}: {quoted(beyond)} stands beyond the header's {width} "
                "columns.",
                "Name every column, and put quotes round a cell that holds the separator.",
            )
        rows.append(row)
        lines.append(line)
    keys = [key_of(name) for name in names]
    notes = tuple(f"{name} was {note}" for note in grid.notes)
    form = (grid.separator, grid.open_ended, grid.worksheet, grid.hidden, notes)
    return Table(name, names, keys, rows, lines, short, *form)
