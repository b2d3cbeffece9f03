"""How to read one kind of log or board. `propose` suggests a layout, and `Reader` obeys it."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, inspect

from enose.core.capture.roles import Role
from enose.core.errors import EnoseError
from enose.core.unit.tables import ConfigTable

MEASURED = ("sensor", "temperature", "humidity")


def said(text: str) -> Meta:
    """The comment that a key has in a saved layout."""
    return Meta(description=text)


class Column(ConfigTable, frozen=True, kw_only=True, omit_defaults=True):
    name: Annotated[str, Meta(min_length=1)]
    role: Role
    unit: str = ""
    printed: str | None = None
    """What the log calls it, if not `name`. `#2` is a second value with no name, among pairs."""

    @property
    def title(self) -> str:
        return self.name if self.printed is None else self.printed


class Layout(ConfigTable, frozen=True, kw_only=True):
    form: Annotated[
        Literal["values", "pairs", "words"],
        said("values: 210,341. pairs: MQ2:210, or JSON. words: MQ2 210"),
    ] = "values"
    separator: Annotated[
        Literal["\t", ";", "|", ",", ", ", " "] | None, said("between the values of a line")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, said("the decimal mark")] = None
    prefix: Annotated[str, said("text before the first value")] = ""
    header: Annotated[bool, said("a line names the columns")] = False
    missing: Annotated[tuple[float, ...] | None, said("numbers that stand for no reading")] = None
    steps: Annotated[
        tuple[str, ...], said("the sensors or heater steps that take turns, a line each")
    ] = ()
    in_order: Annotated[bool, said("false: their lines are matched by time")] = True
    columns: Annotated[
        tuple[Column, ...],
        said(
            "In the order printed. Roles: sensor, temperature, humidity, clock, phase, label, and\n"
            "step (says which sensor or heater step a line has). Left out: counter, text, other.\n"
            'To rename a column, keep its old name as printed = "...".'
        ),
    ] = ()

    def __post_init__(self) -> None:
        if self.steps and not self.places("step"):
            raise ValueError("steps needs a column with the role step")

    def places(self, *roles: str) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.role in roles]

    @property
    def fields(self) -> tuple[Column, ...]:
        """What a reading holds: the columns, with each sensor column once for every step."""
        if not self.steps:
            return self.columns
        sensors = [self.columns[place] for place in self.places("sensor")]
        return (
            *(column for column in self.columns if column.role not in ("sensor", "step")),
            *(
                msgspec.structs.replace(c, name=f"{step} {c.name}" if sensors[1:] else step)
                for step in self.steps
                for c in sensors
            ),
        )


class NoReadings(EnoseError):
    """The lines are no recording at all, so nothing is lost without them."""


class CommaInDoubt(EnoseError):
    """Stating the layout's `decimal` settles it."""


def toml_lines(layout: Layout) -> Iterator[str]:
    """Each key that differs from its default, with its comment. They can follow any heading."""
    described = inspect.type_info(type(layout))
    assert isinstance(described, inspect.StructType)
    for field in sorted(described.fields, key=lambda field: field.name == "columns"):
        if (value := getattr(layout, field.name)) in (field.default, {}):
            continue
        assert isinstance(field.type, inspect.Metadata)
        comment = (field.type.extra_json_schema or {})["description"]
        if field.name == "columns":
            yield from (f"# {line}" for line in comment.splitlines())
            yield from ("columns = [", *(f"  {toml_value(column)}," for column in value), "]")
        else:
            yield f"{field.name} = {toml_value(value)}  # {comment}"


def toml_value(value: Any) -> str:
    value = msgspec.to_builtins(value)
    if isinstance(value, dict):
        keys = (key if key.isascii() and key.isidentifier() else toml_value(key) for key in value)
        return f"{{ {', '.join(map('{} = {}'.format, keys, map(toml_value, value.values())))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, float):
        return f"{value:.15g}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
