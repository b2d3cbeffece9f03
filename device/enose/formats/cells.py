"""CSV cells that a spreadsheet shows as they were written."""

import math
import re
from collections.abc import Iterable
from datetime import datetime

Cell = str | float | int | bool | datetime | None

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CONVERTED = re.compile(
    rf"\s*[-=+@＝＋－＠].*|true|false|(?=.*\d)(?:[-\d\s.,:/%$€£()+e]|{_MONTH}|[ap]m)+",
    re.IGNORECASE | re.DOTALL,
)
"""What Excel takes for a formula, a number, a date or a truth value."""
_SHOWN_UNCHANGED = re.compile(r"0|[1-9]\d{0,10}")


def as_text(text: str) -> str:
    """Put a tab before text that a spreadsheet would run or convert.

    Unlike an apostrophe the tab does not show, and readers that trim cells get the text back.
    """
    changed = _CONVERTED.fullmatch(text) and not _SHOWN_UNCHANGED.fullmatch(text)
    return f"\t{text}" if changed else text


def csv_line(cells: Iterable[Cell], end: str = "\n") -> str:
    return ",".join(map(_field, cells)) + end


def _field(cell: Cell) -> str:
    if isinstance(cell, str):
        text = as_text(cell)
        # Tabs and semicolons are quoted too: some spreadsheets split at them.
        return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, datetime):
        return cell.strftime("%Y-%m-%d %H:%M:%S")
    return "" if cell is None or not math.isfinite(cell) else str(cell)
