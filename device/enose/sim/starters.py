"""The starter models, which grade the simulator's samples."""

from pathlib import Path

from enose.core.errors import EnoseError

_PACKAGE = Path(__file__).parents[1]
_FOLDERS = (_PACKAGE / "starters", _PACKAGE.parents[1] / "models")
"""In a wheel, and in a checkout."""


def starter_model(profile: str) -> bytes:
    """The model file for `fishmeal` or `paraffin`."""
    for folder in _FOLDERS:
        if (path := folder / f"{profile}.enose").is_file():
            return path.read_bytes()
    raise EnoseError(
        f"There is no starter model for {profile}.", "Reinstall enose, or run `make models`."
    )
