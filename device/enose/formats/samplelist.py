"""Sample IDs from a file or pasted: a bare list, or a table with a column of them."""

import re
from typing import NamedTuple

from enose.core.errors import EnoseError
from enose.core.spelling import tidy
from enose.formats.encoding import decode
from enose.formats.grid import read_grids
from enose.formats.limits import require_within
from enose.formats.table import Table, key_of, read_tables
from enose.formats.workbook import is_workbook
from enose.wording.lists import listed

MAX_BYTES = 2**22
MAX_VIALS = 2000
MAX_REPLICATES, MAX_ID_LENGTH = 20, 200
_SAMPLE = (
    *("sample", "sample_id", "sample_name", "sample_no", "sample_number", "samples"),
    *("lot", "lot_id", "lot_no", "lot_number", "batch", "batch_no", "batch_number", "id"),
)
"""The first of these that a table has holds the IDs."""
_REPLICATES = ("replicates", "runs", "vials")
"""Not `replicate`, which numbers the rows of one sample."""


class ListedSample(NamedTuple):
    sample: str
    replicates: int | None = None
    product: str | None = None


class SampleList(NamedTuple):
    samples: list[ListedSample]
    notes: list[str]


def read_sample_list(data: bytes, name: str) -> SampleList:
    require_within(name, len(data), MAX_BYTES, "bytes")
    grids = [grid for grid in read_grids(data, name, _rating) if not grid.hidden]
    if sum(len(grid.rows) for grid in grids) > 5 * MAX_VIALS:  # room for titles and other tables
        raise EnoseError(
            f"{name} is too long: the worklist holds at most {MAX_VIALS:,} runs.",
            "Check that it is the right list. If it is, add a part at a time.",
        )
    found = SampleList([], [])
    if any(_rating(row) for grid in grids for row in grid.rows):
        for table in read_tables(data, name, (*_SAMPLE, *_REPLICATES, "product")):
            if table.hidden or not _rating(table.header):
                found.notes.append(f"Not read: {table.name}.")
            else:
                _read(table, found)
    elif is_workbook(data):
        found.samples.extend(_bare(["\t".join(row) for grid in grids for row in grid.rows], name))
    else:  # a line is one ID, whatever spaces or commas it holds
        text, notes = decode(data, None)
        found = SampleList(_bare(text.splitlines(), name), [f"{name} was {note}" for note in notes])
    if long := next((one.sample for one in found.samples if len(one.sample) > MAX_ID_LENGTH), None):
        raise EnoseError(f"The ID {long[:40]!r}… is too long.", f"Use {MAX_ID_LENGTH} characters.")
    return found


def _rating(row: list[str]) -> int:
    """How much a row looks like a header. "Lot 7", split at its space, does not."""
    keys = [key_of(cell) for cell in row if cell.strip()]
    named = any(key in _SAMPLE for key in keys) and not any(re.search(r"\d", key) for key in keys)
    return 10 * len(keys) * named


def _bare(lines: list[str], name: str) -> list[ListedSample]:
    filled = [
        text for line in lines if (text := line.strip(" \t;,")) and not line.startswith("```")
    ]
    if any("\t" in line for line in filled) or (
        filled and all(re.search(r"[;,]\s*\d{1,2}$", line) for line in filled)
    ):
        raise EnoseError(
            f"{name} seems to have several columns, but no header.",
            "Give one ID on each line. Or add a first line that names the columns: sample for the "
            "IDs, and replicates for the number of runs.",
        )
    return [ListedSample(tidy(line.strip('"'))) for line in filled]


def _read(table: Table, found: SampleList) -> None:
    def column(*names: str) -> int | None:
        return next((table.keys.index(name) for name in names if name in table.keys), None)

    used = column(*_SAMPLE), column(*_REPLICATES), column("product")
    found.notes.extend(table.notes)
    if unread := [name for i, name in enumerate(table.header) if name and i not in used]:
        found.notes.append(f"Columns not read: {listed(unread)}.")
    one_a_row = 1 if column("replicate") is not None else None
    for place, row in enumerate(table.rows):
        sample, count, product = ("" if i is None else tidy(row[i]) for i in used)
        whole = re.fullmatch(r"(\d{1,2})(?:[.,]0*)?", count or "1")
        if not whole or not 1 <= int(whole[1]) <= MAX_REPLICATES:
            problem = "is not a number of replicates"
            raise table.cell_error(place, used[1] or 0, problem, f"Give 1 to {MAX_REPLICATES}.")
        if sample and not sample.startswith("```"):
            replicates = int(whole[1]) if count else one_a_row
            found.samples.append(ListedSample(sample, replicates, product or None))
