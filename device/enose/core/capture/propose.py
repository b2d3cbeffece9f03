"""A layout for some lines: how they are split, and which columns they have."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice, pairwise
from typing import TypeVar

from msgspec.structs import replace

from enose.core.capture.columns import takes_turns, with_roles, with_steps
from enose.core.capture.header import MAX_STALE, find_header, units_in
from enose.core.capture.layout import Column, CommaInDoubt, Layout, NoReadings
from enose.core.capture.lines import SEPARATORS, Record, is_comment, parse_line
from enose.core.capture.reader import ASIDE, heading_of, named_cells
from enose.core.capture.roles import keeps_time, role_of
from enose.core.capture.values import is_value
from enose.core.errors import EnoseError
from enose.core.numbers import is_number

TOP_LINES = 100
_TAGGED = re.compile(r"([^\W\d]\D*[ >#:=]|[$#@>])(-?[\d.]+)")
_DECIMAL = re.compile(r"\s*-?(?:\d+|\d{1,3}(?:\.\d{3})+),\d+(?:[eE][-+]?\d+)?[^\d,.]*")
_LayoutT = TypeVar("_LayoutT", bound=Layout)


def propose(lines: Sequence[str], given: _LayoutT, names: Sequence[str] = ()) -> _LayoutT:
    """`given` with what it leaves open filled in. `names` are the user's, one for each column."""
    return with_steps(lines, propose_columns(lines, given, names, "The board"))


