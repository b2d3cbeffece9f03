"""The unit's database, which commands read directly whether or not the daemon runs."""

from typing import TYPE_CHECKING

from enose.cli.common import note
from enose.core.errors import EnoseError
from enose.core.folder import StateFolder
from enose.store.store import Store

if TYPE_CHECKING:
    from enose.core.climate import ClimateLaw
    from enose.core.run import Example


def open_store(folder: StateFolder) -> Store:
    if not (folder.database.exists() or folder.config.exists()):
        raise EnoseError(
            f"There is no unit in {folder.path}.",
            "Name its folder with --state, or make one with `enose init` or `enose demo --serve`.",
        )
    return Store(folder.database)


def unit_examples(folder: StateFolder) -> tuple[list["Example"], "ClimateLaw | None"]:
    from enose.web.teaching import quality_advice

    with open_store(folder) as store:
        if advice := quality_advice(store.runs.labelled()):
            note(advice)
        return store.teaching(), store.climate_law()
