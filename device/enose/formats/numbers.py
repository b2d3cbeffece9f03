"""Numbers as people write them: either decimal mark, grouped digits, words for "missing"."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from enose.core.run import Floats
from enose.formats.limits import MAX_MAGNITUDE

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"})


def _spelling(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group} '’\xa0\u202f\u2009]\d{{3}})+"
    return re.compile(rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def readings(cell: str) -> dict[str, float]:
    """The value of a cell under each decimal mark that fits it. `1,234` has two."""
    cell = cell.strip()
    return {
        mark: float(re.sub(rf"[^-+eE\d{mark}]", "", cell.replace("−", "-")).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(cell)
    }


def is_number(cell: str) -> bool:
    cell = cell.strip()
    return any(spelling.fullmatch(cell) for spelling in _SPELLINGS.values())


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def parse_numbers(cells: Sequence[str], separator: str) -> tuple[Floats, dict[int, str]]:
    """Each cell's value, and by position what is wrong with those that have none.

    Missing and faulty cells are NaN. Whether `1,234` has decimals or thousands is settled by the
    other cells, so pass all the numbers of a table together.
    """
    values = _plain(cells, separator)
    faults: dict[int, str] = {}
    if values is None:
        values, faults = _spelled(cells, separator)
    for place in np.flatnonzero(np.abs(values) > MAX_MAGNITUDE).tolist():
        values[place], faults[place] = np.nan, "is infinite or too large"
    return values, faults


def _plain(cells: Sequence[str], separator: str) -> Floats | None:
    """The quick way, for cells that all use one mark and no grouping."""
    text = "\0".join(cells)
    mark = "," if "," in text else "."
    if "_" in text:  # Python reads 1_000
        return None
    # Semicolons come from the countries where 1.234 is a thousand and more.
    in_doubt = mark == "," or (separator == ";" and "." in text)
    if in_doubt and not re.search(rf"[{mark}](?:\d\d?\b|\d{{4}})", text):
        return None
    if mark == ",":
        if "." in text:
            return None
        cells = text.replace(",", ".").split("\0")
    with suppress(ValueError):
        return np.array([cell or "nan" for cell in cells] if "" in cells else cells, dtype=float)
    return None


def _spelled(cells: Sequence[str], separator: str) -> tuple[Floats, dict[int, str]]:
    marks = {mark for cell in cells if len(found := readings(cell)) == 1 for mark in found}
    values, faults = np.full(len(cells), math.nan), {}
    for place, cell in enumerate(cells):
        found = readings(cell)
        if len(set(found.values())) == 1:
            values[place] = next(iter(found.values()))
        elif found and len(marks) == 1:
            values[place] = found[next(iter(marks))]
        elif found and "." in cell and separator != ";" and not marks:
            values[place] = found["."]
        elif found:
            low, high = sorted(found.values())
            faults[place] = f"could mean {low:g} or {high:g}"
        elif not is_missing(cell):
            faults[place] = "is not a number"
    return values, faults