def propose_columns(
    lines: Sequence[str],
    given: _LayoutT,
    names: Sequence[str],
    source: str,
    units: Sequence[str] = (),
) -> _LayoutT:
    """As `propose`, but for the steps. `units` are those that a format states.

    Messages call the lines `source`.
    """
    # Five in a row, since kinds of line may take turns.
    starts = range(0, len(lines), max(5, len(lines) // 6))
    some = [text[:20_000] for start in starts for text in lines[start : start + 5]]
    some = [text for text in some if not is_comment(text) and re.search(r"\d", text)]
    separator = given.separator or _separator(some, lines[:TOP_LINES], given, names, source)
    records = [record for text in some if (record := parse_line(text, separator)).has_values]
    if not records:
        raise NoReadings(
            f"{source} has no columns of numbers.",
            "Separate the values of a reading by commas, semicolons, tabs or spaces.",
        )
    layout = _by_place(lines, some, replace(given, separator=separator))
    headed = layout.header and separator != " "
    named = [record for record in records if any(record.names)]
    if 2 * len(named) > len(records):
        # A table with a header stays one, although some column holds text like `gain=2`.
        if not (headed and len(layout.columns) == len(named[-1].cells)):
            layout = _by_name(lines, replace(given, form="pairs", separator=separator))
    elif not headed and _has_words(some, separator):
        layout = _by_name(lines, replace(given, form="words", separator=" "))
    if names:
        layout = replace(layout, columns=_renamed(layout, names, records[-1], source))
    stated = dict(enumerate(unit for cell in units for unit in _stated(cell)))
    columns = (replace(c, unit=stated.get(p, c.unit)) for p, c in enumerate(layout.columns))
    return with_roles(
        lines, replace(layout, columns=tuple(columns)), source, bool(names and not units)
    )


def _stated(unit: str) -> list[str]:
    return units_in([unit]) or units_in([unit.upper()]) or [""]


def _separator(
    some: Sequence[str], top: Sequence[str], given: Layout, names: Sequence[str], source: str
) -> str:
    """The one that lays bare most values, unless that is a comma which may mark decimals."""
    present = [mark for mark in (*SEPARATORS, " ") if any(mark in text for text in some)]
    if len(present) < 2 and "," not in present:
        return next(iter(present), ",")

    @cache
    def values(mark: str) -> list[tuple[int | str, str]]:
        """Each under its name or place."""
        records = (parse_line(text[:2000], mark) for text in some)
        fields = (field for r in records for field in enumerate(zip(r.names, r.cells, strict=True)))
        return [(name or place, cell) for place, (name, cell) in fields if is_value(cell)]

    if (best := max(present, key=lambda mark: len(values(mark)))) != ",":
        return best
    is_named = 2 * sum(isinstance(key, str) for key, _ in values(",")) > len(values(","))
    other = ", " if is_named else next((mark for mark in present if mark != ","), " ")
    whole = [cell for _, cell in values(other) if "," in cell and _DECIMAL.fullmatch(cell)]
    if len(values(other)) + len(whole) < 0.9 * len(values(",")):
        return ","
    columns = Counter(key for key, _ in values(other))
    if not whole or given.decimal == "," or sum(n > len(some) / 9 for n in columns.values()) > 1:
        return other if whole or is_named else ","
    headed = any(len(r.cells) == 2 and not r.has_values for r in map(parse_line, top[:5], "," * 5))
    if given.decimal or names or headed:
        return other if len(names) == 1 else ","
    raise CommaInDoubt(
        f"{source} has lines such as {whole[-1]}, which could be one value or two.",
        "Give --decimal comma if it is one, or --decimal point if the comma parts two values.",
    )


def _by_place(lines: Sequence[str], some: Sequence[str], layout: _LayoutT) -> _LayoutT:
    """The columns of a typical line, under the names of a header if there is one."""
    separator = layout.separator or ","
    rows = [row for text in some if (row := parse_line(text, separator, "values").cells)]
    prefix = _prefix([row[0] for row in rows])

    def shape(text: str) -> tuple[int, tuple[int, ...]]:
        cells = parse_line(text, separator, "values", prefix).cells
        width = max((place + 1 for place, cell in enumerate(cells) if cell), default=0)
        return width, tuple(p for p, c in enumerate(cells) if is_value(c) or is_number(c))

    shapes = Counter(map(shape, some))
    width, numeric = max(shapes, key=lambda shape: shapes[shape] * len(shape[1]))
    if not numeric:
        return layout
    like = (p for p, t in enumerate(lines) if shape(t)[1][:2] == numeric[:2] and not is_comment(t))
    first = next(like, 0)
    start = max(0, first - TOP_LINES)
    top = lines[start : first + min(MAX_STALE, len(lines) // 5) + 1]
    place, titles = find_header(top, separator, width, numeric, first - start) or (0, [])
    below = (parse_line(text, separator, "values").cells for text in top[place + 1 :] if text)
    units = units_in(next(below, ())) if titles else []
    titles = titles or _numbers_as_names(lines[max(0, first - 1) : first + 2], separator)
    while titles and not titles[-1]:
        titles.pop()
    if not (titles or prefix or any(row[0] for row in rows[1:-1])) and numeric[0]:
        # A separator at the start of each line does not make a column.
        prefix, width, numeric = separator, width - 1, tuple(place - 1 for place in numeric)
    columns = (
        Column(
            name="".join(titles[p : p + 1]) or f"S{p + 1}",
            role="sensor" if p in numeric else "text",
            unit="".join(units[p : p + 1]),
            printed=None if any(titles[p : p + 1]) else "",
        )
        for p in range(max(width, len(titles)))
    )
    return replace(layout, prefix=prefix, header=bool(titles), columns=tuple(columns))


def _prefix(firsts: Sequence[str]) -> str:
    """`DATA 210,341` has two values. A label such as `lot 7` does not change from line to line."""
    tagged = [found for found in map(_TAGGED.fullmatch, firsts) if found]
    if len({found[1] for found in tagged}) != 1 or len(tagged) < 0.8 * len(firsts):
        return ""
    moves = sum(a[2] != b[2] for a, b in pairwise(tagged))
    return tagged[0][1] if moves >= 0.4 * len(tagged) else ""


def _numbers_as_names(lines: Sequence[str], separator: str) -> list[str]:
    """As in `time,2600,2602`, and the `0,1,2` that pandas writes for columns with no names."""
    for row, below in pairwise(parse_line(text, separator, "values").cells for text in lines):
        cells = list(filter(None, row))
        counts = any(cells == [str(start + n) for n in range(len(cells))] for start in (0, 1))
        counts = counts and len(cells) > 2 and any(len(cell) > 2 for cell in below)
        if len(row) == len(below) > 1 and (counts or (row[0] != below[0] and keeps_time(row[0]))):
            return list(row)
    return []


def _has_words(some: Sequence[str], separator: str) -> bool:
    """As in `MQ2 210 MQ3 341`. One such line could be a header, so it takes most of them."""
    records = [parse_line(text, " ", "words") for text in some]
    shapes = Counter(
        names
        for cells, names, _, _ in records
        if len(names) > (separator != " ") and all(names)
        if not any(name.endswith("_2") for name in names)
        if separator != "," or "," not in "".join(cells)
    )
    return sum(count for count in shapes.values() if count > 1) >= 0.7 * len(some)


def _by_name(lines: Sequence[str], layout: _LayoutT) -> _LayoutT:
    """The names that keep coming. The others are from start-up messages, or are damaged."""
    middle = len(lines) // 2
    texts = lines if middle < 750 else [*lines[:500], *lines[middle : middle + 500], *lines[-500:]]
    found, headings, spaced, heading, after_break = [], [], [], "", False
    for text in texts:
        record = parse_line(text, layout.separator, layout.form)
        if is_named := any(record.names) and not is_comment(text):
            found.append(named_cells(record))
            headings.append(heading)
            spaced.append(after_break)
        else:
            heading = heading_of(record) or heading
        after_break = not is_named
    rows = _told_apart(found, headings)
    late = Counter(name for row in rows[len(rows) // 2 :] for name in row)
    main = max(late, key=lambda name: (name[0] != "#", late[name]), default="")
    start = next((place for place, row in enumerate(rows) if main in row), 0)
    counts = Counter(name for row in rows[start:] for name in row)
    least = min(counts[main], max(3, counts[main] / 50))
    rows = [[name for name in row if counts[name] >= least] for row in rows]

    # A capture may start with any line of a reading. The first is the one that follows a break.
    firsts = Counter(tuple(row) for row in rows if row)
    regular = [row for row, count in firsts.items() if count >= 0.8 * max(firsts.values())]
    breaks = Counter(tuple(row) for row, is_spaced in zip(rows, spaced, strict=True) if is_spaced)
    leader = list(max(regular, key=lambda row: 2 * breaks[row] > firsts[row], default=()))
    order: list[str] = []
    before = ""
    for name in (name for row in rows[rows.index(leader) if leader else 0 :] for name in row):
        if name not in order:
            order.insert(order.index(before) + 1 if order else 0, name)
        before = name
    titles = _titles_above(texts, layout)
    columns = (
        Column(name=titles.get(name) or f"S{name[1:]}", role="sensor", printed=name)
        if name[0] == "#"
        else Column(name=name, role="sensor")
        for name in order
    )
    return replace(layout, columns=tuple(columns))


def _told_apart(found: Sequence[dict[str, str]], above: Sequence[str]) -> list[list[str]]:
    """Each line's names. Where sensors take turns to print one name, it gets the sensor's too.

    The sensor is named at the start of the line, or on the line above.
    """
    starts = [next(name for name in cells if name[0] != "#") for cells in found]
    valued = {name for cells in found for name, cell in cells.items() if cell}
    later = {n for cells, start in zip(found, starts, strict=True) for n in cells if n != start}
    seen: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cells, start, heading in zip(found, starts, above, strict=True):
        for name in cells:
            seen[name][0].append("" if start in later else start)
            seen[name][1].append(heading)
            seen[ASIDE.sub("", name)][2] += [name] * (name not in later or bool(ASIDE.search(name)))
    shared = {
        name: kind
        for name, kinds in seen.items()
        for kind in (1, 0)
        if 1 < len(set(kinds[kind])) <= len(kinds[kind]) / 3 and takes_turns(kinds[kind])
        if name[0] != "#" and role_of(name) == "sensor"
    }
    # A number in brackets that changes only now and then is an aside, as in `IAQ (0)`.
    stems = {n: s for s, k in seen.items() if not takes_turns(k[2]) and not k[0] for n in k[2]}
    stems = {name: stem for name, stem in stems.items() if len(set(seen[stem][2])) > 1}
    told = []
    for cells, start, heading in zip(found, starts, above, strict=True):
        is_headed = start not in valued and not shared.keys().isdisjoint(cells)
        told.append(
            [
                f"{(start, heading)[shared.get(name, 0)]} {name}"
                if name in shared or (is_headed and name[0] != "#")
                else stems.get(name, name)
                for name in cells
                if name in valued
            ]
        )
    return told


def _titles_above(lines: Sequence[str], layout: Layout) -> dict[str, str]:
    """What a header calls the cells that come without a name, as `time,payload` does."""
    for text in islice(lines, TOP_LINES):
        record = parse_line(text, layout.separator)
        if any(record.names) or layout.separator == " ":
            break
        if len(record.cells) > 1 and not record.has_values:
            return named_cells(record)
    return {}


def _renamed(layout: Layout, names: Sequence[str], last: Record, source: str) -> tuple[Column, ...]:
    columns = layout.columns
    if last.stamp and 0 < len(names) - len(columns) <= 2:  # the time, and the IDE's arrow
        names = names[-len(columns) :]
    if len(names) != len(columns):
        raise EnoseError(
            f"{source} has {len(columns)} columns, and --columns has {len(names)} names.",
            "Name each one in order, with - for a column to leave out.",
        )
    by_title = layout.header or layout.form != "values"
    return tuple(
        replace(column, name=name, printed=column.title if by_title else None)
        for column, name in zip(columns, names, strict=True)
    )
