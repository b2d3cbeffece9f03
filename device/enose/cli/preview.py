"""`enose import --preview`: how some of the files are read, in words and as a picture."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from enose.core.errors import EnoseError
from enose.core.signal.run import Run
from enose.formats.foreign.importer import Importer
from enose.formats.foreign.loglayout import LogLayout, save_layout
from enose.formats.foreign.preview import draw, idle_channels, proposed_gas
from enose.formats.foreign.summary import ImportSummary

PREVIEWED = 4
_T = TypeVar("_T")


def previewed(
    importer: Callable[..., Importer], layout: LogLayout, out: Path | None
) -> tuple[dict[str, Any], list[str]]:
    """For `--json`, and in lines. Logs without phases are read again under those proposed."""

    def read(layout: LogLayout) -> tuple[ImportSummary, dict[str, Run]]:
        some = importer(layout, purpose="preview")
        files = _spread(some.files)
        found = _spread(list(some.examples(files)))
        if files != some.files:
            some.summary.warnings.append(
                f"The preview reads {len(files)} of {len(some.files)} files."
            )
        return some.summary, {e.name: e.data for e in found if isinstance(e.data, Run)}

    summary, runs = read(layout)
    first, gas, advice = summary.first, None, []
    assert first
    if not first.phased and (gas := proposed_gas(list(runs.values()))):
        with suppress(EnoseError):  # another run may end before it
            summary, runs = read(replace(layout, gas=gas))
        option = f"--gas {gas.start_s:g}:{gas.end_s:g}".removesuffix("inf")
        counted = "" if first.timed else ", if there is one reading a second"
        advice.append(f"The curves suggest {option}{counted}. Check it in the picture.")
    elif not first.phased:
        advice.append("The curves show no clean air before a gas. If so, give --no-baseline.")
    if idle := idle_channels(list(runs.values())):
        advice.append(
            f"Does not follow the gas: {', '.join(idle)}. "
            "If that is no gas sensor, name the others with --channels."
        )
    picture = out / "preview.png" if out else Path("enose-preview.png")
    picture.parent.mkdir(parents=True, exist_ok=True)
    draw(runs, idle, "Seconds" if first.timed else "Readings", picture)
    found = summary.usual_layout()
    found = found if first.timed else replace(found, gas=layout.gas)
    saved = out and str(save_layout(found, out, proposal=True))
    notes = [*summary.lines(), *advice]
    document = {"readings": first.shown, "notes": notes, "gas": gas, "idle_channels": idle}
    ends = [f"Layout: {saved}"] * bool(saved) + [f"Drew {picture}. No runs were written."]
    return {**document, "picture": str(picture), "layout": saved}, [*first.shown, "", *notes, *ends]


def _spread(items: list[_T]) -> list[_T]:
    return items[:: max(1, len(items) // PREVIEWED)][:PREVIEWED]
